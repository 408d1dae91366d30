"""Overlapping runs, killed runs, and places where nothing can be saved."""

import itertools
import os
import resource
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import ccstatus
from ccstatus import cache
from ccstatus.reading import scan
from tests.support.in_process import set_clock, snapshot, summary
from tests.support.sandbox import CCSTATUS, REPOSITORY, wait_for

# Kills a refresh just before its nth call into the system.
KILLED_REFRESH = """
import os, sys
from ccstatus.__main__ import main
calls = int(sys.argv.pop())
def count(frame, event, function):
    global calls
    if event == "c_call" and function.__name__ in ("open", "write", "replace", "pread", "__exit__"):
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
    """The kinds of file in the state directory, with `tmp` for one that was left half written."""
    names = (path.name for path in sandbox.state_dir.iterdir())
    return sorted({"tmp" if name.endswith(".tmp") else name.partition("-")[0] for name in names})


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
    assert own_files(sandbox) == ["cache", "first"]


def test_a_kill_at_any_point_leaves_the_next_line_right(sandbox, blocked):
    sandbox.line()
    last = "b1"
    for calls in range(500):
        blocked.transcript.finish(last, delivery="queued")
        last = blocked.transcript.shell()
        status = sandbox.execute(sys.executable, "-c", KILLED_REFRESH, str(calls)).returncode
        assert summary() == [f"blocked {last}"]
        if status == 0:
            break
    assert 10 < calls < 499
    assert own_files(sandbox) == ["cache", "first", "tmp"]
    for path in sandbox.state_dir.glob("*.tmp"):
        os.utime(path, (time.time() - 120,) * 2)
    sandbox.line("--format", "tmux")
    assert own_files(sandbox) == ["cache", "first"]


def test_a_run_that_hangs_while_it_saves_delays_nobody(sandbox, blocked):
    hanging = "import os, time, ccstatus.__main__ as m; os.replace = lambda *_: time.sleep(3600); m.main()"
    sandbox.line()
    blocked.transcript.finish("b1")
    sandbox.start(sys.executable, "-c", hanging)
    wait_for(lambda: "tmp" in own_files(sandbox))
    blocked.set_status("busy")
    assert "1 working" in sandbox.line()


def test_a_full_disk(sandbox, blocked):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    for _ in range(2):
        done = subprocess.run([CCSTATUS], env=sandbox.env, capture_output=True, text=True, preexec_fn=no_room)
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout == "⚠ shop: approve Bash: deploy · 1 shell\n"
    assert own_files(sandbox) == []
    assert summary() == ["blocked b1"]


def test_with_nowhere_to_save_one_run_reads_the_whole_backlog(sandbox, blocked, monkeypatch):
    (sandbox.home / ".local").touch()  # unlike a read-only folder, this stops root too
    blocked.transcript.say("x" * 600_000)
    blocked.transcript.shell(task="b2")
    monkeypatch.setattr(scan, "BUDGET", 0)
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


def test_each_version_of_the_code_has_a_cache_of_its_own(sandbox, blocked, monkeypatch):
    with monkeypatch.context() as other:
        other.setattr(cache, "LOADED_VERSION", "another Python, or another ccstatus")
        assert cache.save({"result": b"laid out differently"})
        theirs = cache.file_path()
    assert summary() == ["blocked b1"]
    with open(theirs, "rb") as file:
        assert b"out differently" in file.read()


@pytest.mark.parametrize("place", ["checkout", "site-packages"])
def test_changed_code_draws_the_line_anew(sandbox, blocked, place):
    package = shutil.copytree(REPOSITORY / "ccstatus", sandbox.tmp / place / "ccstatus")
    env = {"PYTHONPATH": f"{package.parent}:{sandbox.env['PYTHONPATH']}"}
    assert sandbox.line(env=env).endswith("1 shell")
    with open(package / "render/words.py", "a") as source:
        source.write("plural = lambda count, noun: 'new words'")
    if place == "site-packages":
        shutil.copystat(package / "__init__.py", package / "__init__.py")  # as an installer that keeps dates
    assert sandbox.line(env=env).endswith("new words")


def test_a_backlog_advances_as_far_however_slow_the_machine(sandbox, monkeypatch):
    log = sandbox.client("busy").transcript
    log.shell(task="b1")
    for _ in range(300):
        log.agent(agent := log.subagent()).reply()
        log.finish(agent)
    hours = itertools.count(step=3600)
    monkeypatch.setattr(time, "monotonic", lambda: next(hours))
    found = ccstatus.snapshot()
    assert (found["catching_up"], found["counts"]["tasks"]) == (False, 1)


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


def test_what_earlier_releases_cached_unmasked_goes_at_once(sandbox, blocked):
    (sandbox.state_dir / "remotes").mkdir(parents=True)
    old = ["cache-0123456789abcdef", "cache-0123456789abcdef-request-01", "codex-titles-01.json"]
    kept = ["cache-v3-01", "remotes/in-use.json"]
    for name in (*old, *kept, "remotes/gone.json"):
        (sandbox.state_dir / name).touch()
    os.utime(sandbox.state_dir / "remotes/gone.json", (time.time() - 3600,) * 2)
    sandbox.line()
    assert [
        name for name in (*old, *kept, "remotes/gone.json") if (sandbox.state_dir / name).exists()
    ] == kept
