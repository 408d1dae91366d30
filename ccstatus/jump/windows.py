"""Finds and focuses windows on sway, Hyprland, niri and X11. Calls raise CannotJump or `programs.Failed`."""

import contextlib
import json
import os
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from ccstatus.jump.hints import CannotJump
from ccstatus.model import text
from ccstatus.system import process, programs


class Window(NamedTuple):
    id: int
    pid: int
    title: str
    has_focus: bool = False


class _Desktop(ABC):
    @abstractmethod
    def windows(self, ancestry: list[int]) -> Iterator[Window]:
        """At least the windows of these processes."""

    def focused(self) -> int | None:
        return next((window.id for window in self.windows([]) if window.has_focus), None)

    @abstractmethod
    def focus(self, id: int) -> None: ...


def owned_by(ancestry: list[int]) -> list[Window]:
    """The windows of the first of these processes that has any."""
    everything = list(_desktop().windows(ancestry)) if ancestry else []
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
    _desktop().focus(id)


def focused() -> int | None:
    """The id of the window that has the focus, or None if that cannot be told. Never raises."""
    with contextlib.suppress(CannotJump, programs.Failed):
        return _desktop().focused()
    return None


def _named_window(pid: int) -> int | None:
    """The window in a process's $WINDOWID, which many X11 terminals set."""
    id = process.all_variables(pid).get("WINDOWID", "")
    return int(id) if id.isdecimal() else None


def _desktop() -> _Desktop:
    if sys.platform == "darwin":
        raise CannotJump("its terminal's application could not be told")
    for variable, desktop in _DESKTOPS.items():
        if os.environ.get(variable):
            return desktop
    raise CannotJump(_wayland_limit() or "there is no desktop on which to focus its window")


def _wayland_limit() -> str:
    """Why windows are out of reach on a Wayland desktop such as GNOME or KDE, or nothing on any other."""
    is_wayland = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    if not is_wayland or any(os.environ.get(variable) for variable in _DESKTOPS if variable != "DISPLAY"):
        return ""
    name = os.environ.get("XDG_CURRENT_DESKTOP", "").rpartition(":")[2] or "this desktop"
    return f"ccstatus cannot focus a window on {name} under Wayland"


class _Sway(_Desktop):
    def windows(self, ancestry: list[int]) -> Iterator[Window]:
        nodes = [_ask_for_json("swaymsg", "-t", "get_tree")]
        for node in nodes:  # the list grows as the tree is walked
            nodes += node["nodes"] + node["floating_nodes"]
            if "pid" in node:
                yield Window(node["id"], node["pid"], node["name"] or "", node["focused"])

    def focus(self, id: int) -> None:
        programs.run(["swaymsg", f"[con_id={id}] focus"])


class _Hyprland(_Desktop):
    def windows(self, ancestry: list[int]) -> Iterator[Window]:
        for each in _ask_for_json("hyprctl", "clients", "-j"):
            yield Window(
                int(each["address"], 16), each["pid"], each["title"], each.get("focusHistoryID") == 0
            )

    def focus(self, id: int) -> None:
        window = f"address:{id:#x}"
        with contextlib.suppress(programs.Failed):
            if programs.run(["hyprctl", "dispatch", "focuswindow", window]).strip() == "ok":
                return
        # A Hyprland that is configured in Lua takes only this form.
        answer = programs.run(["hyprctl", "dispatch", f'hl.dsp.focus({{ window = "{window}" }})']).strip()
        if answer != "ok":
            raise programs.Failed(f"hyprctl: {answer}")


class _Niri(_Desktop):
    def windows(self, ancestry: list[int]) -> Iterator[Window]:
        for each in _ask_for_json("niri", "msg", "--json", "windows"):
            yield Window(each["id"], each["pid"] or 0, each["title"] or "", each.get("is_focused", False))

    def focus(self, id: int) -> None:
        programs.run(["niri", "msg", "action", "focus-window", "--id", str(id)])


class _X11(_Desktop):
    """Through whichever tool is installed. Under Wayland, these see only XWayland's windows."""

    def windows(self, ancestry: list[int]) -> Iterator[Window]:
        if shutil.which("wmctrl"):
            return self._from_wmctrl()
        if shutil.which("xdotool"):
            return self._from_xdotool(ancestry)
        if shutil.which("i3-msg") and (named := _named_window(ancestry[0])):
            return iter([Window(named, ancestry[0], "")])
        raise CannotJump(_wayland_limit() or "focusing its window takes wmctrl or xdotool")

    def focused(self) -> int | None:
        if _wayland_limit():
            return None
        answer = _ask("xdotool", "getactivewindow") or _ask("xprop", "-root", "_NET_ACTIVE_WINDOW")
        with contextlib.suppress(ValueError):
            return int(answer.rpartition("#")[2].partition(",")[0], 0) or None
        return None

    def focus(self, id: int) -> None:
        if shutil.which("wmctrl"):
            programs.run(["wmctrl", "-ia", hex(id)])
        elif shutil.which("xdotool"):
            programs.run(["xdotool", "windowactivate", str(id)])
        else:
            programs.run(["i3-msg", f"[id={id}] focus"])

    def _from_wmctrl(self) -> Iterator[Window]:
        for line in _ask("wmctrl", "-lp").split("\n"):
            match line.split(None, 3):
                case [id, _, pid, host_and_title] if id.startswith("0x") and pid.isdecimal():
                    yield Window(int(id, 16), int(pid), host_and_title)

    def _from_xdotool(self, pids: list[int]) -> Iterator[Window]:
        for pid in pids:
            # `--onlyvisible` would miss other workspaces. A toolkit's helper windows are on none.
            for id in _ask("xdotool", "search", "--pid", str(pid)).split():
                if _ask("xdotool", "get_desktop_for_window", id):
                    yield Window(int(id), pid, _ask("xdotool", "getwindowname", id))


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


# By the variable that each one sets. Wayland desktops set DISPLAY too, so it comes last.
_DESKTOPS: dict[str, _Desktop] = {
    "HYPRLAND_INSTANCE_SIGNATURE": _Hyprland(),
    "NIRI_SOCKET": _Niri(),
    "SWAYSOCK": _Sway(),
    "DISPLAY": _X11(),
}
