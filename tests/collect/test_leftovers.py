"""Finding what agents leave running."""

import json
import os
import shutil
import subprocess
import sys
import time
from unittest import mock

import psutil
import pytest

from ccstatus import cache, probes
from ccstatus.collect.leftovers import programs, search
from ccstatus.store import leftovers as stored
from tests.support import in_process
from tests.support.leaving import TOKEN, end, leave, wait_for_process
from tests.support.sandbox import wait_for


@pytest.fixture
def left(monkeypatch):
    """Gives the leftovers, each time a little later, so that no look is put off."""
    ahead = [0]

    def current():
        ahead[0] += 1.1
        in_process.set_clock(monkeypatch, ahead[0])
        snapshot = in_process.snapshot()
        assert not snapshot["degraded"], snapshot["problems"]
        return snapshot["leftovers"]

    return current


@pytest.fixture
def shop(sandbox, left):
    client = sandbox.client("busy")
    assert left() == []
    return client


@pytest.fixture
def looks(monkeypatch):
    made = []
    real = search.orphans
    monkeypatch.setattr(search, "orphans", lambda *arguments: made.append(1) or real(*arguments))
    return made


def serve(sandbox, client, seconds="700", env=None):
    leave(sandbox, client, f"nohup sleep {seconds} &", env)
    return wait_for_process("sleep", seconds).pid


def rest(client):
    time.sleep(0.002)  # each turn ends at its own millisecond
    client.set_status("idle")


def commands(leftovers):
    return sorted(each["command"] for each in leftovers)


def forget_cache(sandbox):
    for file in sandbox.state_dir.glob(f"{cache.PREFIX}*"):
        file.unlink()


def everything_stored(sandbox):
    files = [path.read_bytes() for path in sandbox.state_dir.rglob("*") if path.is_file()]
    return repr([files, cache.result_of(cache.load())])


def test_a_server_counts_from_the_end_of_the_turn_until_its_own(sandbox, shop, left):
    pid = serve(sandbox, shop)
    rest(shop)
    assert left() == [
        {
            "key": mock.ANY,
            "pid": pid,
            "piped_to": [],
            "command": "sleep 700",
            "started_at": pytest.approx(time.time() * 1000, abs=20_000),
            "name": "shop",
            "short_name": "shop",
            "cwd": "/home/dev/shop",
            "host": None,
            "session_ended": False,
        }
    ]
    assert TOKEN not in everything_stored(sandbox)
    end(pid)
    assert left() == []
    assert not list(sandbox.state_dir.glob("leftovers/*/*"))


@pytest.mark.parametrize(("folder", "found"), [("shop/data", ["sleep 700"]), ("shopping", [])])
def test_a_server_that_has_lost_its_environment_is_known_by_its_folder(sandbox, left, folder, found):
    shop = sandbox.client("busy", str(sandbox.home / "shop"))
    leave(sandbox, shop, f"mkdir -p {folder}; cd {folder}; env -i sleep 700 &")
    wait_for_process("sleep", "700")
    assert commands(left()) == found


def test_a_shell_command_that_starts_no_turn_is_followed_by_a_look(sandbox, left):
    shop = sandbox.client("idle")
    shop.transcript.reply()
    assert left() == []
    shop.set_status("busy")
    serve(sandbox, shop)
    left()
    rest(shop)
    assert commands(left()) == ["sleep 700"]


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_it_outlasts_its_session_and_then_the_cache(sandbox, shop, left, ending):
    pid = serve(sandbox, shop)
    getattr(shop, ending)()
    for _ in range(2):
        assert [(e["pid"], e["short_name"], e["session_ended"]) for e in left()] == [(pid, "shop", True)]
        forget_cache(sandbox)
    sandbox.client("idle", sessionId=shop.session_id)
    assert not left()[0]["session_ended"]


def test_it_is_found_after_a_clear_with_nothing_remembered(sandbox, shop, left):
    serve(sandbox, shop)
    shop.clear()
    shutil.rmtree(sandbox.state_dir)
    assert [(each["command"], each["session_ended"]) for each in left()] == [("sleep 700", False)]


def test_a_task_becomes_one_only_when_its_client_dies(sandbox, left):
    script = "read id; CLAUDE_PID=$$ CLAUDE_CODE_SESSION_ID=$id setsid sh -c 'sleep 700; :' & wait"
    program = sandbox.start("sh", "-c", script, stdin=subprocess.PIPE)
    first = sandbox.client("shell", pid=program.pid)
    time.sleep(0.02)
    sandbox.client("idle", sessionId=first.session_id)  # a younger client has the same session open
    leave(sandbox, first, ":")
    program.stdin.write(f"{first.session_id}\n".encode())
    program.stdin.flush()
    wait_for_process("sleep", "700")
    assert left() == []
    first.entry_path.unlink()  # the process goes a moment after its entry
    assert left() == []
    end(program.pid)
    assert commands(left()) == ["sh -c 'sleep 700; :'"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("sh -c 'sleep 700 & sleep 701' &", ["sh -c 'sleep 700 & sleep 701'"]),
        ("sleep 700 & sleep 701 &", ["sleep 700", "sleep 701"]),
        ("sleep 700 | cat | sleep 701 &", ["sleep 700 | cat | sleep 701"]),
        ("setsid sleep 700 & (setsid sleep 701 &)", ["sleep 700", "sleep 701"]),
    ],
)
def test_a_tree_or_a_pipeline_counts_once(sandbox, shop, left, script, expected):
    leave(sandbox, shop, script)
    for seconds in ("700", "701"):
        wait_for_process("sleep", seconds)
    rest(shop)
    assert commands(left()) == expected


