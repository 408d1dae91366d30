"""Fills in what a report leaves out, from the report before it. Pure."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ccstatus.model.schema import Session
    from ccstatus.sources.reports.files import Report


def complete(report: Report, earlier: Report | None) -> Report:
    """A copy with every time set: the earlier one for what goes on, else when the report was written."""
    given, now = report["session"], report["written_at"]
    before = earlier["session"] if earlier and _process(earlier) == _process(report) else None
    session = given.copy()

    if before and _goes_on(given, before):
        session["since"], finished = before["since"], before["unseen"]
        session["waits"] = _timed(given["waits"], before["waits"], ("kind", "label"), "since", now)
    else:
        asked = [wait["since"] for wait in given["waits"] if wait["since"] and given["state"] == "blocked"]
        session["since"] = given["since"] or min(asked, default=now)
        finished = before is not None and before["state"] in ("working", "blocked")
        session["waits"] = _timed(given["waits"], [], (), "since", session["since"])
    session["unseen"] = given["state"] == "idle" and (given["unseen"] if report["says_unseen"] else finished)

    tasks, ended = (before["tasks"], before["ended_tasks"]) if before else ([], [])
    session["tasks"] = _timed(given["tasks"], tasks, ("id",), "started_at", now)
    session["ended_tasks"] = _timed(given["ended_tasks"], ended, ("id", "status"), "ended_at", now)
    return {**report, "session": session}


def _process(report: Report) -> tuple[int, str]:
    return report["session"]["pid"], report["process_start"]


def _goes_on(given: Session, before: Session) -> bool:
    another_turn_ended = given["state"] == "idle" and given["unseen"] and not before["unseen"]
    return (
        given["state"] == before["state"]
        and given["since"] in (0, before["since"])
        and not another_turn_ended
    )


def _timed(
    items: Sequence[Any], earlier: Sequence[Any], identity: tuple[str, ...], time: str, now: int
) -> list[Any]:
    """Copies of the items. One without a time takes that of an earlier one with the same identity."""
    times: dict[tuple[str, ...], list[int]] = {}
    for item in reversed(earlier):
        times.setdefault(tuple(item[key] for key in identity), []).append(item[time])
    timed = []
    for item in items:
        known = times.get(tuple(item[key] for key in identity))
        inherited = known.pop() if known else now
        timed.append({**item, time: item[time] or inherited})
    return timed
