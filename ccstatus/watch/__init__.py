"""`--watch`: refreshes in a loop, and prints the line only when it changes."""

from __future__ import annotations

import os
import select
import time

from ccstatus import cache, refresh

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.cache import Request
    from ccstatus.model.schema import Options

_INTERVAL_MS = 250


def run(options: Options) -> None:
    """Returns when its reader or its parent has gone."""
    parent = os.getppid()
    cached = cache.load()
    shown = None
    request: Request = {
        "key": refresh.request_key(["--watch", repr(options)]),
        "options": options,
        "lines": {},
    }
    while os.getppid() == parent:
        line = refresh.line(request, cached)
        if line != shown and not refresh.write(line):
            return
        shown = line
        if reader_leaves(_INTERVAL_MS):
            return


def reader_leaves(within_ms: int) -> bool:
    """Waits that long, unless stdout is closed. That shows even while we have nothing to write."""
    stdout = select.poll()
    stdout.register(1, select.POLLHUP)
    for _, event in stdout.poll(within_ms):
        if event & (select.POLLERR | select.POLLHUP):
            return True
        time.sleep(within_ms / 1000)  # macOS cannot poll a device, and says so at once
    return False
