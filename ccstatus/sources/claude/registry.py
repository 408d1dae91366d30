"""Claude Code's registry, `<root>/sessions/<pid>.json`: who lives, and what each says it is doing."""

import sys
from collections.abc import Iterator
from typing import TypedDict

from ccstatus import probes
from ccstatus.model import fields, sessions, text
from ccstatus.reading import jsonl
from ccstatus.reading.scan import Scan
from ccstatus.sources import profiles
from ccstatus.sources.claude import containers


class Entry(TypedDict):
    session_id: str
    cwd: str
    started_at: int
    process_start: str
    pid_domain: str
    inner_pid: int  # its own pid, if it runs in a container and was found from here
    status: str
    status_since: int
    updated_at: int
    waiting_for: str
    prompted_at: int
    session_since: int
    name: str
    title: str
    pane_id: str
    version: str
    in_terminal: bool
    by_sdk: bool
    in_background: bool
    is_watched: bool  # somebody is attached to it in the background
    job_id: str
    desktop_id: str
    not_a_session: str  # why not, or empty


NEWEST_TRIED = "2.1.358"
_PID_DIGITS = 10


def roots(scan: Scan) -> list[str]:
    """Every profile's folder, once."""
    return profiles.find(scan, ".claude", "CLAUDE_CONFIG_DIR", "sessions", *scan.settings["roots"])


def entries(scan: Scan, root: str) -> Iterator[tuple[int, Entry | None]]:
    """Each pid in the registry, with its entry if that can be read. Other files there hold secrets."""
    table = containers.ProcessTable()
    for name in scan.names(f"{root}/sessions"):
        digits = name.removesuffix(".json")
        if digits != name and digits.isascii() and digits.isdigit() and len(digits) <= _PID_DIGITS:
            try:
                entry = scan.parsed(f"{root}/sessions/{name}", _parse)
                yield _from_here(scan, table, int(digits), entry) if entry else (int(digits), None)
            except IsADirectoryError:
                yield int(digits), None
            except OSError as error:
                scan.unreadable(f"{root}/sessions/{name}", error)


def latest_entries(scan: Scan) -> list[tuple[str, int, Entry]]:
    """Each process's root, pid and entry. A copy of a profile has stale entries for the same processes."""
    latest: dict[object, tuple[str, int, Entry]] = {}
    for root in roots(scan):
        try:
            found = [(root, pid, entry) for pid, entry in entries(scan, root) if entry]
        except OSError as error:
            scan.unreadable(f"{root}/sessions", error)
            continue
        for item in found:
            _, pid, entry = item
            process = pid, entry["process_start"], entry["pid_domain"]
            latest[process] = max(latest[process], item, key=_freshness) if process in latest else item
    return list(latest.values())


def _from_here(scan: Scan, table: containers.ProcessTable, pid: int, entry: Entry) -> tuple[int, Entry]:
    """A container's entry with our pid for its process. That is looked for once, and kept past its end."""
    if not is_foreign(entry) or sys.platform != "linux":
        return pid, entry
    process = entry["pid_domain"], pid, entry["process_start"]
    ours = scan.memo(("container", *process), None, lambda: table.find(*process))
    return (ours, {**entry, "inner_pid": pid}) if ours else (pid, entry)


def _freshness(item: tuple[str, int, Entry]) -> tuple[int, int]:
    """Ranks the later entry higher and, of two equal ones, the original above the copy."""
    root, pid, entry = item
    _, _, changed_ns, _ = probes.peek(f"{root}/sessions/{entry['inner_pid'] or pid}.json") or (0, 0, 0, 0)
    return entry["updated_at"], -changed_ns


def key(pid: int, entry: Entry) -> str:
    return sessions.key(
        entry["pid_domain"] or probes.machine(), entry["inner_pid"] or pid, entry["process_start"]
    )


def is_foreign(entry: Entry) -> bool:
    """Whether the pid is another machine's or container's, so that it says nothing here."""
    is_elsewhere = bool(entry["pid_domain"]) and probes.machine() not in (entry["pid_domain"], "")
    return is_elsewhere and not entry["inner_pid"]


def is_prompting(entry: Entry) -> bool:
    """Whether it waits for an answer, and not in a menu that the person has opened."""
    return entry["status"] == "waiting" and entry["waiting_for"] != "dialog open"


def is_in_turn(entry: Entry) -> bool:
    return not entry["not_a_session"] and (entry["status"] == "busy" or is_prompting(entry))


def why_left_out(scan: Scan, pid: int, entry: Entry) -> str:
    """Why this entry is not shown, or ""."""
    if entry["not_a_session"] or is_foreign(entry):
        return entry["not_a_session"]
    return "" if scan.lives(pid, entry["process_start"]) else "its process has ended"


def version_numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.partition("-")[0].split(".") if part.isdecimal())


def _parse(content: bytes) -> Entry:
    given = jsonl.parse_file(content)

    def word(key: str) -> str:
        return text.label(fields.text(given, key))

    session_id, kind, name = word("sessionId"), word("kind"), word("name")
    if not session_id or "/" in session_id:
        raise ValueError("no session id")
    not_a_session = ""
    if given.get("spare"):
        not_a_session = "it is a spare process"
    elif given.get("parkedJobId"):
        not_a_session = "its session went on in the background"
    elif kind in ("daemon", "daemon-worker"):
        not_a_session = "it is part of the daemon"
    started_at = fields.number(given, "startedAt")
    session_since = fields.number(given, "sessionSince")
    # The entry keeps the last session's title until the new one gets its own.
    has_title = word("nameSource") == "auto" and not 0 < fields.number(given, "nameSince") < session_since
    return {
        "session_id": session_id,
        "cwd": fields.text(given, "cwd"),
        "started_at": started_at,
        "process_start": word("procStart") or str(fields.number(given, "procStart") or ""),
        "pid_domain": word("pidDomain"),
        "inner_pid": 0,
        "status": word("status") or ("unreadable" if given.get("status") else ""),
        "status_since": fields.number(given, "statusUpdatedAt") or fields.number(given, "updatedAt"),
        "updated_at": max(fields.number(given, "updatedAt"), fields.number(given, "statusUpdatedAt")),
        "waiting_for": word("waitingFor"),
        "prompted_at": fields.number(given, "promptedAt"),
        "session_since": session_since,
        "name": name if word("nameSource") in ("user", "") and name != word("jobId") else "",
        "title": name if has_title else "",
        "pane_id": word("tmux").rpartition(".")[2],
        "version": word("version"),
        "in_terminal": word("entrypoint") in ("cli", ""),
        "by_sdk": word("entrypoint").startswith("sdk-"),
        "in_background": kind == "bg",
        "is_watched": not given.get("unwatched"),
        "job_id": word("jobId"),
        "desktop_id": word("hostSessionId"),
        "not_a_session": not_a_session,
    }
