"""`--watch`: what it prints and saves, and when it ends."""

import os
import select
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from ccstatus import cache, collect, probes
from ccstatus.alerts import channels, records
from ccstatus.commands import _options
from ccstatus.watch import is_notifying
from ccstatus.watch.refresher import Refresher
from tests.support.alerts import Alerts
from tests.support.sandbox import CCSTATUS, DEADLINE, end_process_tree, has_ended, wait_for
from tests.support.watching import PROMPTLY, Watch


def test_it_prints_each_change_once_and_ends_with_its_reader(sandbox):
    watch = sandbox.start(CCSTATUS, "--watch", stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert watch.stdout.readline() == "\n"
    client = sandbox.client("busy")
    assert watch.stdout.readline() == "1 working\n"
    client.transcript.prompt()
    sandbox.line()
    client.transcript.shell()
    assert watch.stdout.readline() == "1 working · 1 shell\n"
    client.exit()
    assert watch.stdout.readline() == "\n"
    watch.stdout.close()
    assert (watch.wait(DEADLINE), watch.stderr.read()) == (0, "")


def test_it_ends_with_its_parent(sandbox):
    output = sandbox.tmp / "line"
    parent = sandbox.start("sh", "-c", '"$0" --watch > "$1"; :', CCSTATUS, output)
    wait_for(lambda: output.exists() and output.read_text())
    (watch,) = psutil.Process(parent.pid).children()
    parent.kill()
    wait_for(lambda: has_ended(watch))


def test_it_ends_with_its_reader_while_it_sleeps(sandbox):
    ours, theirs = socket.socketpair()  # as tmux gives a job
    with ours, theirs:
        watch = sandbox.start(CCSTATUS, "--watch", stdout=theirs)
        assert ours.recv(9) == b"\n"
    assert watch.wait(PROMPTLY) == 0


def test_it_ends_by_the_signal_that_it_gets(sandbox):
    """Any exit status would make systemd call a stop a failure, or launchd not restart it."""
    watch = Watch(sandbox, "--notify")
    watch.popen.terminate()
    assert watch.popen.wait(DEADLINE) == -signal.SIGTERM


def test_it_closes_a_pipe_that_the_bar_has_leaked(sandbox):
    read_end, write_end = os.pipe()
    Watch(sandbox, pass_fds=[write_end])
    os.close(write_end)
    with open(read_end, "rb") as pipe:
        assert select.select([pipe], [], [], 0)[0]


def test_others_can_tell_that_it_announces(sandbox):
    Watch(sandbox)
    assert not is_notifying()
    first, second = Watch(sandbox, "--notify"), Watch(sandbox, "--notify")
    for watch in (first, second):
        assert is_notifying()
        end_process_tree(watch.popen)
    assert not is_notifying()


def test_it_writes_no_file_for_ordinary_work_and_leaves_the_bars_their_lines(sandbox):
    client = sandbox.client("busy")
    client.transcript.prompt()
    sandbox.line("--format", "tmux")
    (saved_line,) = sandbox.state_dir.glob("cache-*-request-*")
    watch = Watch(sandbox)
    client.transcript.shell()
    watch.wait_for("1 working · 1 shell")
    written = {path: path.stat().st_mtime_ns for path in sandbox.state_dir.glob("cache-*")}
    client.transcript.say("More")
    client.transcript.shell()
    watch.wait_for("1 working · 2 shells")
    assert {path: path.stat().st_mtime_ns for path in sandbox.state_dir.glob("cache-*")} == written
    assert saved_line in written
    assert sandbox.line() == "1 working · 2 shells"


def test_it_saves_a_new_session_for_other_runs(sandbox):
    watch = Watch(sandbox)
    sandbox.client("busy")
    watch.wait_for("1 working")
    assert len(cache.result_of(cache.load())["snapshot"]["sessions"]) == 1


def new_refresher(**options):
    return Refresher(_options.read(_options.refresh_parser().parse_args([])) | options)


def test_a_fault_in_the_alerts_keeps_the_line_and_adds_the_marker(sandbox, monkeypatch):
    sandbox.client("busy")
    refresher = new_refresher(notify=True)
    monkeypatch.setattr(channels, "pending", None)
    assert refresher.line()[0] == "! ccstatus doctor · 1 working"


def test_it_announces_by_itself_and_lets_that_finish_when_it_is_ended(sandbox):
    script = "echo $PPID >$HOME/caller; sleep 0.5; exit 1"
    sandbox.configure(f'[notify]\ndelay = 0.2\ncommand = ["sh", "-c", "{script}"]')
    watch = Watch(sandbox, "--notify")
    sandbox.client("waiting")
    caller = sandbox.home / "caller"
    assert wait_for(lambda: caller.exists() and caller.read_text()) == f"{watch.popen.pid}\n"
    watch.popen.terminate()
    watch.popen.wait(DEADLINE)
    assert records.failures() == {"command": "sh: exit status 1"}


def test_it_takes_its_width_from_the_view_file(sandbox):
    view = sandbox.tmp / "view"
    sandbox.client("busy").ask("Bash", {"command": "deploy"})
    watch = Watch(sandbox, "--view-file", view)
    view.write_text("8 %1\n")
    watch.wait_for("⚠ shop")
    view.write_text("80")
    watch.wait_until_asleep()
    assert watch.lines[-1] == "⚠ shop"
    view.write_text("80 \n")
    watch.wait_for("⚠ shop: approve Bash: deploy")


def test_it_gives_back_the_memory_that_a_long_line_took(sandbox):
    client = sandbox.client("busy")
    watch = Watch(sandbox)
    sizes = []
    for count, command in enumerate(["make", *3 * ["x" * 8_000_000]], 1):
        client.transcript.shell(command=command)
        watch.wait_for(f"1 working · {count} shell{'s' if count > 1 else ''}")
        sizes.append(watch.process.memory_info().rss)
    assert sizes[-1] - sizes[0] < 3_000_000


def test_a_failure_shows_the_marker_and_is_tried_again(sandbox, monkeypatch):
    sandbox.client("busy")
    refresher = new_refresher()
    with monkeypatch.context() as patch:
        patch.setattr(collect, "rebuild", None)
        text, until = refresher.line()
    assert text == "! ccstatus doctor"
    assert until <= probes.now_ms() + 5000
    assert refresher.line()[0] == "1 working"


@pytest.mark.parametrize("hours", [9, -9])
def test_it_is_right_after_a_suspend_or_a_change_of_the_clock(sandbox, hours):
    """Either way the clock jumps, while the timeout of a sleep stands still."""
    offset = sandbox.tmp / "hours"
    offset.write_text("9" if hours < 0 else "0")
    (sandbox.tmp / "sitecustomize.py").write_text(
        "import own_processes, pathlib, time\nown_processes.confine()\nreal = time.time_ns\n"
        f"time.time_ns = lambda: real() + int(pathlib.Path({str(offset)!r}).read_text()) * 3600 * 10**9\n"
    )
    sandbox.client("busy").ask("Bash", {"command": "deploy"}, age=241)
    watch = Watch(
        sandbox, "--template", "{age}", env={"PYTHONPATH": f"{sandbox.tmp}:{sandbox.env['PYTHONPATH']}"}
    )
    watch.wait_until_asleep()
    with offset.open("r+") as file:
        file.write("0" if hours < 0 else "9")
    wait_for(lambda: watch.lines[-1].startswith("4m" if hours < 0 else "9h"), lambda: watch.lines, PROMPTLY)


def test_on_a_mac_it_polls(sandbox, mac):
    mac.ignore_sigchld()
    watch = Watch(sandbox)
    client = sandbox.client("busy")
    watch.wait_for("1 working")
    client.transcript.shell()
    watch.wait_for("1 working · 1 shell")
    client.kill()
    watch.wait_for("✗ shop: died mid-turn")


# macOS makes poll of a kqueue. It watches for reading if asked for POLLIN or POLLHUP, and the end of
# that direction alone is a hang-up. Linux calls the same thing POLLRDHUP.
POLL_OF_A_MAC = """
import select
from ccstatus.__main__ import main

class Poll:
    def __init__(self, real=select.poll):
        self._real = real()

    def register(self, descriptor, mask):
        self._real.register(descriptor, mask | select.POLLRDHUP if mask & ~select.POLLOUT else mask)

    def poll(self, *timeout):
        ready = self._real.poll(*timeout)
        return [(each, select.POLLHUP if event & select.POLLRDHUP else event) for each, event in ready]

select.poll = Poll
main()
"""


def test_on_a_mac_it_outlives_the_half_that_tmux_shuts_of_its_socket(sandbox, mac):
    ours, theirs = socket.socketpair()
    with ours, ours.makefile() as lines:
        ours.settimeout(PROMPTLY)
        ours.shutdown(socket.SHUT_WR)
        with theirs:
            watch = sandbox.start(sys.executable, "-c", POLL_OF_A_MAC, "--watch", stdout=theirs)
        assert lines.readline() == "\n"
        sandbox.client("busy")
        assert lines.readline() == "1 working\n"
    assert watch.wait(PROMPTLY) == 0


@pytest.mark.slow
def test_it_announces_a_death_once_and_follows_marks_from_elsewhere(sandbox):
    alerts = Alerts(sandbox)
    api, blog = sandbox.client("busy", "/home/dev/api"), sandbox.client("idle", "/home/dev/blog")
    watch = Watch(sandbox, "--notify")
    api.kill()
    watch.wait_for("✗ api: died mid-turn")
    wait_for(alerts.messages)
    alerts.settle()  # a second bar
    blog.transcript.reply("Shall I?")
    sandbox.output(CCSTATUS, "mark", "api")
    watch.wait_for("? blog: Shall I?")
    sandbox.output(CCSTATUS, "mark")
    watch.wait_for("")
    sandbox.output(CCSTATUS, "mark", "blog", "--unread")
    watch.wait_for("? blog: Shall I?")
    assert alerts.messages() == ["Claude died mid-turn in api"]