def test_a_child_takes_the_place_of_its_root_long_after_the_session(sandbox, shop, left):
    os.mkfifo(sandbox.home / "go")
    root = leave(sandbox, shop, "sh -c 'read _ <go; sleep 700; :' &")
    shop.exit()
    assert [each["pid"] for each in left()] == [root]
    (sandbox.home / "go").write_text("\n")
    child = wait_for_process("sleep", "700")
    end(root)
    assert [(each["pid"], each["session_ended"]) for each in left()] == [(child.pid, True)]


def test_a_later_process_with_its_pid_is_not_it(sandbox, shop, left):
    serve(sandbox, shop)
    shop.exit()
    assert left()
    (path,) = sandbox.state_dir.glob("leftovers/*/*")
    other = sandbox.start("sleep", "701").pid
    entry = json.loads(path.read_text())
    end(entry["pid"])
    path.unlink()
    path.with_stem(str(other)).write_text(json.dumps(entry | {"pid": other, "start": "1"}))
    assert left() == []


@pytest.mark.parametrize("damage", ["", "[]", '{"until": 9000000000000000, "pid": 1, "origin": 3}'])
def test_a_damaged_entry_is_no_fault(sandbox, shop, left, damage):
    serve(sandbox, shop)
    rest(shop)
    assert left()
    (path,) = sandbox.state_dir.glob("leftovers/*/*")
    path.write_text(damage)
    rest(shop)
    assert commands(left()) == ["sleep 700"]


def test_only_candidates_have_their_environment_read(sandbox, left, monkeypatch):
    elder = sandbox.client("idle", cwd="/home/dev/elder")
    serve(sandbox, elder, "690")
    elder.exit()
    time.sleep(0.02)
    shop = sandbox.client("busy")
    sandbox.start("sleep", "691")  # its parent lives
    leave(sandbox, shop, "sh -c 'sleep 692; :' &")
    root = wait_for_process("sleep", "692").ppid()
    read = []
    monkeypatch.setattr(psutil.Process, "environ", lambda self: read.append(self.pid) or {})
    assert (left(), read) == ([], [root])


@pytest.mark.parametrize("error", [psutil.AccessDenied(), psutil.NoSuchProcess(7), OSError()])
@pytest.mark.parametrize("method", ["terminal", "uids", "environ"])
def test_a_process_that_hides_is_no_fault(sandbox, shop, left, monkeypatch, method, error):
    def refuse(_):
        raise error

    serve(sandbox, shop)
    rest(shop)
    with monkeypatch.context() as patch:
        patch.setattr(psutil.Process, method, refuse)
        assert left() == []


def test_another_users_process_is_not_ours(sandbox, shop, left, monkeypatch):
    serve(sandbox, shop)
    rest(shop)
    other = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: other)
    assert left() == []


@pytest.mark.parametrize(
    "env",
    [{"CLAUDE_PROJECT_DIR": "/home/dev/shop"}, {"CLAUDE_PID": None, "CLAUDE_CODE_SESSION_ID": None}],
    ids=["of a hook", "of nobody"],
)
def test_what_the_agent_did_not_start_is_none(sandbox, shop, left, env):
    serve(sandbox, shop, env=env)
    rest(shop)
    assert left() == []


def test_a_process_with_a_terminal_is_none(sandbox, shop, left):
    ours, theirs = os.openpty()
    sandbox.callback(os.closerange, ours, ours + 1)
    sandbox.callback(os.close, theirs)
    leave(sandbox, shop, f"setsid --ctty sleep 700 <{os.ttyname(theirs)} &")
    wait_for_process("sleep", "700")
    rest(shop)
    assert left() == []


def test_a_nested_client_is_a_session_and_has_its_own(sandbox, shop, left):
    time.sleep(0.02)
    inner = sandbox.client("idle", cwd="/home/dev/inner", pid=serve(sandbox, shop))
    serve(sandbox, inner, "701")
    rest(shop)
    assert [(each["command"], each["short_name"]) for each in left()] == [("sleep 701", "inner")]


def test_a_client_in_a_container_is_known_by_its_session(sandbox, shop, left):
    serve(sandbox, shop, env={"CLAUDE_PID": 1})
    rest(shop)
    assert commands(left()) == ["sleep 700"]


