"""Selects a tab of kitty or WezTerm, and on macOS raises the terminal's application and tab."""

import json
import shutil
import sys
from typing import NamedTuple

from ccstatus.system import process, programs, terminals

_BUNDLES = {  # by TERM_PROGRAM
    "Apple_Terminal": "com.apple.Terminal",
    "iTerm.app": "com.googlecode.iterm2",
    "ghostty": "com.mitchellh.ghostty",
    "WezTerm": "com.github.wez.wezterm",
    "vscode": "com.microsoft.VSCode",
}
_MAC_FOLDERS = "/Applications/kitty.app/Contents/MacOS:/Applications/WezTerm.app/Contents/MacOS"
_SCRIPT_TIMEOUT = 30  # seconds; the first script waits for the person to allow it
# What each application is told, to select the tab whose tty is `wanted`.
_SCRIPTS = {
    # A hidden window may have no tabs, and asking for them fails.
    "com.apple.Terminal": """
        repeat with w in windows
            try
                repeat with t in tabs of w
                    if tty of t is wanted then
                        set selected tab of w to t
                        set index of w to 1
                        return
                    end if
                end repeat
            end try
        end repeat""",
    # The window goes last: selecting it reorders the windows, and `t` and `s` name theirs by its place.
    "com.googlecode.iterm2": """
        repeat with w in windows
            repeat with t in tabs of w
                repeat with s in sessions of t
                    if tty of s is wanted then
                        select s
                        select t
                        select w
                        return
                    end if
                end repeat
            end repeat
        end repeat""",
    # Before 1.4 a terminal has no tty. Then its folder tells it, unless another is in the same one.
    "com.mitchellh.ghostty": """
        try
            repeat with t in terminals
                if tty of t is wanted then
                    focus t
                    return
                end if
            end repeat
        on error
            set alike to every terminal whose working directory is wantedFolder
            if (count of alike) is 1 then
                focus (item 1 of alike)
                return
            end if
        end try""",
}


class Tab(NamedTuple):
    """How to name a tab to its terminal. What does not apply is empty."""

    tty: str
    folder: str
    kitty_socket: str
    kitty_window: str
    wezterm_socket: str
    wezterm_pane: str
    bundle: str  # the application, on macOS


class _Listed(NamedTuple):
    """A tab, or a part of a split one, as its terminal lists it."""

    window: int
    title: str
    is_wanted: bool


def find(pid: int, window_owner: int | None = None) -> Tab | None:
    """The tab that a process runs in, or None if there is no way to select it."""
    variables = process.all_variables(pid)
    inherited = process.all_variables(window_owner) if window_owner else {}

    def own(*names: str) -> tuple[str, str]:
        """A socket and an id, unless the terminal was started from another's tab and passes those on."""
        socket, id = (variables.get(name, "") for name in names)
        is_inherited = all(variables.get(name) == inherited.get(name) for name in names)
        return ("", "") if is_inherited or not id.isdecimal() else (socket, id)

    kitty = own("KITTY_LISTEN_ON", "KITTY_WINDOW_ID")
    wezterm = own("WEZTERM_UNIX_SOCKET", "WEZTERM_PANE")
    bundle = ""
    if sys.platform == "darwin":
        bundle = variables.get("__CFBundleIdentifier") or _BUNDLES.get(variables.get("TERM_PROGRAM", ""), "")
    folder = process.ask(pid, lambda found: found.cwd()) or ""
    tab = Tab(terminals.device_of(pid), folder, *kitty, *wezterm, bundle)
    return tab if tab.kitty_socket or tab.wezterm_pane or tab.bundle else None


def select(tab: Tab, *, use_script: bool = True) -> None:
    """Raises `programs.Failed`. The first use of AppleScript makes macOS ask the person for permission."""
    if tab.bundle in _SCRIPTS:
        if use_script and tab.tty:
            _run_script(tab)
    elif tab.kitty_socket:
        _kitty(tab, "focus-window", "--match", f"id:{tab.kitty_window}")
    elif tab.wezterm_pane:
        _wezterm(tab, "activate-pane", "--pane-id", tab.wezterm_pane)


def raise_application(tab: Tab) -> None:
    """On macOS, brings the tab's application to the front. Raises `programs.Failed`."""
    if tab.bundle:
        programs.run(["open", "-b", tab.bundle])


def window_titles(tab: Tab) -> list[str]:
    """The titles that the window of a tab of kitty or WezTerm can have, and none of the other windows can.

    Any of its tabs may have given the title, since a window out of sight keeps its old one.
    """
    listed = _list(tab)
    window = next((each.window for each in listed if each.is_wanted), None)
    others = [each.title for each in listed if each.window != window]
    own = [each.title for each in listed if each.window == window]
    return [title for title in own if not any(title in other for other in others)]


def may_stay_behind(tab: Tab) -> bool:
    """Whether raising its application may show another window. WezTerm selects a tab, but raises nothing."""
    return bool(tab.wezterm_pane) and len({each.window for each in _list(tab)}) > 1


def _list(tab: Tab) -> list[_Listed]:
    try:
        if tab.kitty_socket:
            return [
                _Listed(os_window["id"], pane["title"], str(pane["id"]) == tab.kitty_window)
                for os_window in json.loads(_kitty(tab, "ls"))
                for each in os_window["tabs"]
                for pane in each["windows"]
            ]
        panes = json.loads(_wezterm(tab, "list", "--format", "json"))
        return [_Listed(p["window_id"], p["title"], str(p["pane_id"]) == tab.wezterm_pane) for p in panes]
    except (programs.Failed, ValueError, LookupError):
        return []


def _kitty(tab: Tab, *arguments: str) -> str:
    # Not `kitten @`, which old releases lack.
    return programs.run([_program("kitty"), "@", "--to", tab.kitty_socket, *arguments])


def _wezterm(tab: Tab, *arguments: str) -> str:
    socket = {"WEZTERM_UNIX_SOCKET": tab.wezterm_socket} if tab.wezterm_socket else {}
    return programs.run([_program("wezterm"), "cli", *arguments], env=socket)


def _program(name: str) -> str:
    """A terminal's command. On macOS a click's PATH lacks it, but its application has it."""
    return shutil.which(name) or shutil.which(name, path=_MAC_FOLDERS) or name


def _run_script(tab: Tab) -> None:
    """Only the application that was identified is scripted, since `tell` would start another."""
    script = f"""
    on run argv
        set {{wanted, wantedFolder}} to argv
        tell application id "{tab.bundle}"{_SCRIPTS[tab.bundle]}
        end tell
        return "no match"
    end run"""
    try:
        answer = programs.run(["osascript", "-e", script, tab.tty, tab.folder], timeout=_SCRIPT_TIMEOUT)
    except programs.Failed as error:
        if "-1743" in str(error):
            raise programs.Failed("allow it in System Settings, Privacy & Security, Automation") from None
        raise
    if answer.strip() == "no match":
        raise programs.Failed("the terminal does not tell which tab it is")
