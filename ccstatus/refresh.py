"""One refresh: prints the line that was drawn last time, unless something has made it out of date."""

from __future__ import annotations

import os
import sys

from ccstatus import cache, inputs
from ccstatus import state as state_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ccstatus.model import Options
    from ccstatus.state import Line, RequestKey, State


# Whatever in the environment can change a line, or the channels that an announcement can reach.
_SURROUNDINGS = ("NO_COLOR", "TMUX", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY")
_REMEMBERED_REQUESTS = 32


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
        changed = cache.update(state)
        line_key = (*key, options["asking_session"])
        drawn = state["lines"].get(line_key)
        if drawn is None or not drawn["since"] <= inputs.now_ms() < drawn["until"]:
            drawn, changed = _draw(options, state), True
            _remember(state["requests"], key, options)
            _remember(state["lines"], line_key, drawn)
        if changed:
            state_file.save(state)
        return drawn["text"]
    except Exception as error:
        return _marker(error, options, state)


def _draw(options: Options, state: State) -> Line:
    from ccstatus import collect, marks, render

    result, now = collect.unpack(state), inputs.now_ms()
    if options["viewing"] and marks.see_pane(state["directory"], result["snapshot"], options["viewing"]):
        cache.update(state)
        result = collect.unpack(state)
    text, until = render.render(result["snapshot"], result["settings"], options, now)
    if options["notify"]:
        from ccstatus import alerts

        until = min(until, alerts.dispatch(result, state["directory"], now))
    return {"text": text, "since": now, "until": until}


def _marker(error: Exception, options: Options, state: State) -> str:
    """The line for a refresh that failed. Drops the state, which may be the cause."""
    from ccstatus import collect, config, failure, render

    summary = failure.record(state["directory"], error)
    state.update(state_file.empty(state["directory"]))
    state_file.save(state)
    snapshot = collect.assemble([], {f"ccstatus failed: {summary}": True}, catching_up=False)
    return render.render(snapshot, config.defaults(), {**options, "template": None}, 0)[0]


def _remember(recent: dict[RequestKey, Any], key: RequestKey, value: object) -> None:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > _REMEMBERED_REQUESTS:
        del recent[next(iter(recent))]


def _asking_session() -> str | None:
    """The id in the JSON that Claude Code hands its status line. A parser would triple the cost."""
    if not sys.stdin or sys.stdin.isatty():
        return None
    after_key = sys.stdin.buffer.read(1 << 20).partition(b'"session_id"')[2]
    return after_key.partition(b'"')[2].partition(b'"')[0].decode(errors="replace")[:200] or None
