"""Runs slow work in a process of its own, which no bar waits for or kills."""

from __future__ import annotations

import os

from ccstatus.system import workers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def start(work: Callable[[], object]) -> None:
    """Calls `work` in a grandchild that holds none of our files."""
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
            workers.is_worker = True
            work()
    except Exception as error:
        from ccstatus.system import last_error

        last_error.record(error)
    finally:
        os._exit(0)
