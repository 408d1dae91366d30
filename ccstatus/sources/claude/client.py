"""What is remembered of a Claude Code process, and how it is followed from session to session."""

import os
from typing import Any

from ccstatus.reading.scan import Saved, Scan
from ccstatus.sources.claude import locate, stays
from ccstatus.sources.claude.registry import AT_REST, Entry
from ccstatus.sources.claude.transcript.reader import Reader


def key_of(entry: Entry) -> tuple[str, ...]:
    return "claude", entry.root, str(entry.pid), entry.process_start


class Client(Saved):
    def __init__(self, entry: Entry) -> None:
        self.key = key_of(entry)
        self.entry = entry
        self.first_cwd = entry.cwd
        self.stays = stays.Stays(self.key)
        self.reader = Reader(self.key)
        self.status = ""  # as it was last seen
        self.status_since = 0  # when the status was first seen, if the entry does not say
        self.rested_at = 0  # the last time that it is known to have had no turn
        self.unblocked_at = 0  # the last time that it is known not to have waited
        self.answered_at = 0  # when a wait was last seen to end

    def save(self) -> dict[str, Any]:
        return {name: part for name, part in super().save().items() if name != "entry"}  # read on each scan

    def note(self, scan: Scan) -> None:
        """Notes what the registry says now."""
        entry = self.entry
        if scan.is_ahead(entry.started_at):
            entry.started_at = entry.session_since = 0
        elif scan.is_ahead(entry.session_since):
            entry.session_since = 0
        if entry.status_since or entry.status != self.status or not self.status_since:
            self.status_since = entry.status_since or scan.now
        if entry.status in AT_REST:
            self.rested_at = entry.status_since
        if entry.status != "waiting":
            self.unblocked_at = entry.status_since
            if self.status == "waiting":
                self.answered_at = entry.status_since
        self.status = entry.status
        self.stays.note(entry, scan.now)

    def follow(self, scan: Scan, everyone: list[stays.Stays]) -> None:
        """Completes the stays from the files, and points the reader at those. Raises OSError."""
        if not self.reader.transcripts:
            self._begin_reading(scan)
            if self.entry.in_background:
                self._take_over(scan, everyone)
        self._find_files(scan)
        if self.entry.session_since and not self.stays.first_id_is_confirmed:
            self._confirm_first_id(scan)
        if self.stays.gap_since is not None:
            self._search_gap(scan, self.stays.gap_since, everyone)
        self.reader.has_moved = bool(self.entry.session_since)

    def _begin_reading(self, scan: Scan) -> None:
        scan.forget_cursors(*self.key)
        self.reader = Reader(self.key, self.stays.began_at)
        for stay in self.stays.all:
            self.reader.enter(stay["session"])

    def _find_files(self, scan: Scan) -> None:
        self.reader.enter(self.stays.session())
        for id, path in self.reader.transcripts.items():
            if id not in self.reader.done:
                self.reader.transcripts[id] = locate.transcript(scan, self.entry, id, path)
        ids = filter(None, dict.fromkeys([self.stays.first_id, *self.reader.transcripts]))
        folders = (locate.outputs(scan, self.entry, self.first_cwd, id) for id in ids)
        self.reader.outputs.guess(folders, self.reader.table)

    def _take_over(self, scan: Scan, everyone: list[stays.Stays]) -> None:
        """A session that is sent to the background brings its tasks, which are older than this process."""
        from ccstatus.sources.claude import earlier_sessions

        if left := earlier_sessions.sent_to_background(self.entry):
            self.stays.inherit(left, next((other for other in everyone if other.session() == left), None))
            self._begin_reading(scan)

    def _confirm_first_id(self, scan: Scan) -> None:
        """A reply in the present stay names the first id. If the guess was wrong, all is read again."""
        from ccstatus.sources.claude import earlier_sessions

        path = self.reader.current_path()
        if not path or not scan.stamp(path):
            return
        writer = earlier_sessions.last_writer(path, self.entry.session_since)
        self.stays.first_id_is_confirmed = writer is not None
        if writer and writer != self.stays.first_id:
            self.stays.correct_first_id(writer, self.entry.started_at)
            self._begin_reading(scan)
            self._find_files(scan)

    def _search_gap(self, scan: Scan, since: int, everyone: list[stays.Stays]) -> None:
        """Traces the stays back. If the trail breaks off, any session with a sign of the process counts."""
        from ccstatus.sources.claude import earlier_sessions

        until = self.entry.session_since
        projects = {locate.project(self.entry), *map(os.path.dirname, self.reader.paths().values())}
        gap = earlier_sessions.Gap(self.entry.root, projects, since, until)
        scan.spend(locate.SEARCH_COST)
        found = list(gap.trace({other.session() for other in everyone if other.is_there_since(until)}))
        first_id = self.stays.first_id = self.stays.first_id or gap.writer_in(found)
        began_in = first_id if since == self.entry.started_at else ""
        if first_id and not gap.is_bridged(found, began_in):
            self._find_files(scan)  # the first id tells the `tasks` folder
            used = filter(None, dict.fromkeys([began_in, *gap.used_by(first_id, self.reader.outputs.folder)]))
            found += [stays.stay(session, since, until, stays.INFERRED) for session in used]
        self.stays.fill_gap(found)
        for stay in reversed(found):
            self.reader.enter(stay["session"], gap.paths.get(stay["session"]))
        self._find_files(scan)
