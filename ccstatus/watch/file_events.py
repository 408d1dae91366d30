"""Learns from inotify that a file may have changed. Linux only.

It watches folders, not files, so that a file may be replaced or may not exist yet.
"""

import contextlib
import os
from collections import defaultdict

from inotify_simple import INotify, flags

from ccstatus import probes
from ccstatus.probes import Question

_ITSELF = int(flags.MOVE_SELF | flags.DELETE_SELF)
_ENTRIES = _ITSELF | int(flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.ATTRIB)
_CONTENTS = _ENTRIES | int(flags.MODIFY)
_OPTIONS = int(flags.ONLYDIR | flags.MASK_ADD)
# Other file systems, such as NFS, 9p and FUSE, accept a watch but miss what another machine writes.
_LOCAL = {
    *("bcachefs", "btrfs", "ecryptfs", "erofs", "ext2", "ext3", "ext4", "f2fs", "jfs", "overlay"),
    *("ramfs", "reiserfs", "rootfs", "squashfs", "tmpfs", "xfs", "zfs"),
}


class FileEvents:
    def __init__(self) -> None:
        """Raises OSError."""
        self._inotify = INotify()
        self.fileno = self._inotify.fileno
        self.close = self._inotify.close
        self.is_outdated = False  # a folder or link has come or gone, so `watch` must be called again
        self._questions: list[Question] = []
        # By watch descriptor, the beginnings of the names that matter, each with the inputs that it concerns.
        self._prefixes: dict[int, defaultdict[str, set[Question]]] = {}
        self._folders: dict[int, str] = {}
        self._added: dict[tuple[str, int], int] = {}
        self._links: set[tuple[Question, str]] = set()
        self._silent_devices: set[int] = set()

    def watch(self, questions: list[Question]) -> list[Question]:
        """Replaces the watches with those for these inputs. Returns the inputs that have to be polled."""
        earlier = self._prefixes
        self._questions = questions
        self._prefixes = {}
        self._folders = {}
        self._added = {}
        self._links = set()
        self._silent_devices = _silent_devices()
        self.is_outdated = False
        unwatched = []
        for question in questions:
            try:
                self._watch_input(question)
            except OSError:  # no watches left, no permission, or a file system without events
                unwatched.append(question)
        for descriptor in earlier.keys() - self._prefixes.keys():
            with contextlib.suppress(OSError):  # it has gone with its folder
                self._inotify.rm_watch(descriptor)
        return unwatched

    def read(self) -> set[Question]:
        """Takes the events that have come, and returns the inputs that they concern."""
        concerned: set[Question] = set()
        for descriptor, mask, _, name in set(self._inotify.read(timeout=0)):
            if descriptor not in self._prefixes and not mask & flags.Q_OVERFLOW:
                continue
            if not name:  # the folder itself, or an overflow
                self.is_outdated = True
                continue
            for prefix, questions in self._prefixes[descriptor].items():
                if name.startswith(prefix):
                    concerned |= questions
                    if mask & flags.ISDIR or os.path.islink(f"{self._folders[descriptor]}/{name}"):
                        self.is_outdated = True
        return set(self._questions) if self.is_outdated else concerned

    def _watch_input(self, question: Question) -> None:
        probe, path, *arguments = question
        if not os.path.isabs(path):
            path = os.path.join(os.getcwd(), path)
        self._watch_entry(question, path, _ENTRIES if probe == "names" else _CONTENTS)
        if os.path.isdir(path):
            prefix = arguments[0] if probe == "names" else ""
            with contextlib.suppress(*probes.MISSING):  # it has just gone, which its parent tells
                self._prefixes[self._add(path, _ENTRIES)][prefix].add(question)

    def _watch_entry(self, question: Question, path: str, mask: int) -> None:
        """Watches a name in its folder, and what it links to. A missing folder is watched for in turn."""
        folder, name = os.path.split(path)
        if not os.path.isdir(folder):
            self._watch_entry(question, folder, _ENTRIES)
        with contextlib.suppress(*probes.MISSING):
            self._prefixes[self._add(folder, mask)][name].add(question)
        if os.path.islink(path) and (question, path) not in self._links:
            self._links.add((question, path))  # links may form a loop
            self._watch_entry(question, os.path.realpath(path), mask)

    def _add(self, folder: str, mask: int) -> int:
        """Watches a folder, and those above it for a move. Returns its watch descriptor."""
        if (folder, mask) not in self._added:
            if mask != _ITSELF and os.stat(folder).st_dev in self._silent_devices:
                raise OSError("no events")
            descriptor = self._inotify.add_watch(folder, mask | _OPTIONS)
            self._added[folder, mask] = descriptor
            self._folders[descriptor] = folder
            self._prefixes.setdefault(descriptor, defaultdict(set))
            with contextlib.suppress(OSError):  # /home, for one, may not be readable
                self._add(os.path.dirname(folder), _ITSELF)
        return self._added[folder, mask]


def _silent_devices() -> set[int]:
    """The devices of the mounted file systems that may change with no event."""
    devices = set()
    with contextlib.suppress(OSError), open("/proc/self/mountinfo", errors="replace") as mounts:
        for mount in mounts:
            if mount.partition(" - ")[2].split()[0] not in _LOCAL:
                major, minor = mount.split()[2].split(":")
                devices.add(os.makedev(int(major), int(minor)))
    return devices
