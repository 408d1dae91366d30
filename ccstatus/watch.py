"""`--watch`: refreshes in a loop, and prints the line only when it changes."""

from __future__ import annotations

import os
import select

from ccstatus import refresh
from ccstatus import state as state_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.refresh import Options

_INTERVAL_MS = 200


def run(options: Options) -> None:
    """Returns when its reader or its parent has gone."""
    parent, state, shown = os.getppid(), state_file.load(), None
    key = refresh.request_key(["--watch", repr(options)])  # never the key of a single refresh
    stdout = select.poll()
    stdout.register(1, select.POLLHUP)  # a closed pipe shows even while we have nothing to write
    while os.getppid() == parent:
        line = refresh.line(key, options, state)
        if line != shown and not refresh.write(line):
            return
        shown = line
        if any(event & (select.POLLERR | select.POLLHUP) for _, event in stdout.poll(_INTERVAL_MS)):
            return
