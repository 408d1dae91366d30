"""Finds and focuses the window of a terminal, on sway, Hyprland, i3 and other X11 desktops."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import psutil

from ccstatus.jump.hints import CannotJump
from ccstatus.model.schema import Json
from ccstatus.system import programs


class Window(NamedTuple):
    id: int
    pid: int
    title: str
    focus: Callable[[], object]


def find(ancestry: list[int], title: str | None = None) -> Window:
    """The window of the first of these processes that has any. Raises CannotJump or `programs.Failed`."""
    everything = list(_windows(ancestry)) if ancestry else []
    for pid in ancestry:
        if owned := [window for window in everything if window.pid == pid]:
            return owned[0] if len(owned) == 1 else _one_of(owned, ancestry[0], title)
    raise CannotJump("no window on this desktop holds it")


def _one_of(windows: list[Window], pid: int, title: str | None) -> Window:
    """Picks among the windows of a terminal that draws them all from one process."""
    named = _named_window(pid)
    matches = [window for window in windows if window.id == named]
    matches = matches or [window for window in windows if title and title in window.title]
    if len(matches) != 1:
        raise CannotJump("its terminal has several windows that cannot be told apart")
    return matches[0]


def _named_window(pid: int) -> int | None:
    """The window in a process's $WINDOWID, which many X11 terminals set."""
    try:
        return int(psutil.Process(pid).environ()["WINDOWID"])
    except (psutil.Error, KeyError, ValueError):
        return None


def _windows(ancestry: list[int]) -> Iterator[Window]:
    if os.environ.get("HYPRLAND_INSTANCE_SIGNATURE"):
        return _hyprland()
    if os.environ.get("SWAYSOCK"):
        return _sway(json.loads(programs.run(["swaymsg", "-t", "get_tree"])))
    if not os.environ.get("DISPLAY"):
        raise CannotJump("there is no sway, Hyprland or X11 desktop on which to focus its window")
    if shutil.which("wmctrl"):
        return _wmctrl()
    if shutil.which("xdotool"):
        return _xdotool(ancestry)
    if shutil.which("i3-msg") and (named := _named_window(ancestry[0])):
        return iter([Window(named, ancestry[0], "", _command("i3-msg", f"[id={named}] focus"))])
    raise CannotJump("focusing its window takes wmctrl or xdotool")


def _command(*argv: str) -> Callable[[], object]:
    return partial(programs.run, argv)


def _sway(node: Json) -> Iterator[Window]:
    if "pid" in node:
        focus = _command("swaymsg", f"[con_id={node['id']}] focus")
        yield Window(node["id"], node["pid"], node["name"] or "", focus)
    for child in node["nodes"] + node["floating_nodes"]:
        yield from _sway(child)


def _hyprland() -> Iterator[Window]:
    for client in json.loads(programs.run(["hyprctl", "clients", "-j"])):
        address = int(client["address"], 16)
        yield Window(address, client["pid"], client["title"], partial(_focus_on_hyprland, address))


def _focus_on_hyprland(address: int) -> None:
    window = f"address:{address:#x}"
    try:
        if programs.run(["hyprctl", "dispatch", "focuswindow", window]).strip() == "ok":
            return
    except programs.Failed:
        pass  # a Hyprland that is configured in Lua takes only the other form
    answer = programs.run(["hyprctl", "dispatch", f'hl.dsp.focus({{ window = "{window}" }})']).strip()
    if answer != "ok":
        raise programs.Failed(f"hyprctl: {answer}")


def _wmctrl() -> Iterator[Window]:
    for line in programs.run(["wmctrl", "-lp"]).split("\n"):
        match line.split(None, 3):
            case [id, _, pid, host_and_title] if id.startswith("0x") and pid.isdecimal():
                yield Window(int(id, 16), int(pid), host_and_title, _command("wmctrl", "-ia", id))


def _xdotool(pids: list[int]) -> Iterator[Window]:
    for pid in pids:
        # `--onlyvisible` would miss other workspaces. A toolkit's helper windows are on none.
        for id in _ask_xdotool("search", "--pid", str(pid)).split():
            if _ask_xdotool("get_desktop_for_window", id):
                title = _ask_xdotool("getwindowname", id)
                yield Window(int(id), pid, title, _command("xdotool", "windowactivate", id))


def _ask_xdotool(*arguments: str) -> str:
    try:
        return programs.run(["xdotool", *arguments])
    except programs.Failed:
        return ""  # it exits 1 when there is nothing to tell
