"""One refresh: prints the line that was drawn last time, unless something has made it out of date."""

from __future__ import annotations

import os
import sys

from ccstatus import cache, probes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ccstatus.cache import Cache, Line, RequestKey
    from ccstatus.model.schema import Options


# Whatever in the environment can change a line, or the channels that an announcement can reach.
_SURROUNDINGS = ("NO_COLOR", "TMUX", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY")
_REMEMBERED_REQUESTS = 32


def request_key(arguments: list[str]) -> RequestKey:
    return *arguments, os.isatty(1), *map(os.environ.get, _SURROUNDINGS)


def print_line(key: RequestKey, options: Options, state: Cache) -> None:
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


def line(key: RequestKey, options: Options, state: Cache) -> str:
    """The line for a request, with `state` brought up to date and saved. Never raises."""
    try:
        found = cache.check(state)
        changed = found != "current"
        if found == "stale":
            from ccstatus import collect

            collect.update(state)
        line_key = (*key, options["asking_session"])
        drawn = state["lines"].get(line_key)
        if drawn is None or not drawn["since"] <= probes.now_ms() < drawn["until"]:
            drawn, changed = _draw(options, state), True
            _remember(state["requests"], key, options)
            _remember(state["lines"], line_key, drawn)
        if changed:
            cache.save(state)
        return drawn["text"]
    except Exception as error:
        return _marker(error, options, state)


def _draw(options: Options, state: Cache) -> Line:
    from ccstatus import collect, render
    from ccstatus.store import seen_snoozed

    result, now = collect.unpack(state), probes.now_ms()
    if options["viewing"] and seen_snoozed.see_pane(
        state["directory"], result["snapshot"], options["viewing"]
    ):
        collect.update(state)
        result = collect.unpack(state)
    text, until = render.render(result["snapshot"], result["settings"], options, now)
    if options["notify"]:
        from ccstatus import alerts

        until = min(until, alerts.dispatch(result, state["directory"], now))
    return {"text": text, "since": now, "until": until}


def _marker(error: Exception, options: Options, state: Cache) -> str:
    """The line for a refresh that failed. Drops the state, which may be the cause."""
    from ccstatus import collect, config, render
    from ccstatus.store import last_error

    summary = last_error.record(state["directory"], error)
    state.update(cache.empty(state["directory"]))
    cache.save(state)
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
