"""Catching up on a transcript of 1 GB, against grep."""

import json
import os
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench

_WORDS_OF_TASKS = 'backgroundTaskId|"taskId"|async_launched|resumedAgentId|"task_id"|<task-notification>'


def measure(command: Path) -> Iterator[tuple[str, str]]:
    with Bench(command) as bench:
        (client,) = bench.sessions(1, megabytes=1000)
        os.sync()
        ratios, runs, kilobytes = [], [], []
        for _ in range(3):
            shutil.rmtree(bench.home / ".local", ignore_errors=True)
            grep, _ = bench.timed("grep", "-cE", _WORDS_OF_TASKS, client.transcript.path)
            total, catching_up = 0.0, True
            while catching_up:
                seconds, printed = bench.timed("time", "-f", "%M", "-o", "peak", command, "--format", "json")
                snapshot = json.loads(printed)
                if not snapshot["counts"]["blocked"]:
                    raise SystemExit("the alert waited for the backlog")
                total, catching_up = total + seconds, snapshot["catching_up"]
                runs.append(seconds)
                kilobytes.append(int((bench.home / "peak").read_text()))
            ratios.append(total / grep)
        yield "1 GB backlog, all runs", f"{statistics.median(ratios):.1f} times grep"
        yield (
            "1 GB backlog, one run",
            f"{statistics.median(runs):.2f} s, at most {max(kilobytes) / 1024:.0f} MB",
        )
