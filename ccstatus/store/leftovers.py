"""The leftovers that have been found. Once their session has ended, they could not be found again."""

from typing import TypedDict, cast

from ccstatus import probes, store
from ccstatus.model import fields
from ccstatus.reading.scan import Scan

_NEVER = 1 << 52  # an entry goes only with its process


class Origin(TypedDict):
    """A session and its client's process: what is kept to tell what it started, and to name it."""

    key: str
    id: str
    agent: str
    name: str
    short_name: str
    cwd: str
    pid: int
    start: str  # as `Scan.lives` takes it
    start_order: int  # sorts processes by their start


class Orphan(TypedDict):
    """The root of a tree of processes that has left its client."""

    pid: int
    start: str
    started_at: int
    piped_from: int  # the orphan before it in a pipeline, or 0
    marked: bool
    origin: Origin


def read(scan: Scan) -> dict[int, Orphan]:
    """This machine's orphans by pid, including those that have ended since the last scan."""
    return {
        entry["pid"]: cast(Orphan, entry)
        for entry in store.current(scan, _folder()).values()
        if entry.keys() >= Orphan.__required_keys__
        and fields.child(entry, "origin").keys() >= Origin.__required_keys__
    }


def put(orphan: Orphan) -> None:
    """Raises OSError."""
    store.put(f"{_folder()}/{orphan['pid']}", {**orphan, "until": _NEVER})


def remove(pid: int) -> None:
    store.remove(f"{_folder()}/{pid}")


def mark(pid: int, marked: bool) -> bool:
    """Takes a leftover off the line, or puts it back. False if that pid is none. Raises OSError."""
    name = f"{_folder()}/{pid}"
    if entry := store.get(name):
        store.put(name, {**entry, "marked": marked})
    return bool(entry)


def _folder() -> str:
    return f"leftovers/{probes.digest(probes.machine())}"
