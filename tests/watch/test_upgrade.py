"""A watcher whose installation changes under it."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.sandbox import wait_for
from tests.support.watching import PROMPTLY, Installation, Watch

pytestmark = pytest.mark.slow

MARKER = "! ccstatus does not start"


@pytest.fixture
def installation(sandbox):
    sandbox.client("busy")
    return Installation(sandbox)


@pytest.mark.parametrize("as_module", [False, True])
def test_it_carries_on_as_the_new_version(sandbox, installation, as_module):
    command = (sys.executable, "-m", "ccstatus") if as_module else (installation.command,)
    watch = Watch(sandbox, "--notify", "--template", "it's {working} working", command=command)
    watch.wait_until_asleep()
    installation.install(working="busy")
    watch.wait_for("it's 1 busy")
    assert watch.popen.poll() is None


def test_it_follows_a_link_to_another_installation(sandbox, installation):
    link = sandbox.home / "ccstatus"
    link.symlink_to(installation.command)
    watch = Watch(sandbox, command=(link,))
    other = sandbox.home / "other"
    other.write_text("#!/bin/sh\ntrap '' PIPE; echo new; exit 0\n")
    other.chmod(0o755)
    sandbox.output("ln", "-sf", other, link)
    watch.wait_for("new")


def test_it_shows_a_marker_while_the_installation_is_gone(sandbox, installation):
    watches = {
        name: Watch(sandbox, "--format", name, command=(installation.command,))
        for name in ("plain", "waybar", "json")
    }
    installation.remove()
    watches["plain"].wait_for(MARKER)
    wait_for(lambda: json.loads(watches["waybar"].lines[-1])["text"] == MARKER)
    wait_for(lambda: json.loads(watches["json"].lines[-1])["degraded"])
    installation.install(working="busy")
    watches["plain"].wait_for("1 busy")


def test_it_does_not_start_half_an_installation(sandbox, installation):
    watch = Watch(sandbox, command=(installation.command,))
    module, aside = installation.package / "watch/changes.py", sandbox.tmp / "changes.py"
    module.rename(aside)
    os.utime(installation.package / "__init__.py")
    watch.wait_for(MARKER)
    aside.rename(module)
    watch.wait_for("1 working")


def test_it_ends_with_its_reader_while_the_installation_is_gone(sandbox, installation):
    watch = sandbox.start(installation.command, "--watch", stdout=subprocess.PIPE, text=True)
    assert watch.stdout.readline() == "1 working\n"
    installation.remove()
    assert watch.stdout.readline() == f"{MARKER}\n"
    watch.stdout.close()
    assert watch.wait(PROMPTLY) == 0
