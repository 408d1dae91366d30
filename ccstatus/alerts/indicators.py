"""Brings the marks of tmux panes, terminal tabs and Tabby up to date, touching only those that differ."""

import os
from collections.abc import Callable

from ccstatus import probes
from ccstatus.alerts import records
from ccstatus.alerts.records import Marks
from ccstatus.model import fields
from ccstatus.model.schema import Json
from ccstatus.reading import jsonl
from ccstatus.system import files, process, programs, tmux

_PANE_OPTIONS = {"state": "@ccstatus-state", "detail": "@ccstatus-detail"}
_COMMANDS_IN_ONE_CALL = 120  # tmux takes 1,000 words

_TABBY_EVENTS = {
    "working": "UserPromptSubmit",
    "blocked": "PermissionRequest",
    "error": "PostToolUseFailure",
    "done": "Stop",
    "idle": "SessionStart",
}
_TABBY_OURS = "ccstatus"  # begins the random part of a file's name, since other programs write there too
_TABBY_STALE_MS = 60_000  # the plugin ignores what is older than 10 s


def update(channel: str, wanted: Marks, tmux_seconds: float) -> None:
    """Shows the wanted marks, and records those that are shown. Raises `programs.Failed` if any is not."""
    shown = records.shown(channel)
    if channel == "panes":
        errors = _update_panes(shown, wanted, tmux_seconds)
    else:
        errors = (_update_tabs if channel == "tabs" else _update_tabby)(shown, wanted)
    records.set_shown(
        channel, {place: mark for place, mark in shown.items() if mark}, None if errors else wanted
    )
    if errors:
        raise programs.Failed(errors[0])


def _update_each(shown: Marks, wanted: Marks, change: Callable[[Json, Json], None]) -> list[str]:
    """Calls `change` with each place's mark and its next one, where an empty mark stands for none.

    Like each `_update_*`, it puts the changes that succeed in `shown`, and returns the errors of the others.
    """
    errors = []
    for place in shown | wanted:
        try:
            change(shown.get(place, {}), wanted.get(place, {}))
            shown[place] = wanted.get(place, {})
        except OSError as error:
            if place in wanted or isinstance(error, BlockingIOError):
                errors.append(str(error))
            else:
                shown[place] = {}  # the place has gone with its session
    return errors


# tmux panes


def _update_panes(shown: Marks, wanted: Marks, timeout: float) -> list[str]:
    by_socket: dict[str, Marks] = {}
    for place in shown | wanted:
        mark = wanted.get(place, {})
        is_shown = mark and mark.items() <= shown.get(place, {}).items()
        if not is_shown and (socket := place.partition(" ")[2]):
            by_socket.setdefault(socket, {})[place] = mark
    errors = []
    for socket, changes in by_socket.items():
        try:
            server = _set_pane_options(socket, changes, timeout)
            shown |= {place: mark and {**mark, "server": server} for place, mark in changes.items()}
        except programs.Failed as error:
            for place, mark in changes.items():
                server = fields.number(shown.get(place, {}), "server")
                if mark or records.is_running(server):
                    errors.append(str(error))
                    shown[place] = {"server": server}  # a server that stalls may still carry out the call
                else:
                    shown[place] = {}  # it has gone with its server
    return errors


def _set_pane_options(socket: str, changes: Marks, timeout: float) -> int:
    """Returns the server's pid."""
    commands = []
    for place, mark in changes.items():
        for field, option in _PANE_OPTIONS.items():
            setting = [option, mark[field]] if mark.get(field) else ["-u", option]
            commands.append(["set", "-qpt", place.partition(" ")[0], *setting])  # -q: the pane may be gone
    for start in range(0, len(commands), _COMMANDS_IN_ONE_CALL):
        batch = commands[start : start + _COMMANDS_IN_ONE_CALL]
        pid = tmux.run(socket, *batch, ["display-message", "-p", "#{pid}"], timeout=timeout).strip()
    return int(pid) if pid.isdecimal() else 0


# Terminal tabs


def _update_tabs(shown: Marks, wanted: Marks) -> list[str]:
    from ccstatus.system import terminals

    def change(before: Json, after: Json) -> None:
        terminal = after or before
        if (commands := _tab_commands(before, after)) and terminals.is_still_open(terminal):
            terminals.write(fields.text(terminal, "device"), "".join(f"\x1b]{each}\a" for each in commands))

    # By terminal and not by pid, so that a session's end does not reset the tab of its successor.
    by_terminal: Marks = {}
    for pid, mark in wanted.items():
        if terminal := terminals.of(int(pid)):
            by_terminal.setdefault(f"{terminal['leader']} {terminal['began']}", mark | terminal)
    return _update_each(shown, by_terminal, change)


def _tab_commands(before: Json, after: Json) -> list[str]:
    """The OSC commands from one mark to the next. Progress is always sent again, since it fades."""
    title, progress, color = (fields.text(after, part) for part in ("title", "progress", "color"))
    commands = []
    if title != fields.text(before, "title"):
        commands.append(f"0;{title}")
    if progress or fields.text(before, "progress"):
        commands.append(f"9;4;{progress or 0}")
    if color and color != fields.text(before, "color"):
        levels = zip(("red", "green", "blue"), bytes.fromhex(color[1:]), strict=True)
        commands += [f"6;1;bg;{primary};brightness;{level}" for primary, level in levels]
    elif not color and fields.text(before, "color"):
        commands.append("6;1;bg;*;default")
    return commands


# Tabby, whose plugin `tabby-claude-status` takes event files in the order of their names


def _update_tabby(shown: Marks, wanted: Marks) -> list[str]:
    # The plugin finds the tab by its shell's pid, which cannot be asked for after the session's end.
    located = {place: {**mark, "ancestors": process.ancestry(mark["pid"])} for place, mark in wanted.items()}
    return _update_each(shown, located, _tell_tabby)


def _tell_tabby(before: Json, after: Json) -> None:
    import tempfile

    if before.get("state") == after.get("state"):
        return
    mark = after or before
    folder = fields.text(mark, "folder") or f"{tempfile.gettempdir()}/tabby-claude-status.d"
    names = [_TABBY_EVENTS[after["state"]] if after else "SessionEnd"]
    if (before.get("state"), after.get("state")) == ("blocked", "working"):
        names.insert(0, _TABBY_EVENTS["idle"])  # the plugin does not let working replace a question
    now = probes.now_ms()
    about = {field: mark.get(field) for field in ("session", "cwd", "ancestors")}
    for moment, name in enumerate(names, start=now):
        path = f"{folder}/{moment}-{os.getpid()}-{_TABBY_OURS}{os.urandom(4).hex()}.json"
        files.replace(path, jsonl.encode({"ts": moment, "event": name, **about}))
    for name in os.listdir(folder):
        written = name.partition("-")[0]
        if f"-{_TABBY_OURS}" in name and written.isdecimal() and int(written) < now - _TABBY_STALE_MS:
            files.remove(f"{folder}/{name}")
