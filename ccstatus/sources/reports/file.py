"""Reads and writes the report file, as docs/reports.md describes it."""

from __future__ import annotations

from ccstatus import probes, store
from ccstatus.model import limits
from ccstatus.sources import validate
from ccstatus.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ccstatus.model.schema import Session

    class Report(TypedDict):
        session: Session
        says_unseen: bool
        rank: int  # among the files of one session
        written_at: int
        process_start: str
        process_began_at: int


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


def parse(content: bytes, written_at: int) -> Report | None:
    """The report in a file, or None if the process that it names has ended. Raises `validate.Invalid`."""
    given = validate.document(content, limits.SMALL_FILE_BYTES)
    given.whole_number("version", store.VERSION, str(store.VERSION))
    found = report(given, written_at)
    started = given.label("process_start")
    if found and started:
        return found if started == found["process_start"] else None
    return found if found and found["process_began_at"] <= written_at + probes.FILE_CLOCK_MS else None


def owner(content: bytes) -> int:
    """The pid in a file that may be faulty otherwise, or 0."""
    try:
        return validate.pid(validate.document(content, limits.SMALL_FILE_BYTES))
    except validate.Invalid:
        return 0


def modified_at(path: str) -> int:
    return probes.modified_ms(probes.stamp(path))


def read(session: Session) -> Report | None:
    """What `write` last wrote for the session's agent and id, if that still holds."""
    path = store.path(_name(session))
    try:
        return parse(probes.read_start(path, limits.SMALL_FILE_BYTES), modified_at(path))
    except (OSError, validate.Invalid):
        return None


def write(complete: Report) -> None:
    import orjson

    entry = {field: value for field, value in complete["session"].items() if value is not None}
    entry |= {
        "version": store.VERSION,
        "process_start": complete["process_start"],
        "machine": probes.machine(),
    }
    if len(orjson.dumps(entry)) > limits.SMALL_FILE_BYTES:
        longest = max(entry, key=lambda key: len(orjson.dumps(entry[key])))
        raise validate.Invalid(f"{longest}: makes the report larger than {limits.SMALL_FILE_BYTES >> 10} KiB")
    store.put(_name(complete["session"]), entry)


def _name(session: Session) -> str:
    """The entry's name. It is made as in version 1, so that a report replaces one from before an upgrade."""
    import hashlib

    identity = ascii((session["agent"], session["id"])).encode()
    return f"reports/{hashlib.sha256(identity).hexdigest()[:24]}"
