"""Desktops and terminals that tests cannot run, through stand-ins for their commands."""

import json
import os

import pytest

from ccstatus.jump import terminal
from ccstatus.jump.hints import CannotJump
from ccstatus.system import programs
from tests.support.programs import fake_program
from tests.support.sandbox import CCSTATUS


def hyprland(sandbox, monkeypatch, titles, dispatch="echo ok"):
    """A stand-in for hyprctl, with windows of this process."""
    clients = [
        {"address": hex(0xA0 + n), "pid": os.getpid(), "title": title} for n, title in enumerate(titles)
    ]
    monkeypatch.setenv("HYPRLAND_INSTANCE_SIGNATURE", "made-up")
    return fake_program(
        sandbox, "hyprctl", f"[ $1 = clients ] && echo '{json.dumps(clients)}' && exit\n{dispatch}"
    )


def niri(sandbox, *titles, pid=None):
    """A stand-in for niri, with windows 1 and up of a process. Returns the ids that it was told to focus."""
    windows = [{"id": n, "pid": pid or os.getpid(), "title": title} for n, title in enumerate(titles, 1)]
    windows.append({"id": 99, "pid": None, "title": None, "is_focused": True})
    sandbox.env["NIRI_SOCKET"] = "made-up"
    calls = fake_program(sandbox, "niri", f"echo '{json.dumps(windows)}'")
    return lambda: [call[-1] for call in calls() if call[:-1] == ["msg", "action", "focus-window", "--id"]]


def test_hyprland_is_told_the_windows_address(sandbox, monkeypatch):
    calls = hyprland(sandbox, monkeypatch, ["shell"])
    terminal.show(terminal.find([1, os.getpid()]))
    assert calls() == [["clients", "-j"], ["dispatch", "focuswindow", "address:0xa0"]]


def test_hyprland_with_a_lua_configuration_gets_the_other_form(sandbox, monkeypatch):
    calls = hyprland(sandbox, monkeypatch, ["shell"], "[ $2 = focuswindow ] && echo error || echo ok")
    terminal.show(terminal.find([os.getpid()]))
    assert calls()[-1] == ["dispatch", 'hl.dsp.focus({ window = "address:0xa0" })']
    hyprland(sandbox, monkeypatch, ["shell"], "echo No such window")
    with pytest.raises(programs.Failed, match="hyprctl: No such window"):
        terminal.show(terminal.find([os.getpid()]))


def test_windows_of_one_process_are_told_apart_by_title_or_not_at_all(sandbox, monkeypatch):
    hyprland(sandbox, monkeypatch, ["shell", "✳ Fix the cart"])
    assert terminal.find([os.getpid()], "Fix the cart").window == 0xA1
    with pytest.raises(CannotJump, match="several windows"):
        terminal.find([os.getpid()])


def test_niri_there_and_back(sandbox):
    sandbox.client("waiting")
    focused = niri(sandbox, "shell")
    assert sandbox.output(CCSTATUS, "jump") + sandbox.output(CCSTATUS, "jump", "--back") == ""
    assert focused() == ["1", "99"]


def test_wezterm_gets_its_pane_and_the_window_that_a_title_of_its_own_tells(sandbox):
    sandbox.client("waiting", env={"WEZTERM_PANE": "7", "WEZTERM_UNIX_SOCKET": "/its/socket"})
    listed = [(0, 2, "vim"), (1, 3, "vim"), (1, 4, "make"), (1, 7, "agent")]
    panes = [{"window_id": window, "pane_id": pane, "title": title} for window, pane, title in listed]
    calls = fake_program(
        sandbox, "wezterm", f"[ $WEZTERM_UNIX_SOCKET = /its/socket ] && echo '{json.dumps(panes)}'"
    )
    focused = niri(sandbox, "vim", "[2/3] make")
    assert sandbox.output(CCSTATUS, "jump") == ""
    assert (calls()[-1], focused()) == (["cli", "activate-pane", "--pane-id", "7"], ["2"])

    focused = niri(sandbox, "vim", "[1/3] vim")
    assert "only its tab is selected: its terminal has several windows" in sandbox.output(CCSTATUS, "jump")
    assert focused() == []


def test_a_terminal_that_was_started_from_a_tab_is_not_that_tab(sandbox):
    client = sandbox.client("waiting", env={"KITTY_WINDOW_ID": "1", "KITTY_LISTEN_ON": "unix:/made-up"})
    calls = fake_program(sandbox, "kitty")
    focused = niri(sandbox, "xterm", pid=client.pid)  # the window's owner has the variables itself
    assert sandbox.output(CCSTATUS, "jump") == ""
    assert (calls(), focused()) == ([], ["1"])


def test_the_window_is_focused_even_if_kitty_refuses(sandbox):
    sandbox.client("waiting", env={"KITTY_WINDOW_ID": "1", "KITTY_LISTEN_ON": "unix:/made-up"})
    fake_program(sandbox, "kitty", "echo Remote control is disabled >&2; exit 1")
    focused = niri(sandbox, "kitty")
    assert "its tab could not be selected: kitty: Remote control is" in sandbox.output(CCSTATUS, "jump")
    assert focused() == ["1"]


@pytest.mark.parametrize(("desktop", "name"), [("ubuntu:GNOME", "GNOME"), ("KDE", "KDE")])
@pytest.mark.parametrize("has_tool", [False, True])
def test_gnome_and_kde_under_wayland_are_not_told_to_install_xdotool(sandbox, desktop, name, has_tool):
    sandbox.client("waiting")
    fake_program(sandbox, "wmctrl" if has_tool else "true")
    env = {"XDG_CURRENT_DESKTOP": desktop, "WAYLAND_DISPLAY": "made-up", "DISPLAY": "made-up"}
    done = sandbox.run("jump", env=env | {"PATH": sandbox.root / "fakes"})
    assert done.returncode == 1
    assert done.stderr.endswith(f"and ccstatus cannot focus a window on {name} under Wayland\n")
