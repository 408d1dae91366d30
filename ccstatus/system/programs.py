"""Runs other programs: from a list of arguments, never through a shell, and never for long."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence


class Failed(Exception):
    """A program is missing, was too slow or exited with an error. The message says which."""


class Unreachable(Failed):
    """Nothing was sent, so a bar with another PATH or another bus may still try."""


def run(
    argv: Sequence[str], *, stdin: bytes = b"", timeout: float = 5, env: Mapping[str, str] | None = None
) -> str:
    """Runs a program, and returns what it prints. `env` adds to our own environment."""
    with start(argv, env=env) as process:
        try:
            output, stderr = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired as late:
            if process.poll() is None:
                raise Failed(f"{os.path.basename(argv[0])} did not finish within {timeout:g} s") from None
            output, stderr = late.stdout or b"", late.stderr or b""  # a background job holds its pipes
        finally:
            if process.poll() is None:
                kill(process)
    return outcome(argv, process.returncode, output, stderr)


def start(argv: Sequence[str], *, env: Mapping[str, str] | None = None) -> subprocess.Popen[bytes]:
    """Starts a program with three pipes, in a session of its own so that `kill` reaches its children."""
    pipe = subprocess.PIPE
    environment = {**os.environ, **(env or {})}
    try:
        return subprocess.Popen(
            argv, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
        )
    except OSError as error:
        raise Failed(f"{os.path.basename(argv[0])}: {error.strerror}") from None


def kill(process: subprocess.Popen[bytes]) -> None:
    """Ends a program and what it has started, such as the rest of a pipeline."""
    with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS refuses if only zombies are left
        os.killpg(process.pid, signal.SIGKILL)


def outcome(argv: Sequence[str], status: int, output: bytes, stderr: bytes) -> str:
    """What a program has printed, if it succeeded."""
    if status:
        raise Failed(f"{os.path.basename(argv[0])}: {reason(status, stderr)}")
    return output.decode(errors="replace")


def reason(status: int, stderr: bytes) -> str:
    """Why a program failed: the last line of its stderr, or else its exit status."""
    return stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit status {status}"
