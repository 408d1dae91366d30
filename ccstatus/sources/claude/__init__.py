"""Reads Claude Code's sessions. The registry says who lives and who is blocked; other files add the rest."""

from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude import hooks, registry, session
from ccstatus.sources.claude.registry import Process, Visit
from ccstatus.sources.claude.state import Client
from ccstatus.sources.claude.transcript import task_table
from ccstatus.sources.claude.transcript.task_table import Table

_HANDOVER_MS = 60_000  # how long an ended process is remembered, for one that takes its session over


def collect(scan: Scan, memory: dict[tuple[str, ...], Client]) -> list[Session]:
    found: list[Session] = []
    live: list[Process] = []
    live_ids: set[str] = set()
    visits: dict[str, list[Visit]] = {}
    for root, pid, entry in registry.latest_entries(scan):
        is_left_out = registry.why_left_out(scan, pid, entry)
        since = entry["session_since"] or entry["started_at"]
        until = entry["updated_at"] if is_left_out else scan.now
        visits.setdefault(entry["session_id"], []).append({"since": since, "until": until})
        if is_left_out:
            if registry.is_in_turn(entry):  # a clean exit removes the entry
                scan.cut_off.add(registry.key(pid, entry))
            continue
        live_ids.add(entry["session_id"])
        if registry.is_foreign(entry):
            found.append(session.out_of_reach(entry, pid))
        else:
            live.append({"root": root, "pid": pid, "entry": entry, "live_ids": live_ids, "visits": visits})

    hooked = hooks.of_waits(scan, [process["entry"] for process in live])
    shown: dict[tuple[str, ...], Session] = {}
    # The tasks in a shared transcript go to the first: a process that is not idle, and the newest.
    live.sort(key=lambda process: (process["entry"]["status"] == "idle", -process["entry"]["started_at"]))
    for process in live:
        entry = process["entry"]
        key: tuple[str, ...] = ("claude", process["root"], str(process["pid"]), entry["process_start"])
        if key not in memory:
            memory[key] = session.new(scan, key, process, memory.values())
        shown[key] = session.read(scan, memory[key], process, hooked.get(entry["session_id"], []))

    for key in memory.keys() - shown.keys():
        gone = memory[key]
        gone["left_at"] = gone["left_at"] or scan.now
        if abs(scan.now - gone["left_at"]) > _HANDOVER_MS:
            del memory[key]
    _count_tasks_once(shown, memory)
    return found + list(shown.values())


def _count_tasks_once(shown: dict[tuple[str, ...], Session], memory: dict[tuple[str, ...], Client]) -> None:
    """Leaves each task with one session. Processes that have had one session share its files."""
    by_folder: dict[str, list[Table]] = {}
    for key in shown:
        reading = memory[key]["reading"]
        by_folder.setdefault(reading["outputs"], []).append(reading["table"])
    holders: dict[tuple[str, int | str], Session] = {}
    for key, holder in shown.items():
        reading = memory[key]["reading"]
        others = [table for table in by_folder[reading["outputs"]] if table is not reading["table"]]
        foreign = {id for other in others for id in task_table.disown(reading["table"], other)}
        # Older clients number their shells, so an id alone does not tell that two tasks are one.
        holder["tasks"] = [
            task
            for task in holder["tasks"]
            if task["id"] not in foreign
            and holders.setdefault((task["id"], task["started_at"]), holder) is holder
            and holders.setdefault((task["id"], holder["id"]), holder) is holder
        ]
