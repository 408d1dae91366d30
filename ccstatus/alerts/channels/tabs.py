"""The title, progress bar and colour of a terminal's tab, for sessions outside tmux."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ccstatus.system import terminals

if TYPE_CHECKING:
    from ccstatus.alerts.mirrors import Marks
    from ccstatus.model.schema import Json


def locate(wanted: Marks) -> Marks:
    """By terminal in place of pid, so that a session's end does not reset the tab of its successor."""
    by_terminal: Marks = {}
    for pid, mark in wanted.items():
        if terminal := terminals.of(int(pid)):
            by_terminal.setdefault(f"{terminal['leader']} {terminal['began']}", mark | terminal)
    return by_terminal


def change(place: str, before: Json, after: Json) -> None:
    commands = [
        command
        for part, commands_for in _PARTS.items()
        if before.get(part, "") != after.get(part, "")
        for command in commands_for(after.get(part, ""))
    ]
    terminal = after or before
    if commands and terminals.is_still_open(terminal):
        terminals.write(terminal["device"], "".join(f"\x1b]{command}\a" for command in commands))


def _title(title: str) -> list[str]:
    return [f"0;{title}"]


def _progress(progress: str) -> list[str]:
    return [f"9;4;{progress or 0}"]


def _color(color: str) -> list[str]:
    if not color:
        return ["6;1;bg;*;default"]
    levels = zip(("red", "green", "blue"), bytes.fromhex(color[1:]), strict=True)
    return [f"6;1;bg;{primary};brightness;{level}" for primary, level in levels]


# Each takes the empty text for a reset.
_PARTS = {"title": _title, "progress": _progress, "color": _color}
