"""`--watch`: stays running, and prints the line whenever it changes."""

import contextlib
import os
import signal

from ccstatus import probes
from ccstatus.model.schema import Options
from ccstatus.system import files, workers
from ccstatus.watch.changes import Changes
from ccstatus.watch.output import Output, reader_leaves
from ccstatus.watch.refresher import Refresher
from ccstatus.watch.upgrade import Installation

__all__ = ["is_notifying", "reader_leaves", "run"]

_NOTIFYING = "watch-notify"  # a lock that all who announce share
_LEAKED_DESCRIPTORS = (3, 1024)
_VIEW_FILES = "tmux-client-"
_VIEW_FILES_KEPT_MS = 24 * 3600_000


def run(options: Options, view_file: str | None) -> None:
    """Returns when the reader or the parent has gone. After an upgrade, becomes the new version."""
    os.closerange(*_LEAKED_DESCRIPTORS)  # another module of the bar would wait for us to close its pipe
    output = Output(options["format"])
    installation = Installation()
    if options["notify"]:
        with contextlib.suppress(OSError):
            files.try_lock(workers.lock_path(_NOTIFYING), shared=True)
    if view_file:
        files.prune(os.path.dirname(view_file), _VIEW_FILES, probes.now_ms(), _VIEW_FILES_KEPT_MS)
    refresher = Refresher(options, view_file)
    changes = Changes(output.parent)

    def terminate(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a second one ends us at once
        refresher.worker.finish()
        signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGTERM, terminate)
    while output.is_read() and not installation.has_changed():
        text, until = refresher.line()
        until = min(until, output.show(text))
        changes.wait(refresher.paths() | installation.paths, refresher.pids(), until)
    refresher.worker.finish()
    installation.restart_when_ready(output)


def is_notifying() -> bool:
    """Whether a `--watch --notify` runs on this machine. Raises OSError."""
    path = workers.lock_path(_NOTIFYING)
    if not os.path.exists(path):
        return False
    lock = files.try_lock(path)
    if lock is not None:
        os.close(lock)
    return lock is None
