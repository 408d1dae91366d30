"""The reports whose processes run, as sessions."""

from __future__ import annotations

from ccstatus import probes, store
from ccstatus.sources.claude.transcript import reader, tasks
from ccstatus.sources.reports import history
from ccstatus.system import files as own_files
from ccstatus.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ccstatus.model.schema import Session
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.claude.transcript.reader import Reading
    from ccstatus.sources.reports.files import Report

    class Known(TypedDict):
        report: Report
        track: Reading

    Fault = tuple[
        str, str, int
    ]  # what is wrong with a file, a quote from it, and the pid that it names, or 0
    Memory = dict[tuple[str, ...], Known]


def sessions(scan: Scan, names: list[str], memory: Memory) -> list[Session]:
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
            "report": history.complete(report, known["report"] if known else None),
            "track": known["track"] if known else reader.new(key, report["process_began_at"]),
        }
    return [_session(scan, known) for known in memory.values()]


def _read(scan: Scan, path: str) -> Report | None:
    """Names a faulty file in `problems`, and removes one whose process has ended."""

    def parse(content: bytes) -> Report | Fault | None:
        from ccstatus.sources import validate
        from ccstatus.sources.reports import files

        try:
            return files.parse(content, min(files.modified_at(path), scan.now))
        except validate.Invalid as fault:
            return fault.text, fault.quote, files.owner(content)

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
        own_files.remove(path)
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
            _add_transcript_tasks(scan, known["track"], path, session)
        except OSError as error:
            scan.unreadable(path, error)
    return session


def _add_transcript_tasks(scan: Scan, track: Reading, path: str, session: Session) -> None:
    reader.enter(track, path)["path"] = path
    reader.advance(scan, track)
    running, ended = session["tasks"], session["ended_tasks"]
    session["tasks"], session["ended_tasks"] = [], []
    tasks.add_to(scan, track, session)
    # The transcript knows better about a task that the report lists too.
    followed = {task["id"] for task in (*session["tasks"], *session["ended_tasks"])}
    session["tasks"] += [task for task in running if task["id"] not in followed]
    session["ended_tasks"] += [task for task in ended if task["id"] not in followed]
