"""What is remembered of a Claude Code process, and how it is followed from session to session."""

import os

from ccstatus.reading.saved import Saved
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude import locate, stays
from ccstatus.sources.claude.registry import Entry, Process
from ccstatus.sources.claude.transcript import agents
from ccstatus.sources.claude.transcript.reader import Reader

AT_REST = ("idle", "shell")


class Client(Saved):
    def __init__(self, key: tuple[str, ...]) -> None:
        self.key = key
        self.stays = stays.Stays()
        self.reader = Reader(key)
        self.first_cwd = ""
        self.status = ""
        self.status_since = 0  # when the status was first seen, if the entry does not say
        self.rested_at = 0  # the last time that it is known to have had no turn
        self.unblocked_at = 0  # the last time that it is known not to have waited
        self.answered_at = 0  # when a wait was last seen to end
        self.gone_at = 0

    def claimant(self) -> stays.Claimant:
        return stays.Claimant(self.key, self.stays.first_id, self.status == "idle", self.reader.table.running)

    def note(self, entry: Entry, now: int) -> None:
        """Notes what the registry says now."""
        status = entry["status"]
        if entry["status_since"] or status != self.status or not self.status_since:
            self.status_since = entry["status_since"] or now
        if status in AT_REST:
            self.rested_at = entry["status_since"]
        if status != "waiting":
            self.unblocked_at = entry["status_since"]
            if self.status == "waiting":
                self.answered_at = entry["status_since"]
        self.status = status
        self.first_cwd = self.first_cwd or entry["cwd"]
        self.gone_at = 0
        self.stays.note(entry, now)

    def note_gone(self, now: int) -> None:
        self.gone_at = self.gone_at or now
        self.stays.close()

    def follow(self, scan: Scan, process: Process, everyone: list[stays.Stays]) -> None:
        """Completes the stays from the files, and points the reader at those. Raises OSError."""
        entry = process["entry"]
        if not self.reader.transcripts:
            self._begin_reading(scan)
            if entry["in_background"]:
                self._take_over(scan, process, everyone)
        self._find_files(scan, process)
        if entry["session_since"] and not self.stays.first_id_is_confirmed:
            self._confirm_first_id(scan, process)
        if self.stays.gap_since is not None:
            self._search_gap(scan, process, self.stays.gap_since, everyone)
            self._find_files(scan, process)
        self.reader.has_moved = bool(entry["session_since"])

    def _begin_reading(self, scan: Scan) -> None:
        scan.forget_cursors(*self.key)
        self.reader = Reader(self.key, self.stays.began_at)
        for stay in self.stays.all:
            self.reader.enter(stay["session"])

    def _take_over(self, scan: Scan, process: Process, everyone: list[stays.Stays]) -> None:
        """A session that is sent to the background brings its tasks, which are older than this process."""
        from ccstatus.sources.claude import earlier_sessions

        if left := earlier_sessions.sent_to_background(locate.project(process), process["entry"]):
            self.stays.inherit(left, next((other for other in everyone if other.session() == left), None))
            self._begin_reading(scan)

    def _find_files(self, scan: Scan, process: Process) -> None:
        self.reader.enter(self.stays.session())
        for id, transcript in self.reader.transcripts.items():
            if not transcript["done"]:
                transcript["path"] = locate.transcript(scan, process, id, transcript["path"])
        self._guess_outputs(scan, process)

    def _guess_outputs(self, scan: Scan, process: Process) -> None:
        ids = filter(None, dict.fromkeys([self.stays.first_id, *self.reader.transcripts]))
        folders = (locate.outputs(scan, process, self.first_cwd, id) for id in ids)
        self.reader.outputs.guess(folders, self.reader.table)

    def _confirm_first_id(self, scan: Scan, process: Process) -> None:
        """A reply in the present stay names the first id. If the guess was wrong, all is read again."""
        from ccstatus.sources.claude import earlier_sessions

        path = self.reader.current_path()
        if not path or not (stamp := scan.stamp(path)):
            return
        writer = earlier_sessions.last_writer(path, stamp, process["entry"]["session_since"])
        self.stays.first_id_is_confirmed = writer is not None
        if writer and writer != self.stays.first_id:
            self.stays.correct_first_id(writer, process["entry"]["started_at"])
            self._begin_reading(scan)
            self._find_files(scan, process)

    def _search_gap(self, scan: Scan, process: Process, since: int, everyone: list[stays.Stays]) -> None:
        """Traces the stays back. If the trail breaks off, any session with a sign of the process counts."""
        from ccstatus.sources.claude import earlier_sessions

        entry = process["entry"]
        projects = {locate.project(process), *map(os.path.dirname, self.reader.paths().values())}
        changed = {
            path: stamp
            for project in sorted(projects)
            for path, stamp in agents.changed_transcripts(project, since).items()
        }
        scan.spend(locate.SEARCH_COST)
        until = entry["session_since"]
        moves = list(earlier_sessions.moves_since(process["root"], since))
        taken = {other.session() for other in everyone if other.is_there_since(until)}
        found = list(earlier_sessions.trace(changed, moves, taken, since, until))
        first_id = self.stays.first_id or earlier_sessions.guess_first_id(changed, found)
        self.stays.first_id = first_id
        from_start = since == entry["started_at"]
        if first_id and not earlier_sessions.leads_back(found, since, first_id if from_start else ""):
            self._guess_outputs(scan, process)
            used = [first_id] if from_start else []
            used += earlier_sessions.used_by(first_id, self.reader.outputs.folder, changed, since)
            found += [stays.stay(session, since, until, stays.INFERRED) for session in dict.fromkeys(used)]
        self.stays.fill_gap(found)
        paths = {earlier_sessions.session_id(path): path for path in changed}
        for stay in reversed(found):
            self.reader.enter(stay["session"], paths.get(stay["session"]))
