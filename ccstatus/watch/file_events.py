"""Learns from inotify that a file or folder may have changed. Linux only."""

import contextlib
import errno
import os

from inotify_simple import INotify, flags

_GONE = int(flags.MOVE_SELF | flags.DELETE_SELF)
_ENTRIES = _GONE | int(flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.ATTRIB)


class FileEvents:
    def __init__(self) -> None:
        """Raises OSError."""
        self._inotify = INotify()
        self.fileno = self._inotify.fileno
        self.close = self._inotify.close
        self.is_outdated = False  # a path has come or gone, so `watch` must be called again
        self._on_paths: set[int] = set()  # watch descriptors
        self._on_parents: set[int] = set()
        self._names: set[str] = set()  # that matter in the parents

    def watch(self, paths: set[str]) -> None:
        """Watches these paths, and the nearest folder above each. Raises OSError if watches run out."""
        earlier = self._on_paths | self._on_parents
        self.is_outdated = False
        self._on_paths, self._on_parents, self._names = set(), set(), set()
        for path in map(os.path.abspath, paths):
            self._add(path, _ENTRIES if os.path.isdir(path) else _ENTRIES | flags.MODIFY, self._on_paths)
            while os.path.basename(path):
                path, name = os.path.split(path)
                self._names.add(name)
                if self._add(path, _ENTRIES, self._on_parents):
                    break
        for descriptor in earlier - self._on_paths - self._on_parents:
            with contextlib.suppress(OSError):  # it has gone with its file
                self._inotify.rm_watch(descriptor)

    def read(self) -> bool:
        """Takes the events that have come. True if one may concern a path."""
        events = self._inotify.read(timeout=0)
        if any(event.name in self._names or event.mask & (_GONE | flags.Q_OVERFLOW) for event in events):
            self.is_outdated = True
        return self.is_outdated or any(event.wd in self._on_paths for event in events)

    def _add(self, path: str, mask: int, descriptors: set[int]) -> bool:
        try:
            descriptors.add(self._inotify.add_watch(path, mask))
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise
            return False  # it is missing, or not ours to read
        return True
