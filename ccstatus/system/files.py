"""Writes, locks and removes ccstatus's own files, which only their owner may read."""

import os

from ccstatus import probes

_TEMP_FILE_MS = 60_000  # an older one was left by a writer that was killed
_TRIAL_BYTES = 4096


def replace(path: str, content: bytes) -> None:
    """Writes a file, and its folders if need be, so that a reader sees all of it or none. Raises OSError."""
    temp_file = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(_open_private(temp_file, os.O_WRONLY | os.O_EXCL), "wb") as file:
            file.write(content)
        os.replace(temp_file, path)
    except OSError:
        remove(temp_file)
        raise


def check_writable(trial_path: str) -> None:
    """Writes and removes a small file. Raises OSError if the disk is full or read-only."""
    replace(trial_path, bytes(_TRIAL_BYTES))
    remove(trial_path)


def try_lock(path: str, shared: bool = False) -> int | None:
    """Locks a file until the descriptor that is returned has been closed. None if it is locked already.

    The lock passes to a process that inherits the descriptor, and ends with it. Raises OSError.
    """
    import fcntl

    descriptor = _open_private(path, os.O_RDWR)
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except OSError as error:
        os.close(descriptor)
        if isinstance(error, BlockingIOError):
            return None
        raise
    return descriptor


def touch(path: str) -> None:
    """Makes a file if need be, and sets its time to now. Raises OSError."""
    os.close(_open_private(path, os.O_WRONLY))
    os.utime(path)


def modified_at(path: str) -> int:
    """When a file was last written, in epoch milliseconds, or 0 if it is missing."""
    return probes.modified_ms(probes.peek(path))


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        pass  # already gone, or a read-only home


def prune(folder: str, prefix: str, now: int, kept_ms: int) -> None:
    """Removes the files with that prefix that nobody has written for so long, and abandoned temp files."""
    try:
        names = probes.names(folder, prefix)
    except OSError:
        return
    for name in names:
        if 0 < modified_at(f"{folder}/{name}") < now - (_TEMP_FILE_MS if name.endswith(".tmp") else kept_ms):
            remove(f"{folder}/{name}")


def _open_private(path: str, flags: int) -> int:
    try:
        return os.open(path, flags | os.O_CREAT, 0o600)
    except FileNotFoundError:
        folder = os.path.dirname(path)
        os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)  # only the last folder gets the mode
        os.makedirs(folder, 0o700, exist_ok=True)
        return os.open(path, flags | os.O_CREAT, 0o600)
