"""Configures remotes in a sandbox, and looks after the fetchers that they start."""

import contextlib
import json

import psutil

from tests.support.sandbox import wait_for

BLOCKED = {"id": "1", "agent": "deploy", "pid": 7, "state": "blocked", "since": 1_700_000_000_000}
NOW = BLOCKED["since"] + 10_000


def output(*sessions, **fields):
    return json.dumps({"schema": 1, "sessions": sessions, **fields}).encode()


def configure(sandbox, **commands):
    """One `[[remote]]` for each host, with a command or None for ssh. Its fetcher ends with the sandbox."""
    tables = (
        f'[[remote]]\nhost = "{host}"\ncommand = {json.dumps([str(word) for word in command or ()])}\n'
        for host, command in commands.items()
    )
    sandbox.configure("".join(tables))
    sandbox.callback(stop_fetchers, sandbox)


def files(sandbox, suffix):
    return list(sandbox.state_dir.glob(f"*/*box-*{suffix}"))


def runs(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def fetchers(sandbox):
    found = []
    for path in files(sandbox, ".json"):
        with contextlib.suppress(psutil.NoSuchProcess):
            found.append(psutil.Process(json.loads(path.read_text())["pid"]))
    return list(filter(runs, found))


def stop_fetchers(sandbox):
    sandbox.configure("")
    wait_for(lambda: not fetchers(sandbox))


def snapshot_when(sandbox, condition):
    """The first snapshot for which `condition(snapshot)` holds."""

    def fitting():
        snapshot = sandbox.snapshot()
        return condition(snapshot) and snapshot

    return wait_for(fitting, sandbox.snapshot)


def sessions(sandbox, count=1):
    """The sessions, once there are so many and none is on a host that does not answer."""

    def is_complete(snapshot):
        found = snapshot["sessions"]
        return len(found) == count and not any(each["host"] and each["may_be_blocked"] for each in found)

    return snapshot_when(sandbox, is_complete)["sessions"]


def with_problem(sandbox, words):
    return snapshot_when(sandbox, lambda snapshot: words in "\n".join(snapshot["problems"]))
