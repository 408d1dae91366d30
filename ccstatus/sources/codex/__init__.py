"""Codex CLI, read passively: locks say which threads live, rollouts what they do, pane titles who asks.

Never connect to its daemon: that changes what the person's later model requests send.
"""

import os
import sys
from typing import Any

from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan


def collect(scan: Scan, memory: dict[Any, Any]) -> list[Session]:
    if sys.platform != "linux":
        return []
    home = os.path.abspath(os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex"))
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
