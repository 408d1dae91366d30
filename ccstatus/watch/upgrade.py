"""Notices that the installation has changed, and replaces this process with the new version.

Nothing here imports late: while an installer works, any file may be missing.
"""

import contextlib
import os
import subprocess
import sys
import time

import ccstatus
from ccstatus import cache, probes, refresh
from ccstatus.watch.output import Output, reader_leaves

_MARKER = "! ccstatus does not start"
_MARKER_AFTER_SECONDS = 3  # most upgrades are over by then
_SETTLE_MS = 300
_RETRY_SECONDS = 5
_TRIAL_TIMEOUT_SECONDS = 30


class Installation:
    def __init__(self) -> None:
        started_as_module = os.path.basename(sys.argv[0]) in ("__main__.py", "-c")
        self._argv = [sys.executable, *sys.orig_argv[1:]] if started_as_module else sys.argv
        # The command may be a link that comes to lead elsewhere, while the old code stays.
        self.paths = {ccstatus.__file__, os.path.abspath(self._argv[0]), sys.executable}
        self._stamps = list(map(probes.peek, self.paths))

    def has_changed(self) -> bool:
        return self._version() != (cache.LOADED_VERSION, self._stamps)

    def _version(self) -> tuple[str, list[probes.Stamp | None]]:
        return cache.code_version(), list(map(probes.peek, self.paths))

    def restart_when_ready(self, output: Output) -> None:
        """Runs the same command line in this process, once it works. Returns if nobody reads any more."""
        began = time.monotonic()
        earlier = None
        retry_at = began
        while output.is_read():
            version = self._version()
            if version != earlier:
                earlier = version
                retry_at = began
            elif time.monotonic() >= retry_at:
                self._try_to_restart()
                retry_at = time.monotonic() + _RETRY_SECONDS
            if time.monotonic() - began >= _MARKER_AFTER_SECONDS:
                output.show(refresh.bare_marker(output.format, _MARKER))
            reader_leaves(_SETTLE_MS)

    def _try_to_restart(self) -> None:
        """There is no way back from exec, so a trial goes first. With no reader, it loads and exits."""
        read_end, write_end = os.pipe()
        os.close(read_end)
        with open(write_end, "wb") as unread, contextlib.suppress(OSError, subprocess.SubprocessError):
            subprocess.run(
                self._argv,
                stdin=subprocess.DEVNULL,
                stdout=unread,
                stderr=subprocess.DEVNULL,
                timeout=_TRIAL_TIMEOUT_SECONDS,
                check=True,
            )
            os.execv(self._argv[0], self._argv)
