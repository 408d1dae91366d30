"""One refresh: check the saved result against its inputs, and do only the work that is out of date."""

from __future__ import annotations

import os
import time

from ccstatus import inputs
from ccstatus import state as state_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from ccstatus.collect import Result
    from ccstatus.model import Snapshot
    from ccstatus.state import Line, State

    RequestKey = tuple[object, ...]

    class Options(TypedDict):
        format: str
        max_width: int | None
        template: str | None
        notify: bool
        viewing: str | None
        at_terminal: bool
        color: bool
        asking_session: str | None


# Whatever in the environment can change a line, or the channels that an announcement can reach.
_SURROUNDINGS = ("NO_COLOR", "TMUX", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY")
_REMEMBERED_REQUESTS = 32
_PATIENCE_WITHOUT_STATE_MS = 10_000


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def request_key(arguments: list[str]) -> RequestKey:
    return *arguments, os.isatty(1), *map(os.environ.get, _SURROUNDINGS)


def print_line(key: RequestKey, options: Options, state: State) -> None:
    if options["format"] == "statusline":
        options = {**options, "asking_session": _asking_session()}
    write(line(key, options, state))


def write(text: str) -> bool:
    """Prints one line as UTF-8 in any locale. False if nobody reads it."""
    try:
        with open(1, "wb", closefd=False) as stdout:
            stdout.write(f"{text}\n".encode(errors="replace"))
    except OSError:
        return False
    return True


def line(key: RequestKey, options: Options, state: State) -> str:
    """The line for a request, with `state` brought up to date and saved. Never raises."""
    try:
        changed = _update(state)
        line_key = (*key, options["asking_session"])
        drawn = state["lines"].get(line_key)
        if drawn is None or not drawn["since"] <= now_ms() < drawn["until"]:
            drawn, changed = _draw(options, state), True
            _remember(state["requests"], key, options)
            _remember(state["lines"], line_key, drawn)
        if changed:
            state_file.save(state)
        return drawn["text"]
    except Exception as error:
        from ccstatus import failure

        return failure.recover(error, options, state)


def current_result() -> Result:
    """The snapshot and the settings, for commands and other programs."""
    from ccstatus import collect

    state = state_file.load()
    if _update(state):
        state_file.save(state)
    return collect.unpack(state)


def current_snapshot() -> Snapshot:
    return current_result()["snapshot"]


def _update(state: State) -> bool:
    """Brings the result up to date. True if that leaves something to save."""
    began = now_ms()
    if state["since"] <= began < state["until"] and inputs.unchanged(state["inputs"]):
        grown = [c for c in state["cursors"].values() if inputs.look("stamp", c["path"]) != c["stamp"]]
        if not grown:
            return False
        from ccstatus import follow

        if all(map(follow.skip_unmarked, grown)):
            return True
    from ccstatus import collect

    # Progress that cannot be saved would never add up, so then this run has to finish the backlog.
    while collect.rebuild(state, now_ms())["catching_up"] and not state_file.save(state):
        if now_ms() - began > _PATIENCE_WITHOUT_STATE_MS:
            break
    return True


def _draw(options: Options, state: State) -> Line:
    from ccstatus import collect, marks, render

    result, now = collect.unpack(state), now_ms()
    if options["viewing"] and marks.see_pane(state["directory"], result["snapshot"], options["viewing"]):
        _update(state)
        result = collect.unpack(state)
    text, until = render.render(result["snapshot"], result["settings"], options, now)
    if options["notify"]:
        from ccstatus import alerts

        until = min(until, alerts.dispatch(result, state["directory"], now))
    return {"text": text, "since": now, "until": until}


def _remember(recent: dict[RequestKey, Any], key: RequestKey, value: object) -> None:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > _REMEMBERED_REQUESTS:
        del recent[next(iter(recent))]


def _asking_session() -> str | None:
    """The id in the JSON that Claude Code hands its status line. A parser would triple the cost."""
    if os.isatty(0):
        return None
    with open(0, "rb", closefd=False) as stdin:
        after_key = stdin.read(1 << 20).partition(b'"session_id"')[2]
    return after_key.partition(b'"')[2].partition(b'"')[0].decode(errors="replace")[:200] or None
