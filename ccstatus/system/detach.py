"""Runs slow work in a process of its own, which no bar waits for or kills."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

in_child = False


def start(work: Callable[[], object], directory: str) -> None:
    """Calls `work` in a grandchild that holds none of our files. A crash is kept in `directory`."""
    global in_child
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            nowhere = os.open(os.devnull, os.O_RDWR)
            for stream in (0, 1, 2):
                os.dup2(nowhere, stream)
            for descriptor in map(int, os.listdir("/dev/fd")):
                if descriptor > 2:
                    os.closerange(descriptor, descriptor + 1)  # some bars leak other modules' pipes to us
            os.chdir("/")
            in_child = True
            work()
    except Exception as error:
        from ccstatus.store import last_error

        last_error.record(directory, error)
    finally:
        os._exit(0)
