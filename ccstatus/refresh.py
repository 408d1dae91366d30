"""One refresh: prints the line that was drawn last time, unless something has made it out of date."""

import os
import sys

from ccstatus import cache, probes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ccstatus.model.schema import Cache, Line, Options, Request

# The variables that can change a line, or the channels that an announcement can reach.
_ENVIRONMENT = (
    *("NO_COLOR", "COLORTERM", "COLUMNS"),
    *("TMUX", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY"),
)
_RETRY_MS = 5000

# The marker for when even the code that draws it fails, as in a broken installation.
_BARE_MARKER = "! ccstatus doctor"
_BARE_JSON_MARKERS = {
    "waybar": f'{{"text":"{_BARE_MARKER}","tooltip":"","class":["idle","degraded"],"alt":"idle"}}',
    "json": '{"schema":1,"catching_up":false,"degraded":true,"problems":["ccstatus failed"],'
    '"problem_details":[{"source":"ccstatus","level":"fault"}],"counts":{"sessions":0,"blocked":0,"error":0,'
    '"working":0,"idle":0,"unknown":0,"unseen":0,"tasks":0},"sessions":[],"died":[],"leftovers":[]}',
}


def request_key(arguments: list[str]) -> str:
    return probes.digest(arguments, os.isatty(1), *map(os.environ.get, _ENVIRONMENT))


def print_line(request: "Request") -> None:
    options = request["options"]
    if options["format"] == "statusline":
        options["asking_session"] = _asking_session()
    write(line(request, cache.load()))


def write(text: str) -> bool:
    """Prints one line as UTF-8 in any locale. False if nobody reads it."""
    try:
        with open(1, "wb", closefd=False) as stdout:
            stdout.write(f"{text}\n".encode(errors="replace"))
    except OSError:
        return False
    return True


def line(request: "Request", cached: "Cache") -> str:
    """The line for a request. Brings the cache up to date and saves what changed. Never raises."""
    options = request["options"]
    try:
        _update(cached)
        drawn = request["lines"].get(options["asking_session"])
        if drawn is None or not holds(drawn, cached):
            drawn = draw(options, cached, lambda now: _fork_alerts(request, cached, now))
            _save(request, cached, drawn)
        return drawn["text"]
    except Exception as error:
        return marker(error, options, cached)


def holds(drawn: "Line", cached: "Cache") -> bool:
    is_in_time = drawn["since"] <= probes.now_ms() < min(drawn["until"], drawn["alerts_due"])
    return is_in_time and drawn["revision"] == cached["revision"]


def draw(options: "Options", cached: "Cache", start_alerts: "Callable[[int], int]") -> "Line":
    """Marks what the person is looking at as seen, renders the line, and starts the alerts.

    `start_alerts` takes the time, and returns when to look at them again.
    """
    from ccstatus import collect, render
    from ccstatus.collect import visits

    result = cache.result_of(cached)
    viewing = options["viewing"]
    if viewing is not None and visits.see_pane(result["snapshot"], result["unread"], viewing):
        _update(cached)
        result = cache.result_of(cached)
    now = probes.now_ms()
    text, until = render.render(result["snapshot"], result["settings"], options, now)
    drawn: Line = {
        "text": text,
        "revision": cached["revision"],
        "since": now,
        "until": until,
        "alerts_due": until,
    }
    if not options["notify"]:
        return drawn
    try:
        return {**drawn, "alerts_due": start_alerts(now)}
    except Exception as error:
        from ccstatus.system import last_error

        # The line is still right, so it stays, with the marker.
        snapshot = collect.with_failure(result["snapshot"], last_error.record(error))
        text, _ = render.render(snapshot, result["settings"], options, now)
        return {**drawn, "text": text, "alerts_due": now + _RETRY_MS}


def marker(error: Exception, options: "Options", cached: "Cache") -> str:
    """The line for a refresh that failed. Records the failure, and drops the cache, a likely cause."""
    cached.update(cache.empty())
    try:
        from ccstatus.system import last_error

        summary = last_error.record(error)
        cache.save(cache.empty())
        from ccstatus import collect, config, render

        snapshot = collect.with_failure(collect.assemble([], [], catching_up=False), summary)
        return render.render(snapshot, config.defaults(), {**options, "template": None}, 0)[0]
    except Exception:
        return bare_marker(options["format"])


def bare_marker(format: str, text: str = _BARE_MARKER) -> str:
    """The marker in a format, made with no import. `text` is not escaped."""
    return _BARE_JSON_MARKERS.get(format, _BARE_MARKER).replace(_BARE_MARKER, text)


def _update(cached: "Cache") -> None:
    found = cache.check(cached)
    if found == "grown":
        cache.save_progress(cached)
    elif found == "stale":
        from ccstatus import collect

        collect.scan_and_save(cached)


def _save(request: "Request", cached: "Cache", drawn: "Line") -> None:
    request["lines"] = {who: kept for who, kept in request["lines"].items() if holds(kept, cached)}
    request["lines"][request["options"]["asking_session"]] = drawn
    cache.save_request(request)


def _fork_alerts(request: "Request", cached: "Cache", now: int) -> int:
    """Starts the alerts in workers. One that is done prolongs the saved line, which spares a redraw."""
    from ccstatus import alerts

    def prolong(due: int) -> None:
        latest = cache.load_request(request["key"]) or request
        drawn = latest["lines"].get(request["options"]["asking_session"])
        if drawn and holds(drawn, cached) and due > drawn["alerts_due"]:
            _save({**request, "lines": latest["lines"]}, cached, {**drawn, "alerts_due": due})

    return alerts.dispatch(cached, now, prolong)


def _asking_session() -> str | None:
    """The session id in the JSON that Claude Code hands its status line. A parser would triple the cost."""
    if not sys.stdin or sys.stdin.isatty():
        return None
    after_key = sys.stdin.buffer.read(1 << 20).partition(b'"session_id"')[2]
    return after_key.partition(b'"')[2].partition(b'"')[0].decode(errors="replace")[:200] or None