@pytest.mark.parametrize("variable", ["OPENCODE_PID", "OPENCODE_SESSION_ID"])
def test_opencode_inside_claude_code_has_its_own(sandbox, shop, left, variable):
    time.sleep(0.02)
    pid = sandbox.start("sleep", "900").pid
    report = {"id": "ses_1", "agent": "opencode", "pid": pid, "state": "idle", "cwd": "/home/dev/blog"}
    assert sandbox.run("report", stdin=json.dumps(report)).returncode == 0
    serve(sandbox, shop, env={variable: pid if variable.endswith("PID") else "ses_1"})
    assert [each["short_name"] for each in left()] == ["blog"]


def test_the_settings_and_masking_apply_after_the_session_too(sandbox, shop, left):
    leave(sandbox, shop, "sh -c 'sleep 700; :' serve --token=hunter2hunter2 &")
    wait_for_process("sleep", "700")
    shop.exit()
    assert commands(left()) == ["sh -c 'sleep 700; :' serve --token=***"]
    assert "hunter2" not in everything_stored(sandbox)
    sandbox.configure("hide_labels = true")
    assert commands(left()) == ["process"]
    assert "sleep" not in everything_stored(sandbox)
    sandbox.configure('ignore = ["/home/dev"]')
    assert left() == []


def test_hide_labels_hides_the_title_in_the_name_of_a_session_that_has_ended(sandbox, shop, left):
    shop.update(name="Fire the boss", nameSource="auto")
    sandbox.client("idle")
    serve(sandbox, shop)
    rest(shop)
    assert left()[0]["short_name"] == "shop (Fire the boss)"
    shop.exit()
    sandbox.configure("hide_labels = true")
    assert left()[0]["short_name"] == "shop"


@pytest.mark.parametrize(
    "words",
    [
        ["sh", "-c", "PGPASSWORD='hunter2 hunter2' psql"],
        ["serve", "--password", "hunter2 hunter2"],
        ["serve", "--password=x hunter2"],
        ["curl", "-H", "Authorization: Bearer hunter2hunter2"],
        ["serve", "--token", "a1;hunter2"],
        ["serve", "--password", "a(hunter2"],
    ],
)
def test_quoting_uncovers_no_secret(monkeypatch, words):
    monkeypatch.setattr(psutil.Process, "cmdline", lambda _: words)
    label = programs.label([os.getpid()])
    assert label.startswith(words[0])
    assert "hunter2" not in label


def test_a_mark_holds_through_later_looks(sandbox, shop, left):
    pid = serve(sandbox, shop)
    rest(shop)
    assert left()
    assert stored.mark(pid, True)
    forget_cache(sandbox)
    assert left() == []


def test_work_causes_no_look(sandbox, shop, left, looks):
    shop.transcript.shell()
    left()
    shop.ask("Bash", {"command": "deploy"})
    left()
    shop.set_status("busy")
    left()
    assert not looks


def test_a_look_waits_for_a_new_alert_and_then_happens(sandbox, shop, left, looks):
    serve(sandbox, shop)
    rest(shop)
    sandbox.client("waiting", cwd="/home/dev/blog")
    assert (left(), looks) == ([], [])
    assert commands(left()) == ["sleep 700"]


def test_a_burst_of_turns_shares_a_look(sandbox, shop, looks, monkeypatch):
    now = probes.now_ms()
    monkeypatch.setattr(probes, "now_ms", lambda: now)
    for _ in range(5):
        rest(shop)
        in_process.snapshot()
    serve(sandbox, shop)
    assert len(looks) == 1
    now += 1000
    assert commands(in_process.snapshot()["leftovers"]) == ["sleep 700"]


def test_a_quiet_refresh_with_leftovers_loads_no_more(sandbox, shop):
    serve(sandbox, shop)
    rest(shop)
    wait_for(lambda: "1 left running" in sandbox.line())
    wait_for(lambda: "ccstatus.collect" not in sandbox.run(env={"PYTHONPROFILEIMPORTTIME": 1}).stderr)


def test_on_a_mac(mac):
    shop = mac.sandbox.client("busy")
    pid = serve(mac.sandbox, shop, env={"PATH": os.defpath})
    assert [each["pid"] for each in mac.sandbox.snapshot()["leftovers"]] == [pid]
    shop.exit()
    assert "sleep 700" in mac.sandbox.output(sys.executable, "-m", "ccstatus", "list")
    end(pid)
    wait_for(lambda: not mac.sandbox.snapshot()["leftovers"])


def test_the_tests_see_no_other_processes(sandbox):
    code = "import ccstatus.collect.leftovers.search, os, psutil; print(os.getppid(), *psutil.pids())"
    parent, *seen = map(int, sandbox.output(sys.executable, "-c", code).split())
    assert len(seen) == 2
    assert parent in seen
    assert psutil.pids() == [os.getpid()]
