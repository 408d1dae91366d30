"""Leftovers in `list`, `tail` and `mark`."""

import json
import re
import subprocess
import sys

import psutil
import pytest

from tests.support.leaving import end, leave, wait_for_process
from tests.support.sandbox import CCSTATUS, has_ended, wait_for
from tests.support.sshd import free_port, is_listening

_BUSY_SERVER = (
    "import socket, sys; s = socket.create_server(('127.0.0.1', int(sys.argv[1])))\nwhile True: pass"
)


@pytest.fixture
def shop(sandbox):
    return sandbox.client("idle")


def rows(sandbox):
    return [" ".join(row.split()) for row in sandbox.output(CCSTATUS, "list").splitlines()]


def test_list_says_what_it_is_and_what_its_whole_tree_uses(sandbox, shop):
    port = free_port()
    (sandbox.home / "server.py").write_text(_BUSY_SERVER)
    (sandbox.home / "serve").write_text(f"{sys.executable} server.py {port}; :")
    pid = leave(sandbox, shop, "sh serve &")
    wait_for(lambda: is_listening(port))
    assert sandbox.line() == "1 left running"
    shop.exit()
    summary, _, heading, details = rows(sandbox)
    assert summary == "No agent session is running · 1 left running"
    assert re.fullmatch(r"& shop left \d+s sh serve · session ended", heading)
    used = re.fullmatch(rf"{pid} port {port} · (\d+)% CPU · (\d+) MB · kill .*", details)
    assert used, details
    assert int(used[1]) > 0
    assert 3 < int(used[2]) < 100


@pytest.mark.parametrize(
    "script",
    [
        "sleep 700 &",
        "sh -c 'while :; do sleep 700; done' &",
        "sleep 700 | sleep 701 &",
        "sh -c 'setsid sleep 700 & sleep 701 & wait' &",
    ],
)
@pytest.mark.parametrize("beside", ["", "sleep 900 &"], ids=["alone", "beside another"])
def test_the_command_in_the_list_ends_all_of_it_and_nothing_else(sandbox, shop, script, beside):
    leave(sandbox, shop, f"{script} {beside}")
    others = [wait_for_process("sleep", "900")] if beside else []
    tree = {wait_for_process("sleep", seconds) for seconds in re.findall(r"70\d", script)}
    tree |= {parent for member in tree if (parent := member.parent()).cmdline()[-1] in script}
    command = next(row for row in rows(sandbox) if "kill" in row).rpartition(" · ")[2]
    sandbox.output("sh", "-c", command)
    wait_for(lambda: all(map(has_ended, tree)))
    assert not any(map(has_ended, [*others, psutil.Process(shop.pid)]))
    wait_for(lambda: len(sandbox.snapshot()["leftovers"]) == len(others))


def test_tail_follows_its_file_until_it_ends(sandbox, shop):
    pid = leave(sandbox, shop, "sh -c 'echo listening; exec sleep 700' >log &")
    wait_for_process("sleep", "700")
    assert sandbox.output(CCSTATUS, "tail") == "listening\n"
    tail = sandbox.start(CCSTATUS, "tail", "-f", str(pid), stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert tail.stdout.readline() == b"listening\n"
    with open(sandbox.home / "log", "a") as log:
        log.write("GET /\n")
    assert tail.stdout.readline() == b"GET /\n"
    assert tail.poll() is None
    end(pid)
    assert f"{pid} ended after" in tail.communicate(timeout=20)[1].decode()


def test_tail_reads_a_file_that_the_client_has_deleted(sandbox, shop):
    leave(sandbox, shop, "sh -c 'echo listening; rm log; exec sleep 700' >log &")
    wait_for_process("sleep", "700")
    assert sandbox.output(CCSTATUS, "tail") == "listening\n"


def test_tail_prefers_a_task_and_says_when_there_is_no_file(sandbox):
    shop = sandbox.client("shell")
    shop.transcript.shell()
    leave(sandbox, shop, "sleep 700 &")
    wait_for_process("sleep", "700")
    assert "no output yet" in sandbox.run("tail", "shop").stderr
    assert "no output file" in sandbox.run("tail", "sleep 700").stderr


def test_mark_takes_it_off_the_line_and_puts_it_back(sandbox, shop):
    pid = leave(sandbox, shop, "sleep 700 &")
    assert sandbox.output(CCSTATUS, "mark", str(pid)) == f"{pid} runs on, but is off the line\n"
    shop.exit()
    assert sandbox.line() == ""
    sandbox.output(CCSTATUS, "mark", str(pid), "--unread")
    assert sandbox.line() == "1 left running"


@pytest.mark.slow
def test_a_remotes_leftovers_count_once_and_follow_our_settings(sandbox, shop):
    leave(sandbox, shop, "sleep 700 &")
    wait_for_process("sleep", "700")
    answer = sandbox.snapshot()
    (own,) = answer["leftovers"]
    answer["leftovers"] += [own | {"key": "a", "pid": 99999}, own | {"key": "b", "cwd": "/private"}]
    (sandbox.home / "answer").write_text(json.dumps(answer))
    remote = f'[[remote]]\nhost = "box"\ncommand = ["cat", "{sandbox.home}/answer"]'
    sandbox.configure(f'hide_labels = true\nignore = ["/private"]\n{remote}')
    wait_for(lambda: sandbox.line() == "2 left running", sandbox.line)
    left = sandbox.snapshot()["leftovers"]
    assert [(each["host"], each["command"]) for each in left] == [(None, "process"), ("box", "process")]
    assert "99999" in rows(sandbox)  # with no command that would end a process of this machine
    assert "runs on box" in sandbox.output(CCSTATUS, "mark", "99999")
