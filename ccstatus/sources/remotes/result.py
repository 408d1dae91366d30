"""What a fetcher and the refreshes share: two files for each host.

The fetcher holds the lock, and each scan sets the lock's time to say that a bar still asks.
The result is rewritten only when it changes. Its time says when the host was last asked and answered.
"""

from __future__ import annotations

import os
import zlib

from ccstatus.model import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ccstatus.config import Remote
    from ccstatus.model.schema import Session

    class Result(TypedDict):
        remote: Remote
        pid: int  # the fetcher's
        process_start: str
        sessions: list[Session]
        problems: dict[str, bool]  # whether each shows on the line
        times: dict[str, int]  # the remote's times by our clock


BYTES = 4 * limits.MIB
FRESH_MS = 30_000
PROBLEM_PREFIX = "remote "
CONNECTING = "connecting"
# Set for a ccstatus that a fetcher runs, whose asking must not count as a bar's.
FETCHING = "CCSTATUS_FETCHING"


def stem(directory: str, host: str) -> str:
    """The files' path, less `.json` or `.lock`. Machines that share a home each have their own."""
    return f"{directory}/remotes/{host}-{zlib.crc32(os.fsencode(os.uname().nodename)):08x}"


def is_connecting(problem: str) -> bool:
    return problem.startswith(PROBLEM_PREFIX) and problem.partition(": ")[2] == CONNECTING
