"""A look for leftovers among many processes, and a quiet refresh once they are found."""

import os
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench
from ccstatus.collect.leftovers import search
from ccstatus.store.leftovers import Origin
from ccstatus.system import process
from tests.support.confined import own_processes
from tests.support.fake_client import Client

_PROCESSES = 1000
_TREES = 100  # all detached and younger than the clients, so that each root has its environment read
_LEFTOVERS = 10
_LOOKS = 9


def _detach(bench: Bench, script: str, variables: dict[str, str]) -> None:
    shell = subprocess.Popen(["sh", "-c", script], env=bench.env | variables, start_new_session=True)
    shell.wait()
    bench.callback(os.killpg, shell.pid, signal.SIGKILL)


def _origin(client: Client) -> Origin:
    return Origin(
        key="",
        id=client.session_id,
        agent="claude",
        name="",
        short_name="",
        cwd="",
        pid=client.pid,
        start=process.start_time(client.pid),
        start_order=process.start_order(client.pid),
    )


def measure(command: Path) -> Iterator[tuple[str, str]]:
    own_processes.begin()
    with Bench(command) as bench:
        clients = bench.sessions(10, megabytes=1)
        bench.settle()
        before = bench.against_python(command, "--format", "tmux")
        _detach(bench, "sleep 900 & " * _LEFTOVERS, {"CLAUDE_PID": str(clients[1].pid)})
        clients[1].set_status("shell")
        bench.settle()
        bench.settle()
        if len(bench.snapshot()["leftovers"]) != _LEFTOVERS:
            raise SystemExit("the leftovers were not found")
        after = bench.against_python(command, "--format", "tmux")
        yield f"{_LEFTOVERS} leftovers", f"quiet {after:.2f}, and {before:.2f} without them"

        for _ in range(_TREES):
            _detach(bench, f"sh -c '{'sleep 900 & ' * (_PROCESSES // _TREES - 1)} wait' &", {})
        bench.settle()
        origins = [_origin(client) for client in clients]
        looks, starts, cpu = [], [], time.process_time()
        for _ in range(_LOOKS):
            began = time.perf_counter()
            search.orphans(origins, set())
            looks.append(time.perf_counter() - began)
            starts.append(bench.timed(bench.python, "-c", "pass")[0])
        cpu_ms = (time.process_time() - cpu) * 1000 / _LOOKS
        look = statistics.median(looks)
        yield (
            f"a look among {_PROCESSES:,} processes",
            f"{look / statistics.median(starts):.2f} ({look * 1000:.0f} ms, {cpu_ms:.0f} ms of CPU)",
        )
