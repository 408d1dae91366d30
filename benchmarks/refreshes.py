"""One refresh, against the bare interpreter."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, work
from tests.support.fake_client import Client


def _row(bench: Bench, name: str, clients: list[Client], *arguments: str) -> tuple[str, str]:
    log = clients[1].transcript
    started = [log.shell()]

    def grow(pair: int) -> None:
        for client in clients[1:6]:
            work(client.transcript, pair)

    def event(start_task: Callable[[], str], pair: int) -> None:
        log.finish(started.pop())
        started.append(start_task())
        clients[2].set_status("shell" if pair % 2 else "busy")

    bench.settle()
    changes: list[Callable[[int], object]] = [
        int,
        grow,
        partial(event, log.shell),
        partial(event, log.subagent),
    ]
    ratios = [bench.against_python(bench.command, *arguments, before=change) for change in changes]
    return name, "quiet {:.2f}, growing {:.2f}, shell {:.2f}, subagent {:.2f}".format(*ratios)


def by_bar(command: Path) -> Iterator[tuple[str, str]]:
    with Bench(command) as bench:
        clients = bench.sessions(10, megabytes=5)
        for bar in ("tmux", "waybar", "polybar"):
            yield _row(bench, f"10 sessions, {bar}", clients, "--format", bar)
        yield _row(bench, "10 sessions, tmux, --notify", clients, "--format", "tmux", "--notify")
    with Bench(command) as bench:
        yield _row(bench, "100 sessions", bench.sessions(100, megabytes=1), "--format", "tmux")


def by_history(command: Path) -> Iterator[tuple[str, str]]:
    with Bench(command) as bench:
        yield _row(bench, "ten times the history", bench.sessions(10, megabytes=50), "--format", "tmux")
    with Bench(command) as bench:
        clients = bench.sessions(10, megabytes=5)
        for number in range(5000):
            (folder := bench.root / f"projects/-home-dev-old{number}").mkdir()
            (folder / "session.jsonl").touch()
        yield _row(bench, "5,000 old project folders", clients, "--format", "tmux")
    with Bench(command) as bench:
        clients = bench.sessions(10, megabytes=5)
        log = clients[1].transcript
        for _ in range(500):
            log.agent(agent := log.subagent()).reply()
            log.finish(agent)
        yield _row(bench, "500 finished subagents", clients, "--format", "tmux")
    with Bench(command) as bench:
        clients = bench.sessions(10, megabytes=5)
        log = clients[1].transcript
        for number in range(100):
            work(log.agent(log.subagent()), number)
        yield _row(bench, "100 running subagents", clients, "--format", "tmux")
