"""Starts slow work in a Python process of its own, which no bar waits for or kills.

A worker is a module that ends in `if __name__ == "__main__": workers.main(run)`. It holds a lock for as
long as it lives, so each name has one at most on each machine.
"""

from __future__ import annotations

import os
import sys

from ccstatus import paths, probes
from ccstatus.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

LOCK = 3  # the worker's descriptor of its lock file
is_worker = False


def lock_path(name: str) -> str:
    return f"{paths.state_directory()}/workers/{name}-{probes.digest(probes.machine())}.lock"


def ensure(name: str, module: str, *arguments: str) -> bool:
    """Starts `python -m module`, unless the worker of that name runs. True if it did. Raises OSError."""
    lock = files.try_lock(lock_path(name))
    if lock is None:
        return False
    try:
        os.set_inheritable(lock, True)
        streams = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
        # The shell leaves at once, so that a caller that lives on is left with no child to reap.
        shell = os.posix_spawn(
            "/bin/sh",
            ["sh", "-c", '"$@" &', "sh", sys.executable, "-P", "-m", module, *arguments],
            os.environ,
            file_actions=[(os.POSIX_SPAWN_DUP2, lock, LOCK), *streams],
            setsid=True,
        )
    finally:
        os.close(lock)
    try:
        os.waitpid(shell, 0)
    except ChildProcessError:
        pass  # some bars run us with SIGCHLD ignored
    return True


def main(work: Callable[..., object]) -> None:
    """Runs in the worker: calls `work` with the arguments, and records a crash."""
    import signal

    global is_worker
    is_worker = True
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor > LOCK:
            os.closerange(descriptor, descriptor + 1)  # some bars leak other modules' pipes to us
    os.set_inheritable(LOCK, False)  # or a program that outlives the worker would keep the next from starting
    os.chdir("/")
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the shell had it ignored, and programs would inherit that
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        work(*sys.argv[1:])
    except Exception as error:
        from ccstatus.system import last_error

        last_error.record(error)
