"""Makes sessions of the reports whose processes run."""

from __future__ import annotations

from ccstatus import probes, store
from ccstatus.sources.claude.transcript import reader, tasks
from ccstatus.system import files, process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from ccstatus.model.schema import Session
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.reports.file import Report

    class Known(TypedDict):
        report: Report
        reading: reader.Reading

    Fault = tuple[str, str, int]  # what is wrong with a file, a quote from it, and its pid or 0
    Memory = dict[tuple[str, ...], Known]


def all_from(scan: Scan, names: list[str], memory: Memory) -> list[Session]:
    rivals: dict[tuple[str, str], dict[str, Report]] = {}
    for path in map(store.path, names):
        if report := _read(scan, path):
            rivals.setdefault((report["session"]["agent"], report["session"]["id"]), {})[path] = report

    earlier = memory.copy()
    memory.clear()
    for identity, by_path in rivals.items():
        report = _winner(scan, by_path)
        key = ("reports", *identity, str(report["session"]["pid"]), report["process_start"])
        known = earlier.get(key)
        memory[key] = {
            "report": complete(report, known["report"] if known else None),
            "reading": known["reading"] if known else reader.new(key, report["process_began_at"]),
        }
    return [_session(scan, known) for known in memory.values()]


def _read(scan: Scan, path: str) -> Report | None:
    """Reads a report file. A faulty one becomes a problem, and one whose process has ended is removed."""

    def parse(content: bytes) -> Report | Fault | None:
        from ccstatus.sources import validate
        from ccstatus.sources.reports import file

        try:
            return file.parse(content, min(file.modified_at(path), scan.now))
        except validate.Invalid as fault:
            return fault.text, fault.quote, file.owner(content)

    try:
        found = scan.parsed(path, parse)
    except FileNotFoundError:
        return None  # its writer has just taken it back
    except OSError as error:
        found = str(error.strerror), "", 0
    if isinstance(found, dict) and scan.lives(found["session"]["pid"], found["process_start"]):
        return found
    if isinstance(found, tuple) and (not found[2] or scan.lives(found[2])):
        scan.problem(path, found[0], quote=found[1])
    else:
        files.remove(path)
    return None


def _winner(scan: Scan, by_path: dict[str, Report]) -> Report:
    if len(by_path) == 1:
        return next(iter(by_path.values()))  # spares every quiet refresh a stat

    def precedence(path: str) -> tuple[int, int]:
        return by_path[path]["rank"], (scan.stamp(path) or (0, 0))[probes.MODIFIED_NS]

    return by_path[max(by_path, key=precedence)]


def _session(scan: Scan, known: Known) -> Session:
    report = known["report"]
    session = report["session"].copy()
    variables = scan.variables(session["pid"], report["process_start"])
    session["pane"] = session["pane"] or process.pane(variables)
    if path := session["transcript"]:
        try:
            _add_transcript_tasks(scan, known["reading"], path, session)
        except OSError as error:
            scan.unreadable(path, error)
    return session


def _add_transcript_tasks(scan: Scan, reading: reader.Reading, path: str, session: Session) -> None:
    reader.enter(reading, path)["path"] = path
    reader.advance(scan, reading)
    reported = session.copy()
    session.update({"tasks": [], "ended_tasks": []})
    tasks.add_to(scan, reading, session)
    # The transcript knows better about a task that the report lists too.
    followed = {task["id"] for task in (*session["tasks"], *session["ended_tasks"])}
    session["tasks"] += [task for task in reported["tasks"] if task["id"] not in followed]
    session["ended_tasks"] += [task for task in reported["ended_tasks"] if task["id"] not in followed]


def complete(report: Report, earlier: Report | None) -> Report:
    """Fills in a report's times: from the earlier report for what goes on, else when it was written."""
    given = report["session"]
    now = report["written_at"]
    before = earlier["session"] if earlier and _process(earlier) == _process(report) else None
    session = given.copy()

    if before and _goes_on(given, before):
        session["since"] = before["since"]
        finished = before["unseen"]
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
    is_new_turn = given["state"] == "idle" and given["unseen"] and not before["unseen"]
    return given["state"] == before["state"] and given["since"] in (0, before["since"]) and not is_new_turn


def _timed(items: list[Any], earlier: list[Any], identity: tuple[str, ...], time: str, now: int) -> list[Any]:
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
