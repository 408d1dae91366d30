"""Stand-ins for programs that cannot run in tests."""

import os
import shlex


def stand_in(folder, name, script=""):
    """Writes a shell script that logs its calls. Returns a function that gives the arguments of each."""
    log = folder / f"{name}.log"
    log.write_text("")
    (folder / name).write_text(
        f"#!/bin/sh\nprintf '%s\\0' \"$@\" '\x1e' >>{shlex.quote(str(log))}\n{script}\n"
    )
    (folder / name).chmod(0o755)
    return lambda: [call.split("\0")[:-1] for call in log.read_text().split("\x1e\0")[:-1]]


def fake_program(sandbox, name, script=""):
    """A `stand_in` that is first on PATH."""
    folder = sandbox.root / "fakes"
    folder.mkdir(exist_ok=True)
    os.environ["PATH"] = sandbox.env["PATH"] = f"{folder}:{sandbox.env['PATH']}"
    return stand_in(folder, name, script)
