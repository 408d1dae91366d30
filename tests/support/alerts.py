"""Refreshes with `--notify`, and ways to see what their workers have done."""

import json
import os
import time
from unittest import mock

from ccstatus import collect, probes
from ccstatus.alerts import channels, records
from ccstatus.system import files
from tests.support.sandbox import wait_for

_APPEND = 'dd obs=1048576 >> "$0"'  # in one write, since several commands run side by side


class Alerts:
    """Past its first run, with no delay, and with a command that logs each event."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.log = sandbox.root / "events.jsonl"
        self.log.touch()
        self.configure()
        self.refresh()
        time.sleep(0.002)  # times are whole milliseconds, and what follows must be later

    def configure(self, more="", **notify):
        notify = {"delay": 0, "command": ["sh", "-c", _APPEND, str(self.log)]} | notify
        lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in notify.items())
        self.sandbox.configure(f"{more}\n[notify]\n{lines}")

    def refresh(self, env=None):
        return self.sandbox.line("--notify", env=env)

    def settle(self, env=None):
        """One refresh, and the end of its worker."""
        self.refresh(env)
        self.wait_for_workers()

    def settle_until(self, condition, env=None):
        """Refreshes as a bar does, until something is true."""
        return wait_for(lambda: self.settle(env) or condition(), interval=0.2)

    def wait_for_workers(self):
        wait_for(lambda: not self.workers())
        crash = self.sandbox.state_dir / "last-error.txt"
        assert not crash.exists(), crash.read_text()

    def workers(self):
        """The lock files of those that run."""
        return list(filter(_is_locked, self.sandbox.state_dir.glob("workers/alerts-*.lock")))

    def sent(self):
        return sorted(self.sandbox.state_dir.glob("sent/*"))

    def events(self):
        return [json.loads(line) for line in self.log.read_text("utf-8").split("\n")[:-1]]

    def messages(self):
        return [event["message"] for event in self.events()]

    def failures(self):
        return records.failures()

    def decide(self, *, later=0, env=None):
        """How many jobs a refresh would find `later` seconds from now, and when it would look again."""
        with mock.patch.dict(os.environ, env or {}):
            jobs, due = channels.pending(collect.result(), probes.now_ms() + later * 1000)
        return len(jobs), due

    def program(self, name, script):
        """Puts a shell script first on PATH. Returns the environment that finds it."""
        path = self.sandbox.root / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return {"PATH": f"{path.parent}:{self.sandbox.env['PATH']}"}


def _is_locked(path):
    lock = files.try_lock(str(path))
    if lock is not None:
        os.close(lock)
    return lock is None


def blocked(sandbox, command="deploy staging", cwd="/home/dev/shop", **options):
    client = sandbox.client("busy", cwd, **options)
    client.ask("Bash", {"command": command})
    return client
