"""Runs other programs: from a list of arguments, never through a shell, and never for long.

Importing `subprocess` costs a third of a start of Python, so a refresh imports this only to run something.
"""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Mapping, Sequence
from subprocess import PIPE, Popen, TimeoutExpired

PACKAGE_FOLDERS = ["/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin"]  # not on launchd's or ssh's PATH
_EXIT_CHECK_SECONDS = 0.05


class Failed(Exception):
    """A program is missing, was too slow or exited with an error. The message says which."""


class Unreachable(Failed):
    """The program has not run at all."""


def run(
    argv: Sequence[str],
    *,
    stdin: bytes = b"",
    timeout: float = 5,
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
) -> str:
    """Runs a program, and returns what it prints. `env` adds to our own environment."""
    with start(argv, env=env, cwd=cwd) as process:
        try:
            _send_input(process, stdin)
            output, errors = _read_until_exit(process, time.monotonic() + timeout)
        except TimeoutExpired:
            raise Failed(f"{os.path.basename(argv[0])} did not finish within {timeout:g} s") from None
        finally:
            if process.poll() is None:
                kill(process)
    return outcome(argv, process.returncode, output, errors)


def start(
    argv: Sequence[str], *, env: Mapping[str, str] | None = None, cwd: str | None = None
) -> Popen[bytes]:
    """Starts a program with three pipes, in a session of its own so that `kill` reaches its children."""
    environment = {**os.environ, **(env or {})}
    try:
        return Popen(
            argv,
            bufsize=0,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            env=environment,
            cwd=cwd,
            start_new_session=True,
        )
    except OSError as error:
        raise Unreachable(f"{os.path.basename(argv[0])}: {error.strerror}") from None


def kill(process: Popen[bytes]) -> None:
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


def _send_input(process: Popen[bytes], content: bytes) -> None:
    """Writes from a thread, because `communicate` sends no more input once it has timed out."""
    if content and process.stdin:
        pipe, process.stdin = process.stdin, None

        def send() -> None:
            with contextlib.suppress(BrokenPipeError), pipe:  # a program need not read its input
                pipe.write(content)

        threading.Thread(target=send, daemon=True).start()


def _read_until_exit(process: Popen[bytes], deadline: float) -> tuple[bytes, bytes]:
    """Returns stdout and stderr, even if a background job still holds them. Raises TimeoutExpired."""
    while True:
        has_exited = process.poll() is not None
        try:
            return process.communicate(timeout=_EXIT_CHECK_SECONDS)
        except TimeoutExpired as so_far:
            if has_exited:
                return so_far.stdout or b"", so_far.stderr or b""
            if process.poll() is None and time.monotonic() > deadline:
                raise
