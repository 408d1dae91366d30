"""Sessions that any agent or script publishes, through `ccstatus report` or as files of its own."""

from typing import Any

from ccstatus import store
from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan


def collect(scan: Scan, memory: dict[tuple[str, ...], Any]) -> list[Session]:
    names = store.names(scan, "reports")
    if not names:
        memory.clear()
        return []
    from ccstatus.sources.reports import session

    return session.all_from(scan, names, memory)
