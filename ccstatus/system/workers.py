"""Starts slow work in a process of its own, which no bar waits for or kills.

A worker holds a lock for as long as it lives, so each name has one at most on each machine.
"""

import contextlib
import gc
import importlib
import os
import signal
import sys
from collections.abc import Callable

from ccstatus import paths, probes
from ccstatus.system import files

LOCK = 3  # the worker's descriptor of its lock file
_START = "from ccstatus.system import workers; workers.main()"  # `-m` would cost half a start of Python more
is_worker = False


def lock_path(name: str) -> str:
    return f"{paths.state_directory()}/workers/{name}-{probes.digest(probes.machine())}.lock"


def is_dismissed() -> bool:
    """Whether we are a worker whose lock file has been removed, which asks it to end."""
    return is_worker and not os.fstat(LOCK).st_nlink


def ensure(name: str, module: str, *arguments: str) -> bool:
    """Calls a module's `run` in a new interpreter. False if that worker runs already. Raises OSError."""
    lock = files.try_lock(lock_path(name))
    if lock is None:
        return False
    import subprocess

    # The shell leaves at once, so that a caller that lives on is left with no child to reap.
    shell = ["/bin/sh", "-c", f'"$@" {LOCK}>&1 >/dev/null 2>&1 &', "sh"]
    try:
        subprocess.run(
            [*shell, sys.executable, "-P", "-c", _START, module, *arguments],
            stdout=lock,
            start_new_session=True,
        )
    finally:
        os.close(lock)
    return True


def main() -> None:
    module, *arguments = sys.argv[1:]
    _work(lambda: importlib.import_module(module).run(*arguments))


def fork(name: str, function: Callable[[], None]) -> None:
    """Calls a function in a copy of this process, unless that worker runs already. Raises OSError.

    That saves a start of Python and its imports. Only a refresh may do it: it has one thread, and exits.
    """
    lock = files.try_lock(lock_path(name))
    if lock is None:
        return
    with open(lock, "rb"):
        if child := os.fork():
            with contextlib.suppress(OSError):  # it has ended already
                os.setpgid(child, child)  # here, since a bar may end our group as soon as we exit
            return
        try:
            os.dup2(lock, LOCK)
            nowhere = os.open(os.devnull, os.O_RDWR)
            for stream in (0, 1, 2):
                os.dup2(nowhere, stream)
            gc.freeze()  # or the collector would copy every page that is shared
            gc.enable()
            _work(function)
        finally:
            os._exit(0)


def _work(function: Callable[[], None]) -> None:
    """Lets go of what the worker has inherited, calls the function, and records a crash."""
    global is_worker
    is_worker = True
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor > LOCK:
            os.closerange(descriptor, descriptor + 1)  # some bars leak other modules' pipes to us
    os.chdir("/")
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # if it is ignored, programs would inherit that
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        function()
    except Exception as error:
        from ccstatus.system import last_error

        last_error.record(error)
