"""`--watch`: its share of a core, its delay and its memory."""

import random
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.bench import Bench

_QUIET_SECONDS = 30
_CHANGES = 150


def measure(command: Path) -> Iterator[tuple[str, str]]:
    with Bench(command) as bench:
        clients = bench.sessions(10, megabytes=5)
        bench.settle()
        watch = bench.enter_context(
            subprocess.Popen([command, "--watch"], env=bench.env, stdout=subprocess.PIPE)
        )
        assert watch.stdout
        watch.stdout.readline()

        def seconds_on_a_core() -> float:
            return int(Path(f"/proc/{watch.pid}/schedstat").read_text().split()[0]) / 1e9

        before = seconds_on_a_core()
        time.sleep(_QUIET_SECONDS)
        yield "--watch, 10 quiet sessions", f"{(seconds_on_a_core() - before) / _QUIET_SECONDS:.2%} of a core"

        delays, megabytes = [], []
        for change in range(_CHANGES):
            time.sleep(random.uniform(0, 0.25))
            began = time.perf_counter()
            clients[1].set_status("busy" if change % 2 else "shell")
            watch.stdout.readline()
            delays.append(time.perf_counter() - began)
            megabytes.append(psutil.Process(watch.pid).memory_info().rss / 2**20)
        yield "--watch, longest delay", f"{max(delays) * 1000:.0f} ms in {_CHANGES} changes"
        yield "--watch, memory", " ".join(f"{size:.1f}" for size in megabytes[24::25]) + " MB, by 25 changes"
