"""Claude Code. The registry says who lives and who is blocked; transcripts add the rest."""

from __future__ import annotations

from ccstatus.sources.claude import hooks, registry, session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Session
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.claude.registry import Entry
    from ccstatus.sources.claude.session import Client

_HANDOVER_MS = 60_000  # how long an ended process is remembered, for one that takes its session over


def collect(scan: Scan, memory: dict[tuple[str, ...], Client]) -> list[Session]:
    live: list[tuple[str, int, Entry]] = []
    found: list[Session] = []
    for root in registry.roots(scan):
        try:
            entries = list(registry.entries(scan, root))
        except OSError as error:
            scan.unreadable(f"{root}/sessions", error)
            continue
        for pid, entry in entries:
            if not entry or registry.why_left_out(scan, pid, entry):
                continue
            if registry.is_foreign(entry):
                found.append(session.bare_session(entry, pid, "unknown"))
            else:
                live.append((root, pid, entry))
    # A copy of a profile has stale entries for the same processes, so the latest entry counts.
    live.sort(key=lambda item: item[2]["updated_at"], reverse=True)
    live = list({pid: (root, pid, entry) for root, pid, entry in reversed(live)}.values())

    hooked = hooks.of_waits(scan, [entry for _, _, entry in live])
    keys = set()
    # The tasks in a shared transcript go to the first: a process that is not idle, and the newest.
    live.sort(key=lambda item: (item[2]["status"] == "idle", -item[2]["started_at"]))
    for root, pid, entry in live:
        key: tuple[str, ...] = ("claude", root, str(pid), entry["process_start"])
        keys.add(key)
        if key not in memory:
            memory[key] = session.new(scan, key, root, entry, memory.values())
        found.append(session.read(scan, memory[key], root, pid, entry, hooked.get(entry["session_id"], [])))

    for key in memory.keys() - keys:
        gone = memory[key]
        gone["left_at"] = gone["left_at"] or scan.now
        if abs(scan.now - gone["left_at"]) > _HANDOVER_MS:
            del memory[key]
    _count_tasks_once(found)
    return found


def _count_tasks_once(found: list[Session]) -> None:
    """Leaves each task with one session. Older clients number their shells, so ids can repeat."""
    holders: dict[tuple[str, int | str], Session] = {}
    for shown in found:
        shown["tasks"] = [
            task
            for task in shown["tasks"]
            if holders.setdefault((task["id"], task["started_at"]), shown) is shown
            and holders.setdefault((task["id"], shown["id"]), shown) is shown
        ]
