"""`ccstatus jump` on the simulated Mac. No AppleScript is run."""

import subprocess

import pytest

from tests.support.jumping import blocked_in
from tests.support.sandbox import CCSTATUS, wait_for
from tests.support.tmux import Tmux

ITERM = "com.googlecode.iterm2"


def attach_in(server, bundle):
    """A client in a terminal that belongs to an application. Returns the terminal."""
    outer = Tmux(server.sandbox, server.binary)
    attach = (server.binary, "-S", server.socket, "attach")
    terminal = outer.new_pane("-u", "TMUX", f"__CFBundleIdentifier={bundle}", *attach)
    wait_for(lambda: server("list-clients"))
    return terminal


@pytest.mark.parametrize(
    ("env", "bundle"),
    [
        ({"__CFBundleIdentifier": "org.alacritty", "TERM_PROGRAM": "iTerm.app"}, "org.alacritty"),
        ({"TERM_PROGRAM": "vscode"}, "com.microsoft.VSCode"),
    ],
)
def test_the_terminals_application_is_raised(sandbox, mac, env, bundle):
    sandbox.client("waiting", env=env)
    assert sandbox.output(CCSTATUS, "jump") == ""
    assert (mac.calls("open"), mac.calls("osascript")) == ([["-b", bundle]], [])


@pytest.mark.parametrize("error", ["AccessDenied", "OSError"])
def test_a_hidden_environment_gives_a_reason(sandbox, mac, error):
    sandbox.client("waiting", env={"TERM_PROGRAM": "vscode"})
    mac.refuse("environ", error)
    done = sandbox.run("jump")
    assert (done.returncode, mac.calls("open")) == (1, [])
    assert done.stderr.endswith("its terminal's application could not be told\n")


@pytest.mark.slow
def test_a_click_selects_the_clients_tab_without_tmux_on_the_path(sandbox, mac):
    server = Tmux(sandbox, env={"__CFBundleIdentifier": "com.apple.Terminal"})  # where it was started
    pane = server.new_pane()
    blocked_in(pane)
    terminal = attach_in(server, ITERM)
    assert sandbox.output(CCSTATUS, "jump", "--first") == ""
    ((_, script, tty),) = mac.calls("osascript")
    assert (f'tell application id "{ITERM}"' in script, tty) == (True, terminal.tty)
    assert (mac.calls("open"), server.format("#{pane_id}")) == ([["-b", ITERM]], pane.id)

    mac.install("osascript", "echo 'Not authorized to send Apple events. (-1743)' >&2; exit 1")
    assert "allow it in System Settings" in sandbox.output(CCSTATUS, "jump", "--first")
    assert len(mac.calls("open")) == 2


@pytest.mark.slow
def test_the_key_goes_there_and_back_without_a_script(sandbox, mac):
    server = Tmux(sandbox)
    pane = server.new_pane()
    blocked_in(pane)
    attach_in(server, ITERM)
    for expected in (pane, server.pane):
        assert sandbox.output(CCSTATUS, "jump", env=server.env) == ""
        assert server.format("#{pane_id}") == expected.id
    assert mac.calls("osascript") == []


@pytest.mark.slow
def test_a_client_in_control_mode_is_switched_and_raised(sandbox, mac):
    server = Tmux(sandbox)
    pane = server.new_pane()
    blocked_in(pane)
    control = (server.binary, "-S", server.socket, "-C", "attach")
    sandbox.start(*control, env={"TERM_PROGRAM": "iTerm.app"}, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    wait_for(lambda: server("list-clients"))
    assert sandbox.output(CCSTATUS, "jump") == ""
    assert server.format("#{pane_id}") == pane.id
    assert (mac.calls("open"), mac.calls("osascript")) == ([["-b", ITERM]], [])
