"""Codex CLI, read passively: locks say which threads live, rollouts what they do, pane titles who asks.

Never connect to its daemon: that changes what the person's later model requests send.
"""

import sys
from typing import Any

from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan
from ccstatus.sources import profiles


def collect(scan: Scan, memory: dict[Any, Any]) -> list[Session]:
    if sys.platform != "linux":
        return []
    homes = profiles.find(scan, ".codex", "CODEX_HOME", "thread-writer-locks")
    earlier = memory.copy()
    memory.clear()
    found = []
    for home in homes:
        if ids := _thread_ids(scan, f"{home}/thread-writer-locks"):
            from ccstatus.sources.codex import session, threads

            known = {id: threads.Thread().restore(earlier.get((home, id), {})) for id in ids}
            found += session.all_from(scan, home, threads.loaded(scan, home, known))
            memory |= {(home, id): thread.save() for id, thread in known.items()}
    return found


def _thread_ids(scan: Scan, folder: str) -> list[str]:
    try:
        names = scan.names(folder)
    except OSError as error:
        scan.unreadable(folder, error)
        return []
    return [name.removesuffix(".lock") for name in names if name.endswith(".lock") and name[0] != "."]
