"""Sessions that any agent or script publishes, through `ccstatus report` or as files of its own."""

from typing import Any

from ccstatus import probes, store
from ccstatus.model.schema import Json, Session, Wait
from ccstatus.reading.scan import Scan
from ccstatus.sources import silence
from ccstatus.sources.claude.registry import Entry
from ccstatus.sources.claude.transcript import tasks
from ccstatus.sources.claude.transcript.reader import Reader
from ccstatus.sources.reports import file
from ccstatus.sources.reports.file import Report
from ccstatus.system import files, process

Memory = dict[tuple[str, ...], tuple[Report, Json]]  # each session's last report, and its saved reader

_ABANDONED_MS = 30 * 24 * 3600_000  # another machine's file goes when it is this old
_BLANK_MS = 60_000  # time enough for a writer that fills its file in place


def collect(scan: Scan, memory: Memory) -> list[Session]:
    rivals: dict[tuple[str, str], dict[str, Report]] = {}
    for path in map(store.path, store.names(scan, "reports")):
        if report := _read(scan, path):
            rivals.setdefault((report["session"]["agent"], report["session"]["id"]), {})[path] = report

    earlier = memory.copy()
    memory.clear()
    for identity, by_path in rivals.items():
        report = _winner(scan, by_path)
        key = ("reports", *identity, str(report["session"]["pid"]), report["process_start"])
        last_report, reader = earlier.get(key, (None, {}))
        memory[key] = complete(report, last_report), reader
    return [_session(scan, key, report, reader) for key, (report, reader) in memory.items()]


def _read(scan: Scan, path: str) -> Report | None:
    """Reads a report file. A faulty one becomes a problem, and one whose process has ended is removed."""

    def written_at() -> int:
        return min(files.modified_at(path) or scan.now, scan.now)

    try:
        found = scan.parsed(path, lambda content: file.parse(content, written_at()))
    except OSError as error:
        scan.unreadable(path, error)
        return None
    if not found:
        return None  # its writer has just taken it back
    report, pid = found["report"], found["pid"]
    if report and scan.lives(pid, report["process_start"]):
        return report
    if found["is_blank"]:
        if scan.now < written_at() + _BLANK_MS:
            scan.problem(path, "empty; expected one JSON object", "note")
            scan.expire_at(written_at() + _BLANK_MS)
        else:
            files.remove(path)
    elif found["fault"] and (scan.lives(pid) if pid else written_at() > process.boot_time()):
        text, quote = found["fault"]
        scan.problem(path, text, quote=quote)
    elif found["is_ours"] or scan.now - written_at() > _ABANDONED_MS:
        if found["open_turn"]:
            scan.cut_off.add(found["open_turn"])
        files.remove(path)
    return None


def _winner(scan: Scan, by_path: dict[str, Report]) -> Report:
    if len(by_path) == 1:
        return next(iter(by_path.values()))  # spares every quiet refresh a stat

    def precedence(path: str) -> tuple[int, int]:
        return by_path[path]["rank"], (scan.stamp(path) or (0, 0))[probes.MODIFIED_NS]

    return by_path[max(by_path, key=precedence)]


def _session(scan: Scan, key: tuple[str, ...], report: Report, saved_reader: Json) -> Session:
    session = report["session"].copy()
    if not session["pane"]:
        session["pane"] = process.pane(scan.variables(session["pid"], report["process_start"]))
        scan.pane_claims[session["key"]] = session["pid"]
    if path := session["transcript"]:
        reader = Reader(key, report["process_began_at"]).restore(saved_reader)
        try:
            _add_transcript_tasks(scan, reader, path, session)
            silence.mark(scan, session, [path, *reader.agents.files])
        except OSError as error:
            scan.unreadable(path, error)
        saved_reader.update(reader.save())
    return session


def _add_transcript_tasks(scan: Scan, reader: Reader, path: str, session: Session) -> None:
    reader.enter(path, path)
    reader.advance(scan, lambda _session, at, _writer, _task: at >= reader.since)
    reported = session.copy()
    session.update({"tasks": [], "ended_tasks": []})
    tasks.add_to(scan, reader, session, Entry({}))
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
        general: Wait = {"kind": "other", "label": "", "since": before["since"]}
        session["waits"] = _timed_waits(given["waits"], before["waits"] or [general], now)
    else:
        asked = [wait["since"] for wait in given["waits"] if wait["since"] and given["state"] == "blocked"]
        session["since"] = given["since"] or min(asked, default=now)
        finished = before is not None and before["state"] in ("working", "blocked")
        session["waits"] = _timed_waits(given["waits"], [], session["since"])
    session["unseen"] = given["state"] == "idle" and (given["unseen"] if report["says_unseen"] else finished)
    if given["state"] != "working" and given["held_up"] != "suspended":
        session.update({"held_up": None, "held_up_since": None})
    if session["held_up"] and not given["held_up_since"]:
        same = before if before and before["held_up"] == given["held_up"] else None
        session["held_up_since"] = same["held_up_since"] if same else now
    if given["question"] and not given["asked_at"]:
        same = before if before and before["question"] == given["question"] else None
        session["asked_at"] = same["asked_at"] if same else now

    tasks, ended = (before["tasks"], before["ended_tasks"]) if before else ([], [])
    session["tasks"] = _timed_tasks(given["tasks"], tasks, "started_at", now)
    session["ended_tasks"] = _timed_tasks(given["ended_tasks"], ended, "ended_at", now)
    return {**report, "session": session}


def _process(report: Report) -> tuple[int, str]:
    return report["session"]["pid"], report["process_start"]


def _goes_on(given: Session, before: Session) -> bool:
    is_new_turn = given["state"] == "idle" and given["unseen"] and not before["unseen"]
    return given["state"] == before["state"] and given["since"] in (0, before["since"]) and not is_new_turn


def _timed_waits(waits: list[Wait], earlier: list[Wait], now: int) -> list[Wait]:
    """Copies of the waits. One without a time continues the earlier one with its label, or in its place."""
    places: dict[tuple[str, str], list[int]] = {}
    for place, wait in reversed(list(enumerate(earlier))):
        places.setdefault((wait["kind"], wait["label"]), []).append(place)
    continues = {}
    for place, wait in enumerate(waits):
        if alike := places.get((wait["kind"], wait["label"])):
            continues[place] = alike.pop()
    unclaimed = set(range(len(earlier))) - set(continues.values())
    continues = {place: place for place in unclaimed} | continues
    times = {place: earlier[old_place]["since"] for place, old_place in continues.items()}
    return [{**wait, "since": wait["since"] or times.get(place, now)} for place, wait in enumerate(waits)]


def _timed_tasks(tasks: list[Any], earlier: list[Any], time: str, now: int) -> list[Any]:
    """Copies of the tasks. One without that time takes it from the earlier one with its id and status."""
    known = {(task["id"], task.get("status")): task[time] for task in earlier}
    return [{**task, time: task[time] or known.get((task["id"], task.get("status")), now)} for task in tasks]
