"""Reads Claude Code's sessions. The registry says who lives and who is blocked; other files add the rest."""

from typing import Any

from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude import hooks, registry, session
from ccstatus.sources.claude.client import Client
from ccstatus.sources.claude.registry import Process
from ccstatus.sources.claude.stays import HANDOVER_MS, Owners

Key = tuple[str, ...]


def collect(scan: Scan, memory: dict[Key, dict[str, Any]]) -> list[Session]:
    found: list[Session] = []
    live: dict[Key, Process] = {}
    owners = Owners()
    for root, pid, entry in registry.latest_entries(scan):
        if entry["not_a_session"]:
            continue
        if registry.is_foreign(entry):
            found.append(session.out_of_reach(entry, pid))
            owners.add_unfollowed(entry)
        elif scan.lives(pid, entry["process_start"]):
            if scan.is_ahead(entry["started_at"]):
                entry = {**entry, "started_at": 0, "session_since": 0}
            elif scan.is_ahead(entry["session_since"]):
                entry = {**entry, "session_since": 0}
            live["claude", root, str(pid), entry["process_start"]] = {
                "root": root,
                "pid": pid,
                "entry": entry,
            }
        else:
            owners.add_unfollowed(entry)
            if registry.is_in_turn(entry):  # a clean exit removes the entry
                scan.cut_off.add(registry.key(pid, entry))

    clients = _follow(scan, live, memory)
    for client in clients.values():
        owners.add(client.claimant(), client.stays.all)
    hooked = hooks.of_waits(scan, [process["entry"] for process in live.values()])
    for key, process in live.items():
        labels = hooked.get(process["entry"]["session_id"], [])
        found.append(session.read(scan, clients[key], process, owners, labels))
    memory.clear()
    memory.update({key: client.save() for key, client in clients.items()})
    return found


def _follow(scan: Scan, live: dict[Key, Process], memory: dict[Key, dict[str, Any]]) -> dict[Key, Client]:
    """The live processes with their stays up to date, and those that have just ended."""
    clients = {key: Client(key).restore(memory.get(key, {})) for key in {**memory, **live}}
    for key, client in clients.items():
        if key in live:
            client.note(live[key]["entry"], scan.now)
        else:
            client.note_gone(scan.now)
    everyone = [client.stays for client in clients.values()]
    for key, process in live.items():
        try:
            clients[key].follow(scan, process, everyone)
        except OSError as error:
            session.report(scan, process["root"], error)
    return {
        key: each
        for key, each in clients.items()
        if key in live or abs(scan.now - each.gone_at) < HANDOVER_MS
    }
