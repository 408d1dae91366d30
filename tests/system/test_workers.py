"""Starting a worker."""

import os
import signal
import sys

import psutil
import pytest

from ccstatus.system import last_error, workers
from tests.support.sandbox import has_ended, wait_for

WORKER = """
import os, subprocess, time

def run(log, *how):
    if how:
        raise ValueError("secret")
    status = subprocess.run("false").returncode
    with open(log, "a") as file:
        print(os.getpid(), status, file=file)
    while os.path.exists(log):
        time.sleep(0.02)
"""


@pytest.fixture
def log(sandbox, monkeypatch):
    (sandbox.tmp / "made_up.py").write_text(WORKER)
    monkeypatch.setenv("PYTHONPATH", f"{sandbox.tmp}:{sandbox.env['PYTHONPATH']}")
    (sandbox.tmp / "log").touch()
    return sandbox.tmp / "log"


def started(log):
    return psutil.Process(int(wait_for(log.read_text).split()[0]))


def test_one_runs_at_a_time_and_is_no_child_or_copy_of_its_caller(log):
    assert workers.ensure("one", "made_up", str(log))
    assert not workers.ensure("one", "made_up", str(log))
    worker = started(log)
    assert worker.ppid() != os.getpid()
    assert "made_up" in worker.cmdline()
    worker.kill()
    wait_for(lambda: has_ended(worker))
    assert workers.ensure("one", "made_up", str(log))


def test_it_starts_with_sigchld_ignored_and_sees_its_programs_fail(log):
    usual = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert workers.ensure("one", "made_up", str(log))
    finally:
        signal.signal(signal.SIGCHLD, usual)
    assert wait_for(log.read_text).split()[1] == "1"


def test_it_lets_go_of_a_pipe_that_a_bar_leaked(log):
    reading, writing = os.pipe()
    os.set_inheritable(writing, True)
    workers.ensure("one", "made_up", str(log))
    os.close(writing)
    started(log)
    os.set_blocking(reading, False)
    with open(reading, "rb", buffering=0) as pipe:
        assert pipe.read() == b""


def test_a_crash_is_recorded_without_its_message(log):
    workers.ensure("one", "made_up", str(log), "crash")
    wait_for(lambda: os.path.exists(last_error.path()))
    with open(last_error.path()) as file:
        assert file.readline().endswith(" ValueError\n")


def test_a_forked_one_keeps_nothing_of_its_caller_open(sandbox, log):
    script = "import sys, made_up; from ccstatus.system import workers\n"
    script += "for _ in range(2): workers.fork('one', lambda: made_up.run(sys.argv[1]))\nprint('left')"
    env = {"PYTHONPATH": os.environ["PYTHONPATH"]}
    assert sandbox.output(sys.executable, "-c", script, log, env=env) == "left\n"  # so stdout has closed
    worker = started(log)
    assert os.getpgid(worker.pid) == worker.pid
    assert not workers.ensure("one", "made_up", str(log))
    assert len(log.read_text().splitlines()) == 1
    log.unlink()
    wait_for(lambda: has_ended(worker))
