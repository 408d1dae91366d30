"""From a click on a real bar to the terminal's window, on real desktops."""

import json
import shlex

import psutil
import pytest

from tests.support.bars import start_polybar, start_waybar, waybar_setup
from tests.support.desktop import Sway, Xvfb
from tests.support.jumping import blocked_in
from tests.support.sandbox import CCSTATUS, require, wait_for
from tests.support.tmux import Tmux

pytestmark = pytest.mark.slow

BLOCKED = "#ffaf00"


class Screen:
    """A desktop with a tiling window manager. `terminal` is a command that takes a title, then a program."""

    def __init__(self, desktop, messenger, terminal):
        self.desktop, self.messenger, self.terminal = desktop, messenger, terminal

    def windows(self):
        """Whether each has the focus, by title."""
        found, nodes = {}, [json.loads(self.desktop.output(self.messenger, "-t", "get_tree"))]
        for node in nodes:
            nodes += node["nodes"]
            if node.get("window") or node.get("pid"):
                found[node["name"]] = node["focused"]
        return found

    def wait_for_focus(self, title):
        wait_for(lambda: self.windows().get(title), lambda: f"{self.windows()}\n{self.desktop.log()}")

    def open(self, title, *argv):
        process = self.desktop.start(*self.terminal(title), *argv)
        self.wait_for_focus(title)
        return process

    def look_away(self):
        self.desktop.output(self.messenger, "workspace", "2")
        self.open("editor", "cat")

    def hide_a_blocked_pane(self):
        """Returns its server and the pane, in a hidden window of a terminal on another workspace."""
        server = Tmux(self.desktop.sandbox)
        pane = server.new_pane()
        blocked_in(pane)
        self.open("agents", server.binary, "-S", server.socket, "attach")
        wait_for(lambda: server("list-clients"))
        server.attach()  # a later client, but in no window
        self.look_away()
        return server, pane


@pytest.fixture
def sway(sandbox):
    return Screen(Sway(sandbox), "swaymsg", lambda title: (require("foot"), "--title", title))


@pytest.fixture
def i3(sandbox):
    desktop = Xvfb(sandbox)
    desktop.i3("focus_follows_mouse no")
    return Screen(desktop, "i3-msg", lambda title: (require("xterm"), "-T", title, "-e"))


def child_named(name, pid):
    def find():
        return [child for child in psutil.Process(pid).children(recursive=True) if child.name() == name]

    return wait_for(find)[0]


def test_a_click_on_waybar_lands_in_the_blocked_pane(sandbox, sway):
    server, pane = sway.hide_a_blocked_pane()
    module, style = waybar_setup(sandbox)
    start_waybar(sway.desktop, module | {"modules-right": ["custom/ccstatus"]}, style)
    sway.desktop.click(*sway.desktop.wait_for_colour(BLOCKED).centre)
    sway.wait_for_focus("agents")
    assert server.format("#{pane_id}") == pane.id


def test_a_click_on_polybar_lands_in_the_blocked_pane(i3):
    server, pane = i3.hide_a_blocked_pane()
    start_polybar(i3.desktop, "[bar/top]\nfont-0 = DejaVu Sans:size=10\nmodules-right = ccstatus", "top")
    i3.desktop.click(*i3.desktop.wait_for_colour(BLOCKED).centre)
    i3.wait_for_focus("agents")
    assert server.format("#{pane_id}") == pane.id


@pytest.mark.parametrize("tool", ["wmctrl", "xdotool", "i3-msg"])
def test_any_one_x11_tool_focuses_a_terminal_outside_tmux(sandbox, i3, tool):
    (sandbox.tmp / tool).symlink_to(require(tool))
    sandbox.client("waiting", pid=child_named("cat", i3.open("agent", "cat").pid).pid)
    i3.look_away()
    assert sandbox.output(CCSTATUS, "jump", env=i3.desktop.env | {"PATH": sandbox.tmp}) == ""
    i3.wait_for_focus("agent")


def test_a_terminal_that_was_started_from_a_pane_wins_over_that_pane(sandbox, sway):
    server = Tmux(sandbox, env=sway.desktop.env)
    pane = server.new_pane("sh", "-c", shlex.join([*sway.terminal("agent"), "cat"]) + "; :")
    sway.wait_for_focus("agent")
    sandbox.client("waiting", pid=child_named("cat", pane.pid).pid)
    sway.look_away()
    assert sandbox.output(CCSTATUS, "jump", env=sway.desktop.env) == ""
    sway.wait_for_focus("agent")
    assert server.format("#{pane_id}") == server.pane.id


@pytest.mark.parametrize("name", ["sway", "i3"])
def test_back_returns_to_the_window_and_restores_the_terminal(sandbox, request, name):
    screen = request.getfixturevalue(name)
    server, _ = screen.hide_a_blocked_pane()
    sandbox.output(CCSTATUS, "jump", env=screen.desktop.env)
    screen.wait_for_focus("agents")
    sandbox.output(CCSTATUS, "jump", env=screen.desktop.env)  # nobody else needs the person
    screen.wait_for_focus("editor")
    assert server.format("#{pane_id}") == server.pane.id


@pytest.mark.parametrize("name", ["sway", "i3"])
def test_a_hidden_tab_in_one_of_kittys_windows(sandbox, request, name):
    screen = request.getfixturevalue(name)
    socket = f"unix:{sandbox.tmp}/kitty"
    options = ("-o", "allow_remote_control=socket-only", "--listen-on", socket)
    screen.desktop.start("kitty", *options, "cat")
    screen.wait_for_focus("cat")

    def launch(kind, title):
        screen.desktop.output("kitty", "@", "--to", socket, "launch", "--type", kind, "--title", title, "cat")
        screen.wait_for_focus(title)

    launch("tab", "agent")
    (window,) = json.loads(screen.desktop.output("kitty", "@", "--to", socket, "ls"))
    sandbox.client("waiting", pid=window["tabs"][1]["windows"][0]["pid"])
    launch("tab", "shell")
    screen.desktop.output(screen.messenger, "workspace", "2")
    launch("os-window", "editor")
    assert sandbox.output(CCSTATUS, "jump", env=screen.desktop.env) == ""
    screen.wait_for_focus("agent")
    sandbox.output(CCSTATUS, "jump", "--back", env=screen.desktop.env)
    screen.wait_for_focus("editor")
