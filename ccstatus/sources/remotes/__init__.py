"""Other machines and containers. A refresh reads only what each host's fetcher has left in a file."""

from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan


def collect(scan: Scan, memory: dict[str, int]) -> list[Session]:
    """The sessions of all hosts. `memory` holds when a fetcher was last started for each host."""
    remotes = scan.settings["remote"]
    if not remotes:
        return []
    from ccstatus.sources.remotes import session

    return [found for remote in remotes for found in session.all_from(scan, remote, memory)]
