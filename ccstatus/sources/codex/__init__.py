"""Codex CLI, read passively: locks say which threads live, rollouts what they do, pane titles who asks.

Never connect to its daemon: that changes what the person's later model requests send.
"""

from ccstatus.model.schema import Memory, Session
from ccstatus.reading.scan import Scan
from ccstatus.sources import profiles


def collect(scan: Scan, memory: Memory) -> list[Session]:
    earlier = memory.copy()
    memory.clear()
    found = []
    for home in profiles.find(scan, ".codex", "CODEX_HOME", "thread-writer-locks"):
        try:
            names = scan.names(f"{home}/thread-writer-locks")
        except OSError as error:
            scan.unreadable(home, error)
            continue
        if ids := [name.removesuffix(".lock") for name in names if name.endswith(".lock") and name[0] != "."]:
            from ccstatus.sources.codex import session, threads

            known = {id: threads.Thread().restore(earlier.get((home, id), {})) for id in ids}
            found += session.all_from(scan, home, threads.loaded(scan, home, known))
            memory |= {(home, id): thread.save() for id, thread in known.items()}
    return found
