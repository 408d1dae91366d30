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
    for home in memory.keys() - homes:
        del memory[home]
    return [session for home in homes for session in _sessions(scan, home, memory.setdefault(home, {}))]


def _sessions(scan: Scan, home: str, memory: dict[Any, Any]) -> list[Session]:
    folder = f"{home}/thread-writer-locks"
    try:
        names = [name for name in scan.names(folder) if name.endswith(".lock") and not name.startswith(".")]
    except OSError as error:
        scan.unreadable(folder, error)
        return []
    if not names:
        memory.clear()
        return []
    from ccstatus.sources.codex import session, threads

    lock_files = {name.removesuffix(".lock"): f"{folder}/{name}" for name in names}
    return session.all_from(scan, home, threads.loaded(scan, memory, home, lock_files))
