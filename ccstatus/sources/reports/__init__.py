"""Sessions that any agent or script publishes, through `ccstatus report` or as files of its own."""

from __future__ import annotations

from ccstatus import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Session
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.reports.session import Memory


def collect(scan: Scan, memory: Memory) -> list[Session]:
    names = store.names(scan, "reports")
    if not names:
        memory.clear()
        return []
    from ccstatus.sources.reports import session

    return session.all_from(scan, names, memory)
