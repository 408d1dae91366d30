"""`--watch`: stays running, and prints the line whenever it changes."""

import contextlib
import os
import signal

from ccstatus.model.schema import Options
from ccstatus.system import files, workers
from ccstatus.watch.changes import Changes
from ccstatus.watch.output import Output, reader_leaves
from ccstatus.watch.refresher import Refresher
from ccstatus.watch.upgrade import Installation

__all__ = ["is_notifying", "reader_leaves", "run"]

_NOTIFYING = "watch-notify"  # a lock that all who announce share
_LEAKED_DESCRIPTORS = (3, 1024)


class _Terminated(BaseException):
    """SIGTERM has come."""


def run(options: Options) -> None:
    """Returns when the reader or the parent has gone. After an upgrade, becomes the new version."""
    os.closerange(*_LEAKED_DESCRIPTORS)  # another module of the bar would wait for us to close its pipe
    output = Output(options["format"])
    installation = Installation()
    if options["notify"]:
        with contextlib.suppress(OSError):
            files.try_lock(workers.lock_path(_NOTIFYING), shared=True)
    try:
        signal.signal(signal.SIGTERM, _terminate)
        _follow(options, output, installation)
        installation.restart_when_ready(output)
    except _Terminated:
        signal.raise_signal(signal.SIGTERM)


def is_notifying() -> bool:
    """Whether a `--watch --notify` runs on this machine. Raises OSError."""
    path = workers.lock_path(_NOTIFYING)
    if not os.path.exists(path):
        return False
    lock = files.try_lock(path)
    if lock is not None:
        os.close(lock)
    return lock is None


def _terminate(*_: object) -> None:
    """Lets the alerts that are being sent finish. A second signal ends the process at once."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    raise _Terminated


def _follow(options: Options, output: Output, installation: Installation) -> None:
    """Prints the line as it changes, until nobody reads it or the installation has changed."""
    with (
        contextlib.closing(Refresher(options)) as refresher,
        contextlib.closing(Changes(output.parent)) as changes,
    ):
        changed = None
        while output.is_read() and not installation.has_changed():
            text, until = refresher.line(changed)
            until = min(until, output.show(text))
            if output.is_read():  # the trial of a new version must announce nothing
                until = min(until, refresher.notify())
                changed = changes.wait(refresher.inputs() | installation.inputs, until)
