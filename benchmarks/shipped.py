"""What a user pays: the share of a core, and the delay from a prompt to the bar, in a real tmux."""

import contextlib
import ctypes
import fcntl
import os
import random
import select
import shutil
import statistics
import struct
import termios
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks.bench import Bench, work

_WARM_UP_SECONDS = 4
_QUIET_SECONDS = 15
_BUSY_SECONDS = 20
_PROMPTS = 7
_ROWS, _COLUMNS = 30, 220
_SET_CHILD_SUBREAPER = 36
_LIBC = ctypes.CDLL(None)


def measure(command: Path) -> Iterator[tuple[str, str]]:
    if not shutil.which("tmux"):
        yield "in tmux", "skipped: no tmux on PATH"
        return
    _LIBC.prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # detached workers become our children, and so are counted
    for mode, flags in (("one-shot", ()), ("--watch", ("--watch",))):
        with Bench(command) as bench:
            desk = Desk(bench, *flags)
            desk.read_screen(_WARM_UP_SECONDS)
            quiet = _share_of_a_core(partial(desk.read_screen, _QUIET_SECONDS))
            busy = _share_of_a_core(desk.be_busy)
            delays = [desk.time_a_prompt() * 1000 for _ in range(_PROMPTS)]
        yield f"in tmux, {mode}", f"quiet {quiet:.2%} of a core, busy {busy:.2%}"
        yield f"in tmux, {mode}, delay", f"{statistics.median(delays):.0f} ms, at most {max(delays):.0f}"


class Desk:
    """A tmux server with the configuration that `setup` prints, ten sessions in its panes, and one client."""

    def __init__(self, bench: Bench, *flags: str) -> None:
        socket = bench.home / "tmux"
        config = bench.home / "tmux.conf"
        config.write_bytes(bench.timed(bench.command, "setup", "tmux", *flags)[1])
        bench.env |= {"PATH": os.environ["PATH"], "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        tmux = ("tmux", "-S", str(socket))
        server = bench.start(*tmux, "-f", os.devnull, "-D")
        while not socket.exists():
            time.sleep(0.01)
        bench.timed(*tmux, "new-session", "-d", "cat", "-")

        def in_a_pane() -> dict[str, Any]:
            place = (
                bench.timed(*tmux, "new-window", "-dP", "-F", "#S:#{window_id}.#D", "cat", "-")[1]
                .decode()
                .strip()
            )
            return {
                "tmux": place,
                "env": {"TMUX": f"{socket},{server.pid},0", "TMUX_PANE": place.split(".")[1]},
            }

        self._clients = bench.sessions(10, megabytes=1, options=in_a_pane)
        self._clients[0].set_status("busy")
        bench.timed(*tmux, "source-file", config)
        self._screen, terminal = os.openpty()
        bench.callback(os.close, self._screen)
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", _ROWS, _COLUMNS, 0, 0))
        bench.start(*tmux, "attach", stdin=terminal, stdout=terminal, start_new_session=True)
        os.close(terminal)

    def read_screen(self, seconds: float, until: bytes | None = None) -> bool:
        """Takes what tmux draws for that long. Stops early, with True, once it has drawn `until`."""
        deadline = time.monotonic() + seconds
        drawn = b""
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self._screen], [], [], left)[0]:
                drawn += os.read(self._screen, 1 << 16)
            if until and until in drawn:
                return True
        return False

    def be_busy(self) -> None:
        """Each second a session writes. A task starts every 5 s, a turn ends or starts every 10 s."""
        asker, turner, launcher, *writers = self._clients
        task = launcher.transcript.subagent()
        for second in range(_BUSY_SECONDS):
            work(writers[second % len(writers)].transcript, second)
            if second % 5 == 4:
                launcher.transcript.finish(task)
                task = launcher.transcript.subagent()
            match second % 20:
                case 2:
                    turner.transcript.reply()
                    turner.set_status("shell")
                case 6:
                    asker.ask("Bash", {"command": "deploy staging"})
                case 12:
                    turner.transcript.prompt()
                    turner.set_status("busy")
                case 13:
                    asker.set_status("busy")
            self.read_screen(1)

    def time_a_prompt(self) -> float:
        asker = self._clients[0]
        self.read_screen(random.uniform(1.5, 2.5))  # the last one leaves the bar
        began = time.perf_counter()
        asker.ask("Bash", {"command": "deploy staging"})
        if not self.read_screen(20, until=b"deploy staging"):
            raise SystemExit("the prompt did not reach the bar")
        delay = time.perf_counter() - began
        asker.set_status("busy")
        return delay


def _share_of_a_core(action: Callable[[], object]) -> float:
    began = time.monotonic()
    before = _cpu_seconds()
    action()
    return (_cpu_seconds() - before) / (time.monotonic() - began)


def _cpu_seconds() -> float:
    """The CPU time of all that this process has started, living or ended."""
    own = psutil.Process()
    total = sum(own.cpu_times()[2:4])
    for process in own.children(recursive=True):
        clock = ctypes.c_int()  # psutil counts in ticks of 10 ms, which a quiet watcher never reaches
        with contextlib.suppress(OSError, psutil.Error):
            if _LIBC.clock_getcpuclockid(process.pid, ctypes.byref(clock)) == 0:
                total += time.clock_gettime(clock.value) + sum(process.cpu_times()[2:4])
    return total
