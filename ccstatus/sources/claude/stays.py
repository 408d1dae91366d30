"""Which process owns what, and when. Pure.

A process stays in a session from one time to another: `/clear`, `/resume` and `/branch` take it to the
next. What is written in a session belongs to the process that stays there at that time.
"""

from collections.abc import Container
from typing import TypedDict

from ccstatus.reading.scan import FOREVER, Saved
from ccstatus.sources.claude.registry import AT_REST, Entry

# How a stay is known. The higher one wins where two overlap.
INFERRED = 0  # the process was there at some time in that span, or may have been
TRACED = 1  # the files tell when it came and went
SEEN = 2  # its registry entry said so
INHERITED = 3  # it was another's, which has handed its tasks over
HANDOVER_MS = 60_000  # a process that takes a session over starts within this time of the other's end
_REMEMBERED = 40


class Stay(TypedDict):
    session: str
    since: int
    until: int
    known: int


def stay(session: str, since: int, until: int, known: int) -> Stay:
    return {"session": session, "since": since, "until": until, "known": known}


class Stays(Saved):
    """Those of one process. The last is the present one."""

    def __init__(self, key: tuple[str, ...] = ()) -> None:
        self.key = key  # of the process; empty if it is none of ours
        self.all: list[Stay] = []
        self.began_at = 0
        self.seen_at = 0
        self.gone_at = 0
        self.first_id = ""  # of the session that it began with, which its records carry; empty if unknown
        self.first_id_is_confirmed = False
        self.gap_since: int | None = None  # from then until the present stay, nobody saw where it was

    def session(self) -> str:
        return self.all[-1]["session"]

    def is_there_since(self, moment: int) -> bool:
        """Whether the process has been in its present session from that moment until now."""
        return self.all[-1]["since"] <= moment and not self.gone_at

    def note(self, entry: Entry, now: int) -> None:
        """Notes where the process is now."""
        since = entry.session_since or entry.started_at
        present = stay(entry.session_id, since, FOREVER, SEEN)
        if not self.all:
            self.began_at = entry.started_at
            self.first_id = "" if entry.session_since else entry.session_id
        if self.all[-1:] != [present]:
            if self.all:  # it stayed on for a while after it was last seen
                self.close(now)
                self.all.append(stay(self.session(), self.seen_at, entry.session_since or now, INFERRED))
            self.all = [*self.all[-_REMEMBERED:], present]
            if entry.session_since and self.gap_since is None:
                self.gap_since = self.seen_at or entry.started_at
        self.seen_at = now
        self.gone_at = 0

    def close(self, now: int) -> None:
        """Notes that the process has left its session. The stay ends when it was last seen there."""
        self.gone_at = self.gone_at or now
        self.all[-1]["until"] = self.seen_at

    def inherit(self, session: str, theirs: "Stays | None") -> None:
        """Takes over from the process that has left this session. Of one never seen, any time may count."""
        *earlier, last = theirs.all if theirs else [stay(session, 0, 0, INFERRED)]
        last = {**last, "until": self.began_at + HANDOVER_MS}
        self.all[:0] = [{**each, "known": INHERITED} for each in (*earlier, last)]
        self.began_at = theirs.began_at if theirs else 0

    def fill_gap(self, found: list[Stay]) -> None:
        self.all[-1:-1] = found
        self.gap_since = None

    def correct_first_id(self, first_id: str, started_at: int) -> None:
        """Forgets the stays that were found with a wrong guess, or with none."""
        self.all = [each for each in self.all if each["known"] >= SEEN]
        self.first_id = first_id
        self.gap_since = started_at


class Owners:
    """The stays of all processes."""

    def __init__(self) -> None:
        self._by_session: dict[str, list[tuple[Stay, Stays, bool, Container[str]]]] = {}

    def add(self, process: Stays, is_idle: bool = False, tasks: Container[str] = ()) -> None:
        """Whether the process is idle, and which tasks it has already, may settle a dispute."""
        for each in process.all:
            self._by_session.setdefault(each["session"], []).append((each, process, is_idle, tasks))

    def add_unfollowed(self, entry: Entry) -> None:
        """Adds a process that was killed or is out of reach. While it is at work, its entry stands still."""
        process = Stays()
        process.note(entry, entry.updated_at)
        process.all[-1]["until"] = entry.updated_at if entry.status in AT_REST else FOREVER
        process.all[-1]["known"] = INFERRED
        self.add(process)

    def owner(self, session: str, at: int, writer: str = "", task: str = "") -> tuple[str, ...]:
        """The key of the process that wrote in a session at that time. Empty if it is none of ours.

        `writer` is the first id that a record carries. Processes that began with one session share it.
        """
        claims = []
        for stay, process, is_idle, tasks in self._by_session.get(session, []):
            is_anothers = writer and process.first_id not in ("", writer) and stay["known"] < SEEN
            if stay["since"] <= at <= stay["until"] and not is_anothers:
                is_named = bool(writer) and writer == process.first_id
                is_active = stay["known"] == SEEN and not is_idle
                strength = stay["known"], task in tasks, is_named, is_active, stay["since"]
                claims.append((strength, process.key))
        return max(claims, key=lambda claim: claim[0])[1] if claims else ()
