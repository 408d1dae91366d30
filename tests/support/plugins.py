"""The shipped plugins, installed as `ccstatus setup` says and run under Node with made-up events."""

import json
import re
import subprocess
import time
from pathlib import Path
from urllib.parse import unquote

from tests.support.sandbox import CCSTATUS, require, wait_for

HOST = Path(__file__).with_name("plugin_host.mjs")
CWD = "/home/dev/shop"


def now():
    return time.time_ns() // 1_000_000


def shown(sandbox, *expected):
    """Waits until the sessions, in order of id, have the expected fields. Returns them."""

    def matching():
        snapshot = sandbox.snapshot()
        assert snapshot["problems"] == []
        sessions = sorted(snapshot["sessions"], key=lambda session: session["id"])
        return _has(sessions, list(expected)) and [sessions]

    return wait_for(matching, lambda: f"expected {expected} in {sandbox.snapshot()['sessions']}")[0]


def _has(found, expected):
    if isinstance(expected, dict):
        return found is not None and all(_has(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(_has, found, expected))
    return found == expected


class _Host:
    def __init__(self, sandbox, name, plugin, env):
        sandbox.snapshot()  # a turn that ends before ccstatus first runs counts as seen
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.process = sandbox.start(require("node"), HOST, name, plugin, env=env, text=True, **pipes)
        self.pid = self.process.pid

    def step(self, *step):
        """Fails if the plugin has thrown or printed anything."""
        print(json.dumps(step), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer == "ok\n", answer + self.process.communicate()[0]


def _install_in_opencode(sandbox):
    sandbox.output("sh", "-e", stdin=sandbox.output(CCSTATUS, "setup", "opencode"))
    return Path(sandbox.env["XDG_CONFIG_HOME"], "opencode/plugins")


class Opencode1(_Host):
    def __init__(self, sandbox, env=None):
        super().__init__(sandbox, "opencode1", _install_in_opencode(sandbox) / "ccstatus.js", env)

    def emit(self, type, id="a", /, **properties):
        self.step("emit", {"type": type, "properties": {"sessionID": id, **properties}})

    def status(self, type, id="a"):
        self.emit("session.status", id, status={"type": type})

    def begin(self, id="a", **info):
        self.emit("session.updated", id, info={"id": id, "directory": CWD, **info})
        self.status("busy", id)


class Opencode2(_Host):
    """One client. `store` is what it knows of the server's sessions."""

    def __init__(self, sandbox, env=None):
        super().__init__(sandbox, "opencode2", _install_in_opencode(sandbox) / "ccstatus/tui.js", env)
        self.store = {"sessions": {}, "running": [], "tabs": []}

    def change(self, **store):
        self.store |= store
        self.step("change", self.store)

    def emit(self, type, data, **store):
        """Returns the event's time."""
        self.store |= store
        created = now()
        self.step("change", self.store, {"type": type, "created": created, "data": data})
        return created

    def know(self, id, **info):
        stored = {"id": id, "location": {"directory": CWD}, "time": {"created": now()}}
        self.store["sessions"][id] = stored | info
        if "parentID" not in info:
            self.store["tabs"].append(id)

    def begin(self, id="a", *, on_screen=True, **info):
        if id not in self.store["sessions"]:
            self.know(id, **info)
        if on_screen and "parentID" not in info:
            self.store["screen"] = id
        return self.emit("session.execution.started", {"sessionID": id}, running=[*self.store["running"], id])

    def end(self, how="succeeded", id="a", **data):
        running = [other for other in self.store["running"] if other != id]
        return self.emit(f"session.execution.{how}", {"sessionID": id, **data}, running=running)


class Dsh(_Host):
    def __init__(self, sandbox, env=None):
        url = re.search(r"name: file://(\S+)", sandbox.output(CCSTATUS, "setup", "dsh"))[1]
        super().__init__(sandbox, "dsh", unquote(url), env)
        self.sessions = {}

    def record(self, type, data, id="a"):
        self.step("emit", "session/event", self.sessions[id], {"type": type, "data": data})

    def begin(self, id="a", log=(), **header):
        self.sessions[id] = {"id": id, "header": {"cwd": CWD, **header}, "events": log}
        self.step("emit", "agent/status", {"agent": self._agent(id), "status": "running"})

    def end(self, kind="completed", id="a", **reason):
        self.record("turn/end", {"reason": {"kind": kind, **reason}}, id)
        self.step("emit", "agent/status", {"agent": self._agent(id), "status": "idle"})

    def jobs(self, *jobs):
        self.step("jobs", self._agent("a"), jobs)

    def _agent(self, id):
        return {"id": id, "session": self.sessions[id]}
