"""Claude Code's registry, `<root>/sessions/<pid>.json`: who lives, and what each says it is doing."""

import sys
from collections.abc import Iterator

from ccstatus import probes
from ccstatus.model import fields, sessions, text
from ccstatus.model.schema import Json
from ccstatus.reading import jsonl
from ccstatus.reading.scan import Scan
from ccstatus.sources import profiles

NEWEST_TRIED = "2.1.358"
AT_REST = ("idle", "shell")  # the statuses of a process that has no turn and no agents
_PID_DIGITS = 10


class Entry:
    """What a process says of itself. The cache keeps its attributes, so they are plain data."""

    def __init__(self, given: Json, root: str = "", pid: int = 0) -> None:
        def word(key: str) -> str:
            return text.label(fields.text(given, key))

        self.root = root
        self.own_pid = pid
        self.pid = pid  # as seen from here
        self.in_container = False  # and its process was found from here
        self.pid_domain = word("pidDomain")
        self.process_start = word("procStart") or str(fields.number(given, "procStart") or "")
        self.started_at = fields.number(given, "startedAt")
        self.version = word("version")
        self.cwd = fields.text(given, "cwd")
        self.session_id = word("sessionId")
        self.session_since = fields.number(given, "sessionSince")
        self.status = word("status") or ("unreadable" if given.get("status") else "")
        self.status_since = fields.number(given, "statusUpdatedAt") or fields.number(given, "updatedAt")
        self.updated_at = max(fields.number(given, "updatedAt"), self.status_since)
        self.waiting_for = word("waitingFor")
        self.prompted_at = fields.number(given, "promptedAt")
        self.pane_id = word("tmux").rpartition(".")[2]
        self.in_terminal = word("entrypoint") in ("cli", "")
        self.by_sdk = word("entrypoint").startswith("sdk-")
        self.in_background = word("kind") == "bg"
        self.is_watched = not given.get("unwatched")  # somebody is attached to it in the background
        self.job_id = word("jobId")
        self.desktop_id = word("hostSessionId")
        self.not_a_session = _why_not_a_session(given)
        name, named_by = word("name"), word("nameSource")
        self.name = name if named_by in ("user", "") and name != self.job_id else ""
        # The entry keeps the last session's title until the new one gets its own.
        is_stale = 0 < fields.number(given, "nameSince") < self.session_since
        self.title = name if named_by == "auto" and not is_stale else ""

    def key(self) -> str:
        return sessions.key(self.pid_domain or probes.machine(), self.own_pid, self.process_start)

    def path(self) -> str:
        return f"{self.root}/sessions/{self.own_pid}.json"

    def is_foreign(self) -> bool:
        """Whether the pid is another machine's or container's, so that it says nothing here."""
        is_elsewhere = bool(self.pid_domain) and probes.machine() not in (self.pid_domain, "")
        return is_elsewhere and not self.in_container

    def is_prompting(self) -> bool:
        """Whether it waits for an answer, and not in a menu that the person has opened."""
        return self.status == "waiting" and self.waiting_for != "dialog open"


def roots(scan: Scan) -> list[str]:
    """Every profile's folder, once."""
    return profiles.find(scan, ".claude", "CLAUDE_CONFIG_DIR", "sessions", *scan.settings["roots"])


def entries(scan: Scan, root: str) -> Iterator[tuple[int, Entry | None]]:
    """Each pid in the registry, with its entry if that can be read. Other files there hold secrets."""
    for name in scan.names(f"{root}/sessions"):
        digits = name.removesuffix(".json")
        if digits != name and digits.isascii() and digits.isdigit() and len(digits) <= _PID_DIGITS:
            path = f"{root}/sessions/{name}"
            try:
                entry = _read(scan, path, root, int(digits))
                yield entry.pid if entry else int(digits), entry
            except IsADirectoryError:
                yield int(digits), None
            except OSError as error:
                scan.unreadable(path, error)


def latest_entries(scan: Scan) -> list[Entry]:
    """Each process's entry. A copy of a profile has stale entries for the same processes."""
    latest: dict[object, Entry] = {}
    for root in roots(scan):
        try:
            for entry in (entry for _, entry in entries(scan, root) if entry):
                process = entry.pid, entry.process_start, entry.pid_domain
                latest[process] = max(latest[process], entry, key=_freshness) if process in latest else entry
        except OSError as error:
            scan.unreadable(f"{root}/sessions", error)
    return list(latest.values())


def why_left_out(scan: Scan, entry: Entry) -> str:
    """Why this entry is not shown, or ""."""
    if entry.not_a_session or entry.is_foreign():
        return entry.not_a_session
    return "" if scan.lives(entry.pid, entry.process_start) else "its process has ended"


def version_numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.partition("-")[0].split(".") if part.isdecimal())


def _read(scan: Scan, path: str, root: str, pid: int) -> Entry | None:
    def parse(content: bytes) -> Json:
        parsed = Entry(jsonl.parse_file(content), root, pid)
        if not parsed.session_id or "/" in parsed.session_id:
            raise ValueError("no session id")
        return vars(parsed)

    if not (attributes := scan.parsed(path, parse)):
        return None
    entry = Entry.__new__(Entry)  # without parsing it again
    vars(entry).update(attributes)
    if entry.is_foreign() and sys.platform == "linux":
        from ccstatus.sources.claude import containers

        if ours := containers.our_pid(scan, entry.pid_domain, pid, entry.process_start):
            entry.pid = ours
            entry.in_container = True
    return entry


def _why_not_a_session(given: Json) -> str:
    if given.get("spare"):
        return "it is a spare process"
    if given.get("parkedJobId"):
        return "its session went on in the background"
    return "it is part of the daemon" if given.get("kind") in ("daemon", "daemon-worker") else ""


def _freshness(entry: Entry) -> tuple[int, int]:
    """Ranks the later entry higher and, of two equal ones, the original above the copy."""
    _, _, changed_ns, _ = probes.peek(entry.path()) or (0, 0, 0, 0)
    return entry.updated_at, -changed_ns
