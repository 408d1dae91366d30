"""Starts slow work in a Python process of its own, which no bar waits for or kills.

A worker is the function `run` of a module. It holds a lock for as long as it lives, so each name has one at
most on each machine.
"""

import importlib
import os
import signal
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
    """Runs in the worker: calls the module's `run` with the arguments, and records a crash."""
    global is_worker
    is_worker = True
    os.set_inheritable(LOCK, False)  # or a program that outlives the worker would keep the next from starting
    os.chdir("/")
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the shell had it ignored, and programs would inherit that
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        module, *arguments = sys.argv[1:]
        importlib.import_module(module).run(*arguments)
    except Exception as error:
        from ccstatus.system import last_error

        last_error.record(error)
