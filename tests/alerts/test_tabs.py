"""Escape sequences on a real pty, and the Tabby spool."""

import json
import os
import re
import subprocess
import sys

import pytest

from ccstatus.system import terminals
from tests.support.alerts import blocked
from tests.support.tmux import Tmux

pytestmark = pytest.mark.slow

ALL_PARTS = "[tabs]\ntitle = true\nprogress = true\ncolor = true"
RESET = ["0;", "9;4;0", "6;1;bg;*;default"]
_SHELL = """
import os, subprocess, sys
orders, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
os.login_tty(os.open(sys.argv[1], os.O_RDWR))
agents = []
for _ in orders:
    agents.append(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
    print(agents[-1].pid, file=answers, flush=True)
"""


class Tab:
    """A pty, led by a stand-in for the person's shell."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self._master, self._slave = os.openpty()
        sandbox.callback(os.close, self._master)
        sandbox.callback(os.close, self._slave)
        self.device = os.ttyname(self._slave)
        self.open_shell()

    def open_shell(self):
        argv = (sys.executable, "-c", _SHELL, self.device)
        self.shell = self.sandbox.start(*argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def agent(self, status):
        self.shell.stdin.write(b"\n")
        return self.sandbox.client(status, pid=int(self.shell.stdout.readline()))

    def written(self):
        """All since the last call."""
        os.write(self._slave, b"\0")
        received = b""
        while not received.endswith(b"\0"):
            received += os.read(self._master, 4096)
        return received[:-1].decode()

    def commands(self):
        written = self.written()
        commands = re.findall(r"\x1b\](.*?)\a", written)
        assert "".join(f"\x1b]{command}\a" for command in commands) == written
        return commands


@pytest.fixture
def tab(sandbox):
    return Tab(sandbox)


def color(red, green, blue):
    levels = {"red": red, "green": green, "blue": blue}
    return [f"6;1;bg;{name};brightness;{level}" for name, level in levels.items()]


def test_nothing_is_written_by_default(sandbox, alerts, tab):
    tab.agent("waiting")
    alerts.settle()
    assert tab.written() == ""
    assert not list(sandbox.tmp.glob("tabby*"))


def test_the_tab_follows_the_session_and_is_reset_at_its_end(alerts, tab):
    alerts.configure(ALL_PARTS)

    def commands():
        alerts.settle()
        return tab.commands()

    shop = tab.agent("busy")
    assert commands() == ["0;▶ shop", "9;4;3", *color(0, 135, 215)]
    assert alerts.decide()[0] == 0
    shop.set_status("waiting")
    assert commands() == ["0;⚠ shop", "9;4;4;100", *color(255, 175, 0)]
    shop.rename("a\x1b]0;b\a\x9cc")
    assert commands() == ["0;⚠ a]0;bc", "9;4;4;100"]
    shop.rename("shop")
    shop.set_status("idle")
    assert commands() == ["0;○ shop", *RESET[1:]]
    shop.transcript.prompt()
    shop.transcript.reply()
    assert commands() == ["0;✓ shop", "9;4;1;100", *color(0, 175, 95)]
    shop.transcript.prompt()
    shop.transcript.api_error()
    assert commands() == ["0;✗ shop", "9;4;2;100", *color(215, 0, 0)]
    shop.exit()
    assert commands() == RESET


@pytest.mark.parametrize(("part", "reset"), list(zip(("title", "progress", "color"), RESET, strict=True)))
def test_each_part_is_switched_on_and_off_alone(alerts, tab, part, reset):
    alerts.configure(f"[tabs]\n{part} = true")
    tab.agent("busy")
    alerts.settle()
    assert {command[0] for command in tab.commands()} == {reset[0]}
    alerts.configure()
    alerts.settle()
    assert tab.commands() == [reset]


def test_a_session_s_end_does_not_reset_the_tab_of_the_next(alerts, tab):
    alerts.configure(ALL_PARTS)
    first = tab.agent("busy")
    alerts.settle()
    tab.written()
    first.exit()
    tab.agent("busy")
    alerts.settle()
    assert tab.commands() in ([], ["9;4;3"])


def test_progress_is_renewed_before_it_fades(sandbox, alerts, tab):
    alerts.configure(ALL_PARTS)
    tab.agent("busy")
    alerts.settle()
    tab.written()
    (record,) = sandbox.state_dir.glob("mirrored/*")
    shown_at = record.stat().st_mtime
    assert alerts.decide()[1] < (shown_at + 10) * 1000
    os.utime(record, (0, shown_at - 10))
    alerts.settle({"DISPLAY": ":another-bar"})
    assert tab.commands() == ["9;4;3"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere only its leader tells a terminal")
def test_a_tab_that_outlasts_its_command_is_reset(sandbox, alerts, tab):
    alerts.configure(ALL_PARTS)
    tab.agent("idle").exit()  # so the shell has the terminal by now
    shop = sandbox.client("busy", pid=tab.shell.pid)
    alerts.settle()
    assert tab.commands()
    shop.exit()
    tab.shell.stdin.close()
    tab.shell.wait()
    alerts.settle()
    assert tab.commands() == RESET


def test_a_terminal_that_has_changed_hands_is_left_alone(alerts, tab):
    alerts.configure(ALL_PARTS)
    shop = tab.agent("busy")
    alerts.settle()
    assert tab.commands()
    tab.shell.stdin.close()
    tab.shell.wait()
    shop.exit()
    os.chmod(tab.device, 0o600)  # as at a new login
    tab.open_shell()
    tab.agent("idle").exit()  # so the new shell has the terminal by now
    alerts.settle()
    assert tab.written() == ""


def test_a_leader_s_pid_is_not_enough(tab):
    terminal = terminals.of(tab.agent("idle").pid) | {"made": "at another time"}
    assert terminals.is_still_open(terminal)
    assert not terminals.is_still_open(terminal | {"began": "1"})


def test_a_session_in_tmux_gets_no_sequences(sandbox, alerts):
    alerts.configure(ALL_PARTS)
    pane = Tmux(sandbox).new_pane()
    blocked(sandbox, pid=pane.pid)
    alerts.settle()
    assert "shop" not in pane.format("#{pane_title}")


def test_the_bell_rings_once(alerts, tab):
    alerts.configure(bell=True)
    tab.agent("waiting")
    alerts.settle()
    alerts.settle({"DISPLAY": ":another-bar"})
    assert tab.written() == "\a"


def take_events(folder):
    """As Tabby does: in the order of their names, removing each."""
    found = []
    for file in sorted(folder.iterdir()):
        found.append(json.loads(file.read_bytes()))
        assert re.fullmatch(rf"{found[-1]['ts']}-\d+-\w+\.json", file.name)
        file.unlink()
    return found


def test_tabby_gets_an_event_for_each_change(sandbox, alerts, tab):
    alerts.configure("[tabby]\nenabled = true")
    folder = sandbox.tmp / "tabby-claude-status.d"
    shop = tab.agent("idle")

    def names():
        alerts.settle()
        found = take_events(folder)
        for event in found:
            assert (event["session"], event["cwd"]) == (shop.session_id, "/home/dev/shop")
            assert event["ancestors"][:3] == [shop.pid, tab.shell.pid, os.getpid()]
        return [event["event"] for event in found]

    assert names() == ["SessionStart"]
    shop.set_status("waiting")
    assert names() == ["PermissionRequest"]
    shop.rename("cart")
    assert names() == []
    shop.set_status("busy")
    assert names() == ["SessionStart", "UserPromptSubmit"]
    shop.transcript.prompt()
    shop.transcript.reply()
    shop.set_status("idle")
    assert names() == ["Stop"]
    shop.exit()
    assert names() == ["SessionEnd"]


def test_only_our_own_old_events_are_pruned_from_the_chosen_folder(sandbox, alerts):
    folder = sandbox.root / "spool"
    folder.mkdir()
    ours, theirs = folder / "1000-7-ccstatus00ff.json", folder / "1000-7-k3x9.json"
    ours.touch()
    theirs.touch()
    alerts.configure(f'[tabby]\nenabled = true\nfolder = "{folder}"')
    sandbox.client("busy")
    alerts.settle()
    assert (ours.exists(), theirs.exists()) == (False, True)
    theirs.unlink()
    alerts.configure()
    alerts.settle()
    assert [event["event"] for event in take_events(folder)] == ["UserPromptSubmit", "SessionEnd"]
