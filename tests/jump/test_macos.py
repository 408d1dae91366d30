"""`ccstatus jump` on the simulated Mac. No AppleScript is run."""

import json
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


@pytest.mark.parametrize(("windows", "is_sure"), [([0, 0], True), ([0, 1], False)])
def test_wezterm_cannot_raise_one_of_several_windows(sandbox, mac, windows, is_sure):
    sandbox.client("waiting", env={"TERM_PROGRAM": "WezTerm", "WEZTERM_PANE": "1"})
    panes = [{"window_id": window, "pane_id": pane, "title": ""} for pane, window in enumerate(windows)]
    mac.install("wezterm", f"echo '{json.dumps(panes)}'")
    said = sandbox.output(CCSTATUS, "jump")
    assert said.partition("only its tab is selected: ")[2] == (
        "" if is_sure else "its window may be behind another\n"
    )
    assert mac.calls("wezterm")[-1] == ["cli", "activate-pane", "--pane-id", "1"]
    assert mac.calls("open") == [["-b", "com.github.wez.wezterm"]]


@pytest.mark.slow
@pytest.mark.parametrize("bundle", ["com.apple.Terminal", ITERM, "com.mitchellh.ghostty"])
def test_a_script_that_finds_no_tab_is_no_success(sandbox, mac, bundle):
    server = Tmux(sandbox)
    blocked_in(server.new_pane())
    terminal = attach_in(server, bundle)
    mac.install("osascript", "echo no match")
    assert "its tab could not be selected" in sandbox.output(CCSTATUS, "jump", "--first")
    _, script, *arguments = mac.calls("osascript")[0]
    assert script.split()[-7:] == ["end", "tell", "return", '"no', 'match"', "end", "run"]
    assert (arguments, mac.calls("open")) == ([terminal.tty, str(sandbox.home)], [["-b", bundle]])


@pytest.mark.slow
def test_a_click_selects_the_clients_tab_without_tmux_on_the_path(sandbox, mac):
    server = Tmux(sandbox, env={"__CFBundleIdentifier": "com.apple.Terminal"})  # where it was started
    pane = server.new_pane()
    blocked_in(pane)
    terminal = attach_in(server, ITERM)
    assert sandbox.output(CCSTATUS, "jump", "--first") == ""
    ((_, script, tty, _),) = mac.calls("osascript")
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
