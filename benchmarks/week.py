"""The memory of `--watch --notify` over a simulated week."""

import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import psutil

from benchmarks.bench import Bench, work
from tests.support.fake_client import Client

_DAYS = 7
_TURNS_A_DAY = 200
_TURNS_A_SESSION = 10
_SESSIONS = 10
_PICTURE_BYTES = 5_000_000

# The command, with a clock that runs ahead by the size of a file, in seconds, and no limit on its rate.
_WATCHER = """
import os, time
from ccstatus import __main__, probes
from ccstatus.watch import changes
probes.now_ms = lambda: int((time.time() + os.path.getsize("clock")) * 1000)
changes._INTERVAL_SECONDS = 0
__main__.main()
"""


def measure(command: Path) -> Iterator[tuple[str, str]]:
    with Bench(command) as bench:
        bench.settings.write_text('[notify]\ndelay = 0\nfinished = true\ncommand = ["true"]\n')
        clock = bench.enter_context((bench.home / "clock").open("wb"))
        real_time = time.time
        ahead = 0

        def simulated_time() -> float:
            return real_time() + ahead

        bench.enter_context(mock.patch.object(time, "time", simulated_time))
        watcher = bench.start(
            *(bench.python, "-c", _WATCHER, "--watch", "--notify", "--format", "waybar"),
            stdout=subprocess.PIPE,
        )

        def wait_until_blocked(expected: bool) -> None:
            assert watcher.stdout
            while ("blocked" in json.loads(watcher.stdout.readline())["class"]) != expected:
                pass

        clients: list[Client] = []
        megabytes = []
        for turn in range(_DAYS * _TURNS_A_DAY):
            ahead += 24 * 3600 // _TURNS_A_DAY
            clock.truncate(ahead)
            if turn % _TURNS_A_SESSION == 0:
                clients.append(bench.enter_context(Client(bench.root, "idle", f"/home/dev/project{turn}")))
                if len(clients) > _SESSIONS:
                    _exit(clients.pop(0))
            client = clients[turn % len(clients)]
            log = client.transcript
            log.prompt("x" * _PICTURE_BYTES if turn % _TURNS_A_DAY == _TURNS_A_DAY // 2 else "Go on")
            client.set_status("busy")
            work(log, turn)
            tasks = log.shell(), log.subagent()
            call = client.ask("Bash", {"command": f"deploy {turn}"})
            wait_until_blocked(True)
            log.result(call, {"stdout": ""})
            for task in tasks:
                log.finish(task, "failed" if turn % 20 == 0 else "completed")
            log.reply()
            client.set_status("idle")
            wait_until_blocked(False)
            if (turn + 1) % _TURNS_A_DAY == 0:
                megabytes.append(psutil.Process(watcher.pid).memory_info().rss / 1e6)
        yield "--watch, memory by day", " ".join(f"{size:.1f}" for size in megabytes) + " MB"


def _exit(client: Client) -> None:
    client.entry_path.unlink()
    client.kill()
