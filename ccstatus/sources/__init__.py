"""Where sessions come from. To add an agent, write a module like these and name it in the table.

Its `collect(scan, memory)` returns the live sessions. `memory` is plain data, kept until the next scan.
"""

import importlib
import sys
from collections.abc import Callable

from ccstatus import store
from ccstatus.model.schema import Memory, Session
from ccstatus.reading.scan import Scan

# Each with the test of whether it is in use. An event loads no others.
SOURCES: dict[str, Callable[[Scan], object]] = {
    "claude": lambda scan: True,
    "reports": lambda scan: store.names(scan, "reports"),
    "codex": lambda scan: sys.platform == "linux",
    "remotes": lambda scan: scan.settings["remote"],
}


def collect(name: str, scan: Scan, memory: Memory) -> list[Session]:
    if not SOURCES[name](scan):
        memory.clear()
        return []
    return list(importlib.import_module(f"{__name__}.{name}").collect(scan, memory))
