"""Finds and focuses the window of a terminal, on sway, Hyprland, i3 and other X11 desktops."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import psutil

from ccstatus.jump.errors import CannotJump
from ccstatus.system import programs

if TYPE_CHECKING:
    from ccstatus.model.schema import Json


class Window(NamedTuple):
    id: int
    pid: int
    title: str
    focus_by_id: Callable[[int], object]

    def focus(self) -> None:
        self.focus_by_id(self.id)


def find(lineage: list[int], title: str | None = None) -> Window:
    """The window of the first of these processes that has any. Raises CannotJump or `programs.Failed`."""
    everything = list(_windows(lineage)) if lineage else []
    for pid in lineage:
        if owned := [window for window in everything if window.pid == pid]:
            return owned[0] if len(owned) == 1 else _one_of(owned, lineage[0], title)
    raise CannotJump("no window on this desktop holds it")


def _one_of(windows: list[Window], pid: int, title: str | None) -> Window:
    """Some terminals draw all their windows from one process."""
    named = _named_window(pid)
    matches = [window for window in windows if window.id == named]
    matches = matches or [window for window in windows if title and title in window.title]
    if len(matches) != 1:
        raise CannotJump("its terminal has several windows that cannot be told apart")
    return matches[0]


def _named_window(pid: int) -> int | None:
    """Many X11 terminals tell the programs in a window its id."""
    try:
        return int(psutil.Process(pid).environ()["WINDOWID"])
    except (psutil.Error, KeyError, ValueError):
        return None


def _windows(lineage: list[int]) -> Iterator[Window]:
    if os.environ.get("HYPRLAND_INSTANCE_SIGNATURE"):
        return _hyprland()
    if os.environ.get("SWAYSOCK"):
        return _sway(json.loads(programs.run(["swaymsg", "-t", "get_tree"])))
    if not os.environ.get("DISPLAY"):
        raise CannotJump("there is no sway, Hyprland or X11 desktop on which to focus its window")
    if shutil.which("wmctrl"):
        return _wmctrl()
    if shutil.which("xdotool"):
        return _xdotool(lineage)
    if shutil.which("i3-msg") and (named := _named_window(lineage[0])):
        return iter([Window(named, lineage[0], "", lambda id: programs.run(["i3-msg", f"[id={id}] focus"]))])
    raise CannotJump("focusing its window takes wmctrl or xdotool")


def _sway(node: Json) -> Iterator[Window]:
    if "pid" in node:
        yield Window(
            node["id"],
            node["pid"],
            node["name"] or "",
            lambda id: programs.run(["swaymsg", f"[con_id={id}] focus"]),
        )
    for child in node["nodes"] + node["floating_nodes"]:
        yield from _sway(child)


def _hyprland() -> Iterator[Window]:
    for client in json.loads(programs.run(["hyprctl", "clients", "-j"])):
        yield Window(int(client["address"], 16), client["pid"], client["title"], _focus_on_hyprland)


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
                yield Window(
                    int(id, 16), int(pid), host_and_title, lambda id: programs.run(["wmctrl", "-ia", hex(id)])
                )


def _xdotool(pids: list[int]) -> Iterator[Window]:
    for pid in pids:
        # `--onlyvisible` would miss other workspaces. A toolkit's helper windows are on none.
        for id in _ask_xdotool("search", "--pid", str(pid)).split():
            if _ask_xdotool("get_desktop_for_window", id):
                title = _ask_xdotool("getwindowname", id)
                yield Window(
                    int(id), pid, title, lambda id: programs.run(["xdotool", "windowactivate", str(id)])
                )


def _ask_xdotool(*arguments: str) -> str:
    try:
        return programs.run(["xdotool", *arguments])
    except programs.Failed:
        return ""  # it exits 1 when there is nothing to tell
