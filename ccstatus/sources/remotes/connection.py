"""Gets a remote's output: over one ssh connection that stays open, or from a command run each time."""

import contextlib
import re
import select
import subprocess
import time
from collections.abc import Callable
from typing import IO, NamedTuple, cast

from ccstatus.model import limits, text
from ccstatus.model.schema import Remote
from ccstatus.sources.remotes import host_file
from ccstatus.sources.remotes.parse import Problem
from ccstatus.system import programs

OUTPUT_BYTES = 2 * limits.MIB
_ANSWER_SECONDS = 10
_FIRST_ANSWER_SECONDS = 20  # logging in takes time too
_TICK_SECONDS = 0.5
_STDERR_BYTES = 1024

_ENVIRONMENT = {host_file.FETCHING: "1", "SSH_ASKPASS_REQUIRE": "never"}  # a ProxyJump ignores batch mode
_SSH_OPTIONS = (
    "BatchMode=yes",
    "ConnectTimeout=10",
    "ServerAliveInterval=15",
    "ControlPath=none",  # joining the person's own connection would keep them from logging out
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "ForwardX11=no",
    "Tunnel=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "RequestTTY=no",
)
# Answers once, then again for each line that we send, and ends with the connection. The login shell
# only sees it in single quotes, which fish and csh respect while it has no backslash, `!` or line break.
_SCRIPT = (
    f'export PATH="$PATH:{host_file.MORE_PATH}" {host_file.FETCHING}=1; '
    'for folder in "$HOME"/Library/Python/*/bin; do PATH="$PATH:$folder"; done; '  # pip's, on a Mac
    "while :; do ccstatus --format json </dev/null || exit; "
    'echo "ccstatus-clock $(date +%s)"; read -r again || exit 0; done'
)
_CLOCK_LINE = re.compile(rb"ccstatus-clock (\d{1,12})\n\Z")
_CLOCK_LINE_BYTES = 32
_SSH_FAILED = 255
_CANNOT_RUN = (126, 127)
_LOGIN_REFUSED = re.compile(b"Permission denied|Host key verification failed|authentication failures")


class NoAnswer(Exception):
    """A request failed. `is_fault` if a person must mend it, unlike a host that is asleep."""

    def __init__(self, reason: str, quote: str = "", *, is_fault: bool) -> None:
        super().__init__(reason + quote)
        self.problem = Problem(reason, "fault" if is_fault else "note", quote)


class Answer(NamedTuple):
    output: bytes
    clock: int | None  # the remote's, in epoch seconds


class Connection:
    """Asks one host. `tick` is called during a wait, and may raise to end the wait."""

    def __init__(self, remote: Remote, tick: Callable[[], None]) -> None:
        options = [word for option in _SSH_OPTIONS for word in ("-o", option)]
        self._is_ssh = not remote["command"]
        self._argv = remote["command"] or ["ssh", *options, remote["host"], f"exec sh -c '{_SCRIPT}'"]
        self._tick = tick
        self._process: subprocess.Popen[bytes] | None = None
        self._stderr = b""

    def ask(self) -> Answer:
        """Gets one answer. Raises NoAnswer."""
        seconds = _ANSWER_SECONDS if self._process else _FIRST_ANSWER_SECONDS
        if self._process:
            with contextlib.suppress(BrokenPipeError):  # then its exit status will say why
                cast("IO[bytes]", self._process.stdin).write(b"\n")
        else:
            self._process = self._start()
        try:
            return self._read(self._process, seconds)
        except Exception:
            self.close()
            raise

    def close(self) -> None:
        """Ends the program and what it has started, such as a ProxyCommand."""
        if self._process:
            with self._process:
                programs.kill(self._process)
        self._process = None
        self._stderr = b""

    def _start(self) -> subprocess.Popen[bytes]:
        try:
            process = programs.start(self._argv, env=_ENVIRONMENT)
        except programs.Failed as error:
            raise NoAnswer(str(error), is_fault=True) from None
        if not self._is_ssh:
            cast("IO[bytes]", process.stdin).close()
        return process

    def _read(self, process: subprocess.Popen[bytes], seconds: int) -> Answer:
        """Reads up to the line with the clock, or else to the program's end."""
        deadline = time.monotonic() + seconds
        output = bytearray()
        received = 0
        pipes = [pipe for pipe in (process.stdout, process.stderr) if pipe]
        while time.monotonic() < deadline:
            has_ended = process.poll() is not None  # asked first, so that nothing is written unread
            pause = _TICK_SECONDS if pipes else 0.01  # with both pipes closed, its end is near
            ready, _, _ = select.select(pipes, [], [], 0 if has_ended else pause)
            if has_ended and not ready:
                if process.returncode:
                    raise self._failure(process.returncode)
                self.close()
                return Answer(bytes(output), None)
            for pipe in ready:
                chunk = pipe.read(1 << 16)
                received += len(chunk)
                if not chunk:
                    pipes.remove(pipe)
                elif pipe is process.stdout:
                    output += chunk
                else:
                    self._stderr = (self._stderr + chunk)[-_STDERR_BYTES:]
            if received > OUTPUT_BYTES:
                raise NoAnswer(f"printed more than {OUTPUT_BYTES // limits.MIB} MiB", is_fault=True)
            if self._is_ssh and (line := _CLOCK_LINE.search(output[-_CLOCK_LINE_BYTES:])):
                self._stderr = b""
                return Answer(bytes(output[: -len(line[0])]), int(line[1]))
            if not ready:
                self._tick()
        raise NoAnswer(f"no answer within {seconds} s", is_fault=False)

    def _failure(self, status: int) -> NoAnswer:
        said = text.label(programs.reason(status, self._stderr))
        if not self._is_ssh:
            return NoAnswer("", said, is_fault=status in _CANNOT_RUN)
        if status in _CANNOT_RUN:
            return NoAnswer("install ccstatus there, on PATH or in ~/.local/bin", f" ({said})", is_fault=True)
        is_cut_off = status == _SSH_FAILED or status < 0
        return NoAnswer("", said, is_fault=not is_cut_off or bool(_LOGIN_REFUSED.search(self._stderr)))
