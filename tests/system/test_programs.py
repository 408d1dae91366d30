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


def test_input_and_output_larger_than_a_pipe_pass_whole():
    text = "".join(f"{number}\n" for number in range(200_000))
    assert programs.run(["cat"], stdin=text.encode(), timeout=60) == text


def test_a_program_need_not_read_its_input():
    assert programs.run(["echo", "done"], stdin=bytes(1 << 20), timeout=60) == "done\n"


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["no-such-program"], "no-such-program: No such file or directory"),
        (["sh", "-c", "echo first >&2; echo last >&2; exit 1"], "sh: last"),
        (["sh", "-c", "exit 3"], "sh: exit status 3"),
        (["sh", "-c", "kill -PIPE $$"], "sh: exit status -13"),
    ],
)
def test_a_failure_says_why_and_leaves_no_descriptor_open(argv, message):
    before = psutil.Process().num_fds()
    with pytest.raises(programs.Failed) as failure:
        programs.run(argv, timeout=60)
    assert str(failure.value) == message
    assert psutil.Process().num_fds() == before
