"""Runs other programs: from a list of arguments, never through a shell, and never for long.

`run` serves refreshes, so it does without `subprocess`, whose import costs more than starting Python.
"""

import os
import select
import time
from collections.abc import Mapping, Sequence
from subprocess import Popen

PACKAGE_FOLDERS = ["/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin"]  # not on launchd's or ssh's PATH
_SIGKILL, _SIGPIPE = 9, 13  # `signal` is slow to import too
_EXIT_CHECK_MS = 20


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
    cwd: str = "",
) -> str:
    """Runs a program, and returns what it prints. `env` adds to our own environment."""
    deadline = time.monotonic() + timeout
    in_folder = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', cwd] if cwd else []  # posix_spawn has no chdir
    pipes = _Pipes(stdin)
    try:
        pid = _spawn([*in_folder, *argv], pipes.child_ends, env)
    except BaseException:
        pipes.close()
        raise
    status = None
    try:
        pipes.close_child_ends()
        # The exit ends the wait, not the pipes' end: a background job may hold them.
        while (status := _exit_status(pid)) is None:
            if time.monotonic() > deadline:
                raise Failed(f"{os.path.basename(argv[0])} did not finish within {timeout:g} s")
            pipes.transfer(_EXIT_CHECK_MS)
        while pipes.transfer(0) and time.monotonic() < deadline:
            pass
    finally:
        pipes.close()
        if status is None:
            _kill_group(pid)
            _exit_status(pid, wait=True)
    return outcome(argv, status, bytes(pipes.output), bytes(pipes.errors))


def start(argv: Sequence[str], *, env: Mapping[str, str] | None = None) -> Popen[bytes]:
    """Starts a program with three pipes, in a session of its own so that `kill` reaches its children."""
    from subprocess import PIPE, Popen

    environment = {**os.environ, **(env or {})}
    try:
        return Popen(
            argv, bufsize=0, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment, start_new_session=True
        )
    except OSError as error:
        raise _cannot_start(argv, error) from None


def kill(process: Popen[bytes]) -> None:
    """Ends a program and what it has started, such as the rest of a pipeline."""
    _kill_group(process.pid)


def outcome(argv: Sequence[str], status: int, output: bytes, stderr: bytes) -> str:
    """What a program has printed, if it succeeded."""
    if status:
        raise Failed(f"{os.path.basename(argv[0])}: {reason(status, stderr)}")
    return output.decode(errors="replace")


def reason(status: int, stderr: bytes) -> str:
    """Why a program failed: the last line of its stderr, or else its exit status."""
    return stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit status {status}"


class _Pipes:
    """A program's three streams: feeds its input, and collects its output and errors."""

    def __init__(self, stdin: bytes) -> None:
        child_input, self._input = os.pipe()
        output, child_output = os.pipe()
        errors, child_errors = os.pipe()
        self.child_ends = [child_input, child_output, child_errors]
        self.output = bytearray()
        self.errors = bytearray()
        self._unsent = memoryview(stdin)
        self._buffers = {output: self.output, errors: self.errors}
        self._open = {self._input: select.POLLOUT, output: select.POLLIN, errors: select.POLLIN}

    def transfer(self, wait_ms: int) -> bool:
        """Moves the bytes that are ready within that time. False if no pipe was."""
        poller = select.poll()
        for descriptor, event in self._open.items():
            poller.register(descriptor, event)
        ready = poller.poll(wait_ms if self._open else min(wait_ms, 1))  # with all closed, the exit is near
        for descriptor, _ in ready:
            if not (self._send() if descriptor == self._input else self._receive(descriptor)):
                del self._open[descriptor]
                os.close(descriptor)
        return bool(ready)

    def close_child_ends(self) -> None:
        while self.child_ends:
            os.close(self.child_ends.pop())

    def close(self) -> None:
        self.close_child_ends()
        for descriptor in self._open:
            os.close(descriptor)

    def _send(self) -> bool:
        try:
            self._unsent = self._unsent[os.write(self._input, self._unsent[: select.PIPE_BUF]) :]
        except BrokenPipeError:
            return False  # a program need not read its input
        return bool(self._unsent)

    def _receive(self, descriptor: int) -> bool:
        chunk = os.read(descriptor, 64 << 10)
        self._buffers[descriptor] += chunk
        return bool(chunk)


def _spawn(argv: Sequence[str], streams: list[int], env: Mapping[str, str] | None) -> int:
    try:
        return os.posix_spawnp(
            argv[0],
            list(argv),
            {**os.environ, **(env or {})},
            file_actions=[(os.POSIX_SPAWN_DUP2, stream, number) for number, stream in enumerate(streams)],
            setpgroup=0,
            setsigdef=[_SIGPIPE],  # Python ignores it, and the program would inherit that
        )
    except OSError as error:
        raise _cannot_start(argv, error) from None


def _cannot_start(argv: Sequence[str], error: OSError) -> Failed:
    return Unreachable(f"{os.path.basename(argv[0])}: {error.strerror}")


def _exit_status(pid: int, wait: bool = False) -> int | None:
    """A child's exit status, or None while it runs."""
    try:
        ended, status = os.waitpid(pid, 0 if wait else os.WNOHANG)
    except ChildProcessError:
        return 0  # some bars run us with SIGCHLD ignored, and then no status is kept
    return os.waitstatus_to_exitcode(status) if ended else None


def _kill_group(pid: int) -> None:
    try:
        os.killpg(pid, _SIGKILL)
    except (ProcessLookupError, PermissionError):
        pass  # macOS refuses if only zombies are left
