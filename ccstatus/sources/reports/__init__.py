"""Sessions that any agent or script publishes, through `ccstatus report` or as files of its own."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Session
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.reports.live import Memory

FOLDER = "reports"


def collect(scan: Scan, memory: Memory) -> list[Session]:
    folder = f"{scan.directory}/{FOLDER}"
    if not scan.names(folder):
        memory.clear()
        return []
    from ccstatus.sources.reports import live

    return live.sessions(scan, folder, memory)
