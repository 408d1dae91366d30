"""Running other programs."""

import os

import psutil
import pytest

from ccstatus.system import programs
from tests.support.remotes import runs
from tests.support.sandbox import wait_for


def test_a_slow_program_is_ended_with_all_that_it_started(sandbox):
    held = sandbox.root / "held"
    os.mkfifo(held)
    reader = os.open(held, os.O_RDONLY | os.O_NONBLOCK)
    with open(reader, "rb", buffering=0) as pipe:
        with pytest.raises(programs.Failed, match="sh did not finish within 1 s"):
            programs.run(["sh", "-c", 'exec 3> "$0"; sleep 600 | sleep 600', held], timeout=1)
        wait_for(lambda: pipe.read(1) == b"")  # None for as long as anybody has it open


def test_what_a_program_leaves_in_the_background_is_no_failure_and_goes_on():
    job = psutil.Process(int(programs.run(["sh", "-c", "sleep 600 & echo $!"], timeout=2)))
    assert runs(job)
    job.kill()
