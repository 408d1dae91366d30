"""Refreshes with `--notify`, and ways to see what their detached children have done."""

import json
import os
import time
from unittest import mock

from ccstatus import alerts, collect, probes
from ccstatus.system import detach
from tests.support.sandbox import wait_for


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
        notify = {"delay": 0, "command": ["sh", "-c", 'cat >> "$0"', str(self.log)]} | notify
        lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in notify.items())
        self.sandbox.configure(f"{more}\n[notify]\n{lines}")

    def refresh(self, env=None):
        return self.sandbox.line("--notify", env=env)

    def settle(self, env=None):
        """One refresh, and the end of every child."""
        self.refresh(env)
        self.wait_for_children()

    def wait_for_children(self):
        wait_for(lambda: not self.leases(), lambda: str(self.leases()))
        crash = self.sandbox.state_dir / "last-error.txt"
        assert not crash.exists(), crash.read_text()

    def leases(self):
        return list(self.sandbox.state_dir.glob("*/*.lease"))

    def claims(self):
        return sorted(self.sandbox.state_dir.glob("announced/*"))

    def events(self):
        return [json.loads(line) for line in self.log.read_text("utf-8").split("\n")[:-1]]

    def messages(self):
        return [event["message"] for event in self.events()]

    def failures(self):
        return alerts.failures(str(self.sandbox.state_dir))

    def decide(self, *, later=0, env=None):
        """How many children a refresh would start `later` seconds from now, and when it would look again."""
        with mock.patch.dict(os.environ, env or {}), mock.patch.object(detach, "start") as start:
            result, now = collect.result(), probes.now_ms() + later * 1000
            wake = alerts.dispatch(result, now)
        return start.call_count, wake

    def program(self, name, script):
        """Puts a shell script first on PATH. Returns the environment that finds it."""
        path = self.sandbox.root / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return {"PATH": f"{path.parent}:{self.sandbox.env['PATH']}"}


def blocked(sandbox, command="deploy staging", cwd="/home/dev/shop", **options):
    client = sandbox.client("busy", cwd, **options)
    client.ask("Bash", {"command": command})
    return client
