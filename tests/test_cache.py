"""Overlapping runs, killed runs, and places where nothing can be saved."""

import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import ccstatus
from ccstatus import cache
from ccstatus.reading import scan
from tests.support.in_process import set_clock, snapshot, summary
from tests.support.sandbox import CCSTATUS

# Kills a refresh just before its nth call into the system.
KILLED_REFRESH = """
import os, sys
from ccstatus.__main__ import main
calls = int(sys.argv.pop())
def count(frame, event, function):
    global calls
    if event == "c_call" and function.__name__ in ("open", "write", "replace", "lockf", "pread", "__exit__"):
        calls -= "ccstatus" in frame.f_code.co_filename
        if calls < 0:
            os.kill(os.getpid(), 9)
sys.setprofile(count)
main()
"""


@pytest.fixture
def blocked(sandbox):
    client = sandbox.client("busy")
    client.transcript.shell(task="b1")
    client.ask("Bash", {"command": "deploy"})
    return client


def own_files(sandbox):
    return sorted(path.name.partition("-")[0] for path in sandbox.state_dir.iterdir())


def test_thirty_refreshes_at_once_while_a_session_writes(sandbox, blocked):
    log = sandbox.client("busy", "/home/dev/blog").transcript
    formats = ["tmux", "waybar", "polybar", "json", "plain"] * 6
    with ThreadPoolExecutor(len(formats)) as pool:
        lines = []
        for bar in formats:
            lines.append(pool.submit(sandbox.line, "--format", bar))
            log.finish(log.subagent())
        log.shell(task="b2")
    assert all("approve Bash: deploy" in line.result() for line in lines)
    assert summary() == ["blocked b1", "working b2"]
    assert own_files(sandbox) == ["cache", "first", "lock"]


def test_a_kill_at_any_point_leaves_the_next_line_right(sandbox, blocked):
    sandbox.line()
    last = "b1"
    for calls in range(500):
        blocked.transcript.finish(last, delivery="queued")
        last = blocked.transcript.shell()
        status = sandbox.execute(sys.executable, "-c", KILLED_REFRESH, str(calls)).returncode
        assert summary() == [f"blocked {last}"]
        assert own_files(sandbox) == ["cache", "first", "lock"]
        if status == 0:
            break
    assert 10 < calls < 499


def test_a_held_lock_delays_nobody(sandbox, blocked):
    sandbox.line()
    with open(sandbox.state_dir / "lock", "wb") as lock:
        os.lockf(lock.fileno(), os.F_LOCK, 0)
        blocked.set_status("busy")
        assert "1 working" in sandbox.line()


def test_a_full_disk(sandbox, blocked):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    for _ in range(2):
        done = subprocess.run([CCSTATUS], env=sandbox.env, capture_output=True, text=True, preexec_fn=no_room)
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout == "⚠ shop: approve Bash: deploy · 1 shell\n"
    assert own_files(sandbox) == ["draft", "lock"]
    assert summary() == ["blocked b1"]


def test_with_nowhere_to_save_one_run_reads_the_whole_backlog(sandbox, blocked, monkeypatch):
    (sandbox.home / ".local").touch()  # unlike a read-only folder, this stops root too
    blocked.transcript.say("x" * 600_000)
    blocked.transcript.shell(task="b2")
    monkeypatch.setattr(scan, "BUDGET_SECONDS", 0)
    found = ccstatus.snapshot()
    assert (found["catching_up"], found["problems"], found["counts"]["tasks"]) == (False, [], 2)


@pytest.mark.parametrize("seconds", [-86_400, 86_400])
def test_a_clock_that_jumps(sandbox, blocked, monkeypatch, seconds):
    snapshot()
    set_clock(monkeypatch, seconds)
    assert summary() == ["blocked b1"]
    blocked.transcript.age = -seconds
    blocked.transcript.finish("b1")
    blocked.transcript.shell(task="b2")
    assert summary() == ["blocked b2"]


def test_the_state_of_another_version_is_not_read(sandbox, blocked, monkeypatch):
    with monkeypatch.context() as other:
        other.setattr(cache, "_VERSION", b"another Python, or another ccstatus")
        assert cache.save({"directory": str(sandbox.state_dir), "laid": "out differently"})
    assert summary() == ["blocked b1"]


def test_abandoned_state_files_are_removed(sandbox, blocked):
    sandbox.state_dir.mkdir(parents=True)
    for name, days in [("old", 30), ("recent", 1)]:
        (path := sandbox.state_dir / f"{cache.PREFIX}{name}").touch()
        os.utime(path, (time.time() - days * 86_400,) * 2)
    snapshot()
    assert [(sandbox.state_dir / f"{cache.PREFIX}{name}").exists() for name in ("old", "recent")] == [
        False,
        True,
    ]
