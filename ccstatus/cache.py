"""The state file: a cache of the last result, what it was made from, and the lines drawn from it."""

from __future__ import annotations

import marshal
import os
import sys
import zlib

from ccstatus import probes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal, TypedDict

    from ccstatus.model.schema import Options
    from ccstatus.probes import Inputs
    from ccstatus.reading.cursors import Cursor

    RequestKey = tuple[object, ...]

    class Line(TypedDict):
        text: str
        since: int
        until: int

    class Cache(TypedDict):
        directory: str
        inputs: Inputs
        cursors: dict[tuple[str, ...], Cursor]
        since: int  # the result holds between these two times, if its inputs do
        until: int
        result: bytes  # left packed, since a quiet refresh has no use for it
        requests: dict[RequestKey, Options]
        lines: dict[RequestKey, Line]


PREFIX = "cache-"
_PLACES = ("HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
# Part of the checksum, so that an upgrade of Python or of this code starts afresh.
_VERSION = f"{sys.version} {os.stat(__file__).st_mtime_ns}".encode()
_ABANDONED_SECONDS = 7 * 24 * 3600


def usual_directory() -> str:
    """What platformdirs will answer, without the cost of importing it."""
    base = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):
        in_home = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
        base = os.path.expanduser(in_home)
    return os.path.join(base, "ccstatus")


def file_path(directory: str) -> str:
    """One file for each host, installation and set of places to read."""
    identity = (os.uname().nodename, __file__, *map(os.environ.get, _PLACES))
    return f"{directory}/{PREFIX}{zlib.crc32(ascii(identity).encode()):08x}"


def empty(directory: str) -> Cache:
    return {
        "directory": directory,
        "inputs": {},
        "cursors": {},
        "since": 0,
        "until": 0,
        "result": b"",
        "requests": {},
        "lines": {},
    }


def load() -> Cache:
    if found := _read(usual_directory()):
        return found
    try:
        from ccstatus.paths import state_directory

        directory = state_directory()
    except (ImportError, RuntimeError):
        directory = os.devnull  # a broken install, or no home: the refresh will meet that again, and say so
    return _read(directory) or empty(directory)


def check(state: Cache) -> Literal["current", "grown", "stale"]:
    """Compares the result with its inputs. `grown`: cursors moved, but over nothing of interest."""
    if not (state["since"] <= probes.now_ms() < state["until"] and probes.unchanged(state["inputs"])):
        return "stale"
    grown = [c for c in state["cursors"].values() if probes.probe("stamp", c["path"]) != c["stamp"]]
    if not grown:
        return "current"
    from ccstatus.reading import cursors

    return "grown" if all(map(cursors.skip_unmarked, grown)) else "stale"


def save(state: Cache) -> bool:
    """Replaces the file, unless another run is doing so. False if it cannot be written."""
    directory, content = state["directory"], seal(state)
    path, draft = file_path(directory), f"{directory}/draft"
    try:
        if not os.path.exists(path):
            _prepare(directory)
        with open(f"{directory}/lock", "wb", buffering=0, opener=private) as lock:
            try:
                os.lockf(lock.fileno(), os.F_TLOCK, 0)
            except (BlockingIOError, PermissionError):
                return True
            # The lock allows one name for all drafts, so killed runs leave no pile of them.
            with open(draft, "wb", opener=private) as file:
                file.write(content)
            os.replace(draft, path)
    except OSError:
        return False
    return True


def pack(plain_data: Any) -> bytes:
    return marshal.dumps(plain_data)


def private(path: str, flags: int) -> int:
    """An `opener` for files that only their owner may read."""
    return os.open(path, flags, 0o600)


def seal(plain_data: object) -> bytes:
    """With a checksum that only this version of the code and of Python accepts."""
    body = pack(plain_data)
    return _checksum(body) + body


def unseal(content: bytes) -> Any:
    if content[:4] != _checksum(content[4:]):
        raise ValueError("damaged, or of another version")
    return marshal.loads(content[4:])


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body, zlib.crc32(_VERSION)).to_bytes(4)


def _read(directory: str) -> Cache | None:
    try:
        with open(file_path(directory), "rb", buffering=0) as file:
            state: Cache = unseal(file.read())
    except (OSError, ValueError):
        return None
    state["directory"] = directory
    return state


def _prepare(directory: str) -> None:
    """Makes room for a new state file, and removes those of hosts and installations long gone."""
    import time

    os.makedirs(directory, 0o700, exist_ok=True)
    for entry in os.scandir(directory):
        if entry.name.startswith(PREFIX) and entry.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
            os.unlink(entry)
