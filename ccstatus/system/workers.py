"""Starts slow work in a Python process of its own, which no bar waits for or kills.

A worker is the function `run` of a module. It holds a lock for as long as it lives, so each name has one at
most on each machine.
"""

from __future__ import annotations

import os
import sys

from ccstatus import paths, probes
from ccstatus.system import files

LOCK = 3  # the worker's descriptor of its lock file
_START = "from ccstatus.system import workers; workers.main()"  # `-m` would cost half a start of Python more
is_worker = False


def lock_path(name: str) -> str:
    return f"{paths.state_directory()}/workers/{name}-{probes.digest(probes.machine())}.lock"


def ensure(name: str, module: str, *arguments: str) -> bool:
    """Starts a module's `run`, unless the worker of that name runs. True if it did. Raises OSError."""
    lock = files.try_lock(lock_path(name))
    if lock is None:
        return False
    try:
        os.set_inheritable(lock, True)
        streams = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
        # The shell leaves at once, so that a caller that lives on is left with no child to reap.
        shell = os.posix_spawn(
            "/bin/sh",
            ["sh", "-c", '"$@" &', "sh", sys.executable, "-P", "-c", _START, module, *arguments],
            os.environ,
            file_actions=[(os.POSIX_SPAWN_DUP2, lock, LOCK), *streams],
            setpgroup=0,  # some builds of Python lack `setsid` here
        )
    finally:
        os.close(lock)
    try:
        os.waitpid(shell, 0)
    except ChildProcessError:
        pass  # some bars run us with SIGCHLD ignored
    return True


def main() -> None:
    """Runs in the worker: calls the module's `run` with the arguments, and records a crash."""
    import _signal as signal  # type: ignore[import-not-found]  # `signal` is slow to import

    global is_worker
    is_worker = True
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor > LOCK:
            os.closerange(descriptor, descriptor + 1)  # some bars leak other modules' pipes to us
    os.set_inheritable(LOCK, False)  # or a program that outlives the worker would keep the next from starting
    os.chdir("/")
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the shell had it ignored, and programs would inherit that
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        module, *arguments = sys.argv[1:]
        __import__(module, fromlist=["run"]).run(*arguments)
    except Exception as error:
        from ccstatus.system import last_error

        last_error.record(error)
