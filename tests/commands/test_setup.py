"""`ccstatus setup` for the bars. The tests that draw them run what it prints."""

import sys

import pytest

from tests.support import awkward
from tests.support.bars import link_command
from tests.support.sandbox import CCSTATUS

BARS = ("tmux", "waybar", "polybar", "i3blocks")


@pytest.mark.parametrize("bar", BARS)
def test_prints_the_absolute_path_and_edits_nothing(sandbox, bar):
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = sandbox.output("ccstatus", "setup", bar, env=env)
    assert str(CCSTATUS) in printed
    for call in ("--format", "jump", "snooze"):
        assert printed.count(f"ccstatus {call}") == printed.count(f"{CCSTATUS} {call}")
    assert not list(sandbox.home.iterdir())


def test_finds_the_command_when_run_as_a_module(sandbox):
    assert str(CCSTATUS) in sandbox.output(sys.executable, "-m", "ccstatus", "setup", "polybar")


def test_unknown_target_lists_the_known(sandbox):
    done = sandbox.run("setup", "xmobar")
    assert done.returncode == 2
    assert all(bar in done.stderr for bar in BARS)


def test_no_target_lists_them_too(sandbox):
    assert all(bar in sandbox.run("setup").stderr for bar in BARS)


def test_claudes_hooks_get_a_link_to_a_command_that_is_not_on_their_path(sandbox):
    command = link_command(sandbox, f"{awkward.FOLDER}/.venv/bin")

    def linking_lines():
        return [line for line in sandbox.output(command, "setup", "claude").split("\n") if " ln " in line]

    sandbox.output("sh", "-c", *linking_lines())
    assert (sandbox.home / ".local/bin/ccstatus").readlink() == command
    assert linking_lines() == []
