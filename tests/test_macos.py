"""What must hold on a Mac, tried on a simulated one."""

import sys

import pytest

from tests.support.sandbox import CCSTATUS


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("from ccstatus import probes; probes.read_start('/proc/self/stat', 9)", "/proc/self/stat was read"),
        ("import pathlib; pathlib.Path('/proc/1/stat').read_text()", "/proc/1/stat was read"),
        ("import os; os.readlink('/proc/self/ns/pid')", "/proc/self/ns/pid was read"),
        ("import os, threading; threading.Timer(0.5, int).start(); os.fork() or os._exit(0)", "forked"),
    ],
)
def test_the_simulation_reports_what_only_linux_allows(sandbox, mac, code, fault):
    sandbox.execute(sys.executable, "-c", code)
    assert fault in mac.take_faults()


def test_a_refresh_follows_a_session_to_its_end(sandbox, mac):
    shop = sandbox.client("busy")
    assert sandbox.line() == "1 working"
    shop.ask("Bash", {"command": "deploy"})
    assert sandbox.line().startswith("⚠ shop: approve Bash: deploy")
    assert list(sandbox.state_dir.glob("cache-*"))
    shop.kill()
    assert sandbox.line() == ""


def test_a_snooze_and_the_cache_outlast_a_change_of_host_name(sandbox, mac):
    ask = (sys.executable, "-c", "import socket; print(socket.gethostname())")
    assert sandbox.output(*ask) != sandbox.output(*ask)
    sandbox.client("waiting")
    sandbox.output(CCSTATUS, "snooze")
    assert sandbox.line() == "1 snoozed"
    files = set(sandbox.state_dir.rglob("*"))
    assert sandbox.line() == "1 snoozed"
    assert set(sandbox.state_dir.rglob("*")) == files
