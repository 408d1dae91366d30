"""Sessions to jump to, and stand-ins for programs that cannot run in tests."""

import os
import shlex


def blocked_in(pane, age=0):
    """A session whose process is the pane's."""
    client = pane.server.sandbox.client("busy", pid=pane.pid)
    client.ask("Bash", {"command": "deploy"}, age=age)
    return client


def fake_program(sandbox, name, script=""):
    """Puts a shell script first on PATH. Returns a function that gives the arguments of each call."""
    folder = sandbox.root / "fakes"
    folder.mkdir(exist_ok=True)
    log = folder / f"{name}.log"
    log.write_text("")
    (folder / name).write_text(
        f"#!/bin/sh\n(printf '%s\\t' \"$@\"; echo) >>{shlex.quote(str(log))}\n{script}\n"
    )
    (folder / name).chmod(0o755)
    os.environ["PATH"] = sandbox.env["PATH"] = f"{folder}:{sandbox.env['PATH']}"
    return lambda: [line.split("\t")[:-1] for line in log.read_text().splitlines()]
