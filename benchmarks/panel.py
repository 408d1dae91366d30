"""The panel: the time to its first frame, its share of a core, and the frames that it shows a second."""

import contextlib
import os
import pty
import re
import select
import shutil
import statistics
import subprocess
import termios
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.bench import Bench
from tests.support.fake_client import Client

_PAIRS = 15
_QUIET_SECONDS = 20
_MOVING_SECONDS = 5
_TIMEOUT_SECONDS = 30
_SIZE = (40, 120)
_SCREEN = "seq -f 'line %g of a conversation' 100; echo 'Do you want to proceed?'; exec cat"


def measure(command: Path) -> Iterator[tuple[str, str]]:
    with Bench(command) as bench:
        has_textual = subprocess.run([bench.python, "-c", "import textual"], stderr=subprocess.DEVNULL)
        if has_textual.returncode or not shutil.which("tmux", path=bench.env["PATH"]):
            yield "panel", "not measured: it needs tmux and the panel extra"
            return
        bench.sessions(9, megabytes=1, age=120)  # younger ones count their seconds on the screen
        server, pane_tty = _block_in_pane(bench)
        bench.settle()

        to_list, to_screen = [], []
        for _ in range(_PAIRS):
            baseline = bench.timed(bench.python, "-c", "import textual.app")[0]
            began = time.perf_counter()
            with _panel(bench) as (_, terminal):
                printed = _read_until(terminal, b"project0")
                to_list.append((time.perf_counter() - began) / baseline)
                _read_until(terminal, b"to proceed?", printed)
                to_screen.append((time.perf_counter() - began) / baseline)
        yield "panel, first frame", f"{statistics.median(to_list):.2f} times `import textual.app`"
        yield "panel, with the pane's screen", f"{statistics.median(to_screen):.2f} times"

        with _panel(bench) as (panel, terminal):
            _read_until(terminal, b"to proceed?")
            _read_for(terminal, 1)
            before = _cpu_seconds(panel, server)
            _read_for(terminal, _QUIET_SECONDS)
            share = (_cpu_seconds(panel, server) - before) / _QUIET_SECONDS
            yield "panel, while nothing changes", f"{share:.1%} of a core, with tmux's part"
            yield (
                "panel, a pane that keeps changing",
                f"{_frame_rate(terminal, pane_tty):.1f} frames a second",
            )


def _block_in_pane(bench: Bench) -> tuple[psutil.Process, str]:
    """Adds the session that has waited longest, in a new tmux server. Returns that, and the pane's tty."""
    tmux = ("tmux", "-S", str(bench.home / "tmux"), "-f", os.devnull)
    size = ("-y", str(_SIZE[0] - 1), "-x", str(_SIZE[1]))
    created = bench.timed(*tmux, "new-session", "-dP", *size, "-F", "#{pid} #{pane_pid} #{pane_tty}", _SCREEN)
    bench.callback(bench.timed, *tmux, "kill-server")
    server_pid, pane_pid, pane_tty = created[1].decode().split()
    Client(bench.root, pid=int(pane_pid)).ask("Bash", {"command": "deploy"}, age=600)
    return psutil.Process(int(server_pid)), pane_tty


@contextlib.contextmanager
def _panel(bench: Bench) -> Iterator[tuple[psutil.Process, int]]:
    """A running panel, and the descriptor from which to read its terminal."""
    terminal, inner = pty.openpty()
    termios.tcsetwinsize(terminal, _SIZE)
    env = bench.env | {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
    with subprocess.Popen(
        [bench.command, "panel"], env=env, stdin=inner, stdout=inner, stderr=inner
    ) as panel:
        try:
            yield psutil.Process(panel.pid), terminal
        finally:
            panel.kill()
            os.close(inner)
            os.close(terminal)


def _read_until(terminal: int, wanted: bytes, printed: bytes = b"") -> bytes:
    while wanted not in printed:
        if not select.select([terminal], [], [], _TIMEOUT_SECONDS)[0]:
            raise SystemExit(f"the panel does not show {wanted!r}")
        printed += os.read(terminal, 1 << 16)
    return printed


def _read_for(terminal: int, seconds: float) -> bytes:
    printed = b""
    end = time.monotonic() + seconds
    while select.select([terminal], [], [], max(0, end - time.monotonic()))[0]:
        printed += os.read(terminal, 1 << 16)
    return printed


def _frame_rate(terminal: int, pane_tty: str) -> float:
    """Counts up in the pane fifty times a second. Returns how many of the numbers the panel shows in one."""
    printed = b""
    began = time.monotonic()
    with open(os.open(pane_tty, os.O_WRONLY | os.O_NOCTTY), "wb", buffering=0) as pane:
        for number in range(_MOVING_SECONDS * 50):
            pane.write(b"\rcount=%d." % number)
            printed += _read_for(terminal, 0.02)
    return len(set(re.findall(rb"count=\d+\.", printed))) / (time.monotonic() - began)


def _cpu_seconds(*processes: psutil.Process) -> float:
    """Their time on a core, with that of the programs that they have run."""
    return sum(sum(process.cpu_times()[:4]) for process in processes)
