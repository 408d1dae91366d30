"""Finds and focuses windows on sway, Hyprland, niri and X11. Calls raise CannotJump or `programs.Failed`."""

import contextlib
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from ccstatus.jump.hints import CannotJump
from ccstatus.model import text
from ccstatus.system import process, programs

# By the variable that each one sets.
_COMPOSITORS = {"HYPRLAND_INSTANCE_SIGNATURE": "hyprland", "NIRI_SOCKET": "niri", "SWAYSOCK": "sway"}
_WMCTRL_ROW = re.compile(r"^(0x[0-9a-f]+) +\S+ +(\d+) +(.*)", re.MULTILINE)


class Window(NamedTuple):
    id: int
    pid: int
    title: str
    has_focus: bool = False


def owned_by(ancestry: list[int]) -> list[Window]:
    """The windows of the first of these processes that has any."""
    everything = list(_windows(ancestry)) if ancestry else []
    for pid in ancestry:
        if owned := [window for window in everything if window.pid == pid]:
            return owned
    raise CannotJump(_wayland_limit() or "no window on this desktop holds it")


def pick(windows: list[Window], pid: int, titles: list[str]) -> Window | None:
    """The window that holds a process, among those of a terminal that draws them all from one process."""
    named = _named_window(pid)
    matches = [window for window in windows if window.id == named]
    matches = matches or [window for window in windows if any(title in window.title for title in titles)]
    return matches[0] if len(matches) == 1 else None


def focus(id: int) -> None:
    match _desktop():
        case "hyprland":
            _focus_in_hyprland(f"address:{id:#x}")
        case "niri":
            programs.run(["niri", "msg", "action", "focus-window", "--id", str(id)])
        case "sway":
            programs.run(["swaymsg", f"[con_id={id}] focus"])
        case "wmctrl":
            programs.run(["wmctrl", "-ia", hex(id)])
        case "xdotool":
            programs.run(["xdotool", "windowactivate", str(id)])
        case _:
            programs.run(["i3-msg", f"[id={id}] focus"])


def focused() -> int | None:
    """The id of the window that has the focus, or None if that cannot be told. Never raises."""
    with contextlib.suppress(CannotJump, programs.Failed, ValueError):
        if _desktop() in _COMPOSITORS.values():
            return next((window.id for window in _windows([]) if window.has_focus), None)
        if not _wayland_limit():
            answer = _ask("xdotool", "getactivewindow") or _ask("xprop", "-root", "_NET_ACTIVE_WINDOW")
            return int(answer.rpartition("#")[2].partition(",")[0], 0) or None
    return None


def _windows(ancestry: list[int]) -> Iterator[Window]:
    """At least the windows of these processes. Under Wayland, the tools of X11 see only XWayland's."""
    match _desktop():
        case "hyprland":
            for each in _ask_for_json("hyprctl", "clients", "-j"):
                has_focus = each.get("focusHistoryID") == 0
                yield Window(int(each["address"], 16), each["pid"], each["title"], has_focus)
        case "niri":
            for each in _ask_for_json("niri", "msg", "--json", "windows"):
                yield Window(each["id"], each["pid"] or 0, each["title"] or "", each.get("is_focused", False))
        case "sway":
            nodes = [_ask_for_json("swaymsg", "-t", "get_tree")]
            for node in nodes:  # the list grows as the tree is walked
                nodes += node["nodes"] + node["floating_nodes"]
                if "pid" in node:
                    yield Window(node["id"], node["pid"], node["name"] or "", node["focused"])
        case "wmctrl":
            for id, pid, host_and_title in _WMCTRL_ROW.findall(_ask("wmctrl", "-lp")):
                yield Window(int(id, 16), int(pid), host_and_title)
        case "xdotool":
            for pid in ancestry:
                # `--onlyvisible` would miss other workspaces. A toolkit's helper windows are on none.
                for id in _ask("xdotool", "search", "--pid", str(pid)).split():
                    if _ask("xdotool", "get_desktop_for_window", id):
                        yield Window(int(id), pid, _ask("xdotool", "getwindowname", id))
        case "i3-msg" if named := _named_window(ancestry[0]):
            yield Window(named, ancestry[0], "")
        case _:
            raise CannotJump(_wayland_limit() or "focusing its window takes wmctrl or xdotool")


def _named_window(pid: int) -> int | None:
    """The window in a process's $WINDOWID, which many X11 terminals set."""
    id = process.all_variables(pid).get("WINDOWID", "")
    return int(id) if id.isdecimal() else None


def _desktop() -> str:
    """The compositor, or else the first of X11's tools that is installed, if any is."""
    if sys.platform == "darwin":
        raise CannotJump("its terminal's application could not be told")
    for variable, compositor in _COMPOSITORS.items():
        if os.environ.get(variable):
            return compositor
    if not os.environ.get("DISPLAY"):
        raise CannotJump(_wayland_limit() or "there is no desktop on which to focus its window")
    return next(filter(shutil.which, ("wmctrl", "xdotool", "i3-msg")), "")


def _wayland_limit() -> str:
    """Why windows are out of reach on a Wayland desktop such as GNOME or KDE, or nothing on any other."""
    is_wayland = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    if not is_wayland or any(map(os.environ.get, _COMPOSITORS)):
        return ""
    name = os.environ.get("XDG_CURRENT_DESKTOP", "").rpartition(":")[2] or "this desktop"
    return f"ccstatus cannot focus a window on {name} under Wayland"


def _focus_in_hyprland(window: str) -> None:
    with contextlib.suppress(programs.Failed):
        if programs.run(["hyprctl", "dispatch", "focuswindow", window]).strip() == "ok":
            return
    # A Hyprland that is configured in Lua takes only this form.
    answer = programs.run(["hyprctl", "dispatch", f'hl.dsp.focus({{ window = "{window}" }})']).strip()
    if answer != "ok":
        raise programs.Failed(f"hyprctl: {answer}")


def _ask_for_json(*argv: str) -> Any:
    answer = programs.run(argv)
    try:
        return json.loads(answer)
    except ValueError:  # a tool may print its error and exit 0
        raise programs.Failed(f"{argv[0]}: {text.label(answer) or 'no answer'}") from None


def _ask(*argv: str) -> str:
    """What an X11 tool prints. They fail when there is nothing to tell."""
    try:
        return programs.run(argv)
    except programs.Failed:
        return ""
