"""Runs `ccstatus doctor`, and holds it to what it promises every time."""

import re

from tests.support.programs import stand_in


def doctor(sandbox, *, faults=None, env=None):
    """Its output with single spaces, as one line. `faults` is how many there must be; None is any."""
    desktop = sandbox.root / "desktop"  # so that a notification could show
    desktop.mkdir(exist_ok=True)
    stand_in(desktop, "notify-send")
    env = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={sandbox.root}/bus", **(env or {})}
    env["PATH"] = f"{desktop}:{env.get('PATH', sandbox.env['PATH'])}"
    done = sandbox.run("doctor", env=env)
    findings = re.findall(r"^  (\w+) +(.*(?:\n {9}.*)*)", done.stdout, re.MULTILINE)
    found = sum(level == "FAULT" for level, _ in findings)
    assert (done.returncode, done.stderr) == (min(found, 1), ""), done.stdout
    assert faults in (None, found), done.stdout
    assert all(level == "ok" or "-> " in words for level, words in findings), done.stdout
    assert str(sandbox.home) not in done.stdout
    return " ".join(done.stdout.split())
