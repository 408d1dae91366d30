"""Reads and writes the report file, as docs/scripting.md describes it."""

from typing import TypedDict

from ccstatus import probes, store
from ccstatus.model import limits
from ccstatus.model.schema import Session
from ccstatus.reading import jsonl
from ccstatus.sources import validate
from ccstatus.store import migrations
from ccstatus.system import files, process


class Report(TypedDict):
    session: Session
    says_unseen: bool
    rank: int  # among the files of one session
    written_at: int
    process_start: str
    process_began_at: int


class Contents(TypedDict):
    report: Report | None  # None if the file is faulty, or its process does not run here
    fault: tuple[str, str] | None  # what is wrong with the file, and a quote from it
    pid: int  # 0 if it cannot be read
    is_ours: bool  # its pid counts on this machine
    is_blank: bool  # as a power cut leaves a file
    open_turn: str  # the session's key, if its writer would not leave the file like this at an exit


_HIGHEST_RANK = 1 << 53


def report(given: validate.Fields, written_at: int) -> Report | None:
    """The report in some JSON, or None if its process has ended. Raises `validate.Invalid`."""
    session = validate.session(given, probes.machine())
    born = process.birth(session["pid"])
    if not born:
        return None
    return {
        "session": session,
        "says_unseen": given.has("unseen"),
        "rank": given.whole_number("rank", _HIGHEST_RANK, "a positive number") if given.has("rank") else 0,
        "written_at": written_at,
        "process_start": born[0],
        "process_began_at": born[1],
    }


def parse(content: bytes, written_at: int) -> Contents:
    """What a file says. One that names no machine is taken for the first machine's."""
    is_ours, is_blank = migrations.is_first_machine(), not content.strip(b"\0 \n")
    found = Contents(report=None, fault=None, pid=0, is_ours=is_ours, is_blank=is_blank, open_turn="")
    try:
        given = validate.document(content, limits.SMALL_FILE_BYTES)
        if machine := given.label("machine"):
            found["is_ours"] = machine == probes.machine()
        found["pid"] = validate.pid(given)
        given.whole_number("version", store.version("reports"), str(store.version("reports")))
        reported = report(given, written_at)
        if given.flag("removed_at_exit") and given.label("state") in ("working", "blocked"):
            found["open_turn"] = validate.session(given, probes.machine())["key"]
        if reported and _is_its_process(given, reported):
            found["report"] = reported
    except validate.Invalid as fault:
        found["fault"] = fault.text, fault.quote
    return found


def _is_its_process(given: validate.Fields, reported: Report) -> bool:
    """Whether the process that has the file's pid now is the one that the file means."""
    if started := given.label("process_start"):
        return started == reported["process_start"]
    if given.label("machine") not in ("", probes.machine()):
        return False
    return reported["process_began_at"] <= reported["written_at"] + probes.FILE_CLOCK_MS


def read(session: Session) -> Report | None:
    """What `write` last wrote for the session's agent and id, if its process still runs."""
    path = store.path(_name(session))
    try:
        content = probes.read_start(path, limits.SMALL_FILE_BYTES)
        return parse(content, files.modified_at(path))["report"]
    except OSError:
        return None


def write(complete: Report) -> None:
    entry = {field: value for field, value in complete["session"].items() if value is not None}
    entry |= {"process_start": complete["process_start"], "machine": probes.machine()}
    if len(jsonl.encode(entry | {"version": store.version("reports")})) > limits.SMALL_FILE_BYTES:
        longest = max(entry, key=lambda key: len(jsonl.encode(entry[key])))
        raise validate.Invalid(f"{longest}: makes the report larger than {limits.SMALL_FILE_BYTES >> 10} KiB")
    store.put(_name(complete["session"]), entry)


def _name(session: Session) -> str:
    import hashlib

    machine = () if migrations.is_first_machine() else (probes.machine(),)  # the first has version 1's names
    identity = ascii((session["agent"], session["id"], *machine)).encode()
    return f"reports/{hashlib.sha256(identity).hexdigest()[:24]}"
