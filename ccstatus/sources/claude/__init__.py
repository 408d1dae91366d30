"""Reads Claude Code's sessions. The registry says who lives and who is blocked; other files add the rest."""

from typing import Any

from ccstatus import store
from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude import locate, registry, session
from ccstatus.sources.claude.client import Client, key_of
from ccstatus.sources.claude.stays import HANDOVER_MS, Owners, Stays

Memory = dict[tuple[str, ...], dict[str, Any]]  # each `Client`, as it was saved


def collect(scan: Scan, memory: Memory) -> list[Session]:
    found: list[Session] = []
    clients: list[Client] = []
    owners = Owners()
    for entry in registry.latest_entries(scan):
        if entry.not_a_session:
            continue
        if entry.is_foreign():
            found.append(session.out_of_reach(entry))
            owners.add_unfollowed(entry)
        elif scan.lives(entry.pid, entry.process_start):
            client = Client(entry).restore(memory.pop(key_of(entry), {}))
            client.note(scan)
            clients.append(client)
        else:
            owners.add_unfollowed(entry)
            # A clean exit removes the entry that was followed, but not one in a copy of the profile.
            if key_of(entry) in memory and (entry.status == "busy" or entry.is_prompting()):
                scan.cut_off.add(entry.key())

    # All stays must be known before anything is read, since they say whose it is.
    everyone = [*(client.stays for client in clients), *_just_ended(scan, memory, owners)]
    for client in clients:
        try:
            client.follow(scan, everyone)
        except OSError as error:
            session.report(scan, client.entry.root, error)
        owners.add(client.stays, client.entry.status == "idle", client.reader.table.running)
    hooked = {}
    if notes := store.current(scan, locate.HOOK_LABELS):
        from ccstatus.sources.claude import hooks

        hooked = hooks.of_waits(scan, notes, [client.entry for client in clients])
    for client in clients:
        found.append(session.read(scan, client, owners, hooked.get(client.entry.session_id, [])))
        memory[client.key] = client.save()
    return found


def _just_ended(scan: Scan, ended: Memory, owners: Owners) -> list[Stays]:
    """The stays of the processes that another may still take over from. Forgets the rest."""
    kept = []
    for key, saved in list(ended.items()):
        stays = Stays().restore(saved["stays"])
        stays.close(scan.now)
        if abs(scan.now - stays.gone_at) > HANDOVER_MS:
            del ended[key]
        else:
            ended[key] = {"stays": stays.save()}
            owners.add(stays)
            kept.append(stays)
    return kept
