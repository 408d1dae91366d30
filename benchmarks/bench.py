"""A scratch home with made-up sessions, and a stopwatch for the `ccstatus` that is measured."""

import contextlib
import inspect
import json
import statistics
import subprocess
import tempfile
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests.support.fake_client import Client
from tests.support.transcript import Transcript

PAIRS = 30
_WARM_UP = 3
_FILE_CLOCK_SECONDS = 2.5
_SOURCE_CODE = inspect.getsource(textwrap)


def work(log: Transcript, round: int) -> None:
    """About 12 kB of foreground calls, a third of it in results, as in real transcripts."""
    code = _SOURCE_CODE[round * 131 % 10_000 :]
    log.say(code[:1200])
    log.tool("Bash", {"command": "pytest -q"}, {"stdout": code[:500]}, text=code[:500])
    log.tool("Read", {"file_path": "cart.py"}, {"file": {"content": code[:2800]}}, text=code[:2800])


class Bench(contextlib.ExitStack):
    def __init__(self, command: Path) -> None:
        super().__init__()
        self.command = command
        self.python = command.with_name("python")
        self.home = Path(
            self.enter_context(
                tempfile.TemporaryDirectory(prefix="ccstatus-bench-", ignore_cleanup_errors=True)
            )
        )
        self.root = self.home / ".claude"
        self.env = {"HOME": str(self.home), "TMPDIR": str(self.home), "PATH": "/usr/bin:/bin"}
        self.settings = self.home / ".config/ccstatus/config.toml"
        self.settings.parent.mkdir(parents=True)
        self.settings.write_text("show_idle = true\n")

    def sessions(
        self, count: int, megabytes: float, options: Callable[[], dict[str, Any]] = dict, age: float = 0
    ) -> list[Client]:
        """The first is blocked, the others work, and each has that much history and a running shell.

        `options` gives further arguments for each `Client`. All of it happened `age` seconds ago.
        """
        clients = []
        for number in range(count):
            client = self.enter_context(Client(self.root, "busy", f"/home/dev/project{number}", **options()))
            client.set_status("busy", age=age)
            client.transcript.age = age
            for round in range(80):
                work(client.transcript, round)
            block = client.transcript.path.read_bytes()
            while client.transcript.path.stat().st_size < megabytes * 1e6:
                agent = client.transcript.subagent()
                client.transcript.raw(block)
                client.transcript.finish(agent)
            client.transcript.shell()
            clients.append(client)
        clients[0].ask("Bash", {"command": "deploy staging"}, age=age)
        return clients

    def settle(self) -> None:
        """Lets ccstatus catch up, and the files grow older than any doubt about their times."""
        time.sleep(_FILE_CLOCK_SECONDS)
        while self.snapshot()["catching_up"]:
            pass

    def snapshot(self) -> Any:
        return json.loads(self.timed(self.command, "--format", "json")[1])

    def start(self, *argv: str | Path, **options: Any) -> subprocess.Popen[bytes]:
        """Starts a program that ends with the bench."""
        options = {"stdin": subprocess.DEVNULL, **options}
        process = self.enter_context(subprocess.Popen(argv, env=self.env, cwd=self.home, **options))
        self.callback(process.terminate)
        return process

    def timed(self, *argv: str | Path) -> tuple[float, bytes]:
        began = time.perf_counter()
        printed = subprocess.check_output(argv, env=self.env, cwd=self.home, stdin=subprocess.DEVNULL)
        return time.perf_counter() - began, printed

    def against_python(self, *argv: str | Path, before: Callable[[int], object] = int) -> float:
        """The median ratio to `python -c pass`, run in turns. `before` gets the number of each pair."""
        ratios = []
        for pair in range(_WARM_UP + PAIRS):
            before(pair)
            seconds, printed = self.timed(*argv)
            if b"project0" not in printed:
                raise SystemExit(f"the blocked session is missing from {printed!r}")
            ratios.append(seconds / self.timed(self.python, "-c", "pass")[0])
        return statistics.median(ratios[_WARM_UP:])
