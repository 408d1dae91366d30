"""The cache: the last result with its inputs and cursors, and the lines that were drawn from it.

It is kept in several files, so that a refresh writes only what changed and no bar undoes another's work:

    cache-v2-ID                the result, its inputs and the cursors; written after a scan
    cache-v2-ID-progress       how far the cursors have moved since; written when transcripts only grow
    cache-v2-ID-request-KEY    one command line's parsed options, and its line
"""

import marshal
import os
import sys
import zlib

from ccstatus import paths, probes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from ccstatus.model.schema import Cache, Request, Result


PREFIX = "cache-v2-"
PLACES = ("HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")  # variables that say what to read
PLACES_AND_STATE = (*PLACES, "XDG_STATE_HOME")  # another run needs these to share our sessions and marks
_PACKAGE = os.path.dirname(__file__)
_ABANDONED_MS = 7 * 24 * 3600_000
_IN_USE_MS = 60_000  # a host's file that is this new is about to be rewritten by its fetcher


def code_version() -> str:
    """A digest that changes when the installed code does.

    An installer replaces every file, so one stands for all. In a checkout, any may be edited.
    """
    sources = [f"{_PACKAGE}/__init__.py"]
    if not os.path.dirname(_PACKAGE).endswith(("site-packages", "dist-packages")):
        tree = os.walk(_PACKAGE)
        sources = [f"{folder}/{name}" for folder, _, names in tree for name in names if name.endswith(".py")]
    return probes.digest(sys.version, _PACKAGE, *map(probes.peek, sorted(sources)))


LOADED_VERSION = code_version()


def file_path() -> str:
    """The main file. Each version of the code, machine and set of places to read has its own."""
    identity = probes.digest(LOADED_VERSION, probes.machine(), *map(os.environ.get, PLACES))
    return f"{paths.state_directory()}/{PREFIX}{identity}"


def empty() -> "Cache":
    return {
        "inputs": {},
        "cursors": {},
        "since": 0,
        "until": 0,
        "result": b"",
        "revision": "",
        "scan_id": b"",
    }


def load() -> "Cache":
    path = file_path()
    cached: Cache = _read(path) or empty()
    scan_id, positions = _read(f"{path}-progress") or (None, [])
    if scan_id == cached["scan_id"]:
        for cursor, position in zip(cached["cursors"].values(), positions, strict=True):
            cursor["offset"], cursor["fingerprint"], cursor["stamp"], cursor["in_long_line"] = position
    return cached


def check(cached: "Cache") -> "Literal['current', 'grown', 'stale']":
    """Compares the result with its inputs. `grown`: cursors have moved, but over nothing of interest."""
    changes = (probes.probe(*question) != answer for question, answer in cached["inputs"].items())
    if not cached["since"] <= probes.now_ms() < cached["until"] or any(changes):
        return "stale"
    followed = cached["cursors"].values()
    grown = [cursor for cursor in followed if probes.probe("stamp", cursor["path"]) != cursor["stamp"]]
    if not grown:
        return "current"
    from ccstatus.reading import cursors

    return "grown" if all(map(cursors.skip_unmarked, grown)) else "stale"


def save(cached: "Cache") -> bool:
    """Writes the main file. False if it cannot be written."""
    result: Any = cached["result"]
    packed = result if isinstance(result, bytes) else zlib.compress(marshal.dumps(result), level=1)
    return _write(file_path(), {**cached, "result": packed})


def result_of(cached: "Cache") -> "Result":
    """The result, unpacked. Every caller gets the same one, so only a scan may change it."""
    known = cached["result"]
    cached["result"] = result = marshal.loads(zlib.decompress(known)) if isinstance(known, bytes) else known
    return result


def save_progress(cached: "Cache") -> None:
    """Saves the cursors' positions. In place, as a rename costs a flush and a torn file only a reread."""
    positions = [
        (cursor["offset"], cursor["fingerprint"], cursor["stamp"], cursor["in_long_line"])
        for cursor in cached["cursors"].values()
    ]
    try:
        with open(os.open(f"{file_path()}-progress", os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(_encode((cached["scan_id"], positions)))
            file.truncate()
    except OSError:
        pass  # a read-only home


def load_request(key: str) -> "Request | None":
    request: Request | None = _read(f"{file_path()}-request-{key}")
    return request


def saved_requests() -> "list[tuple[int, Request]]":
    """The requests of every cache in the folder, each with the time at which its line was last drawn."""
    import glob

    files = glob.glob(f"{glob.escape(paths.state_directory())}/{PREFIX}*-request-*")
    found = [(probes.peek(path), _read(path)) for path in files]
    return [(probes.modified_ms(stamp), request) for stamp, request in found if stamp and request]


def save_request(request: "Request") -> None:
    _write(f"{file_path()}-request-{request['key']}", request)


def _read(path: str) -> "Any":
    """The plain data in a file of the cache, or None if it is missing or damaged."""
    try:
        with open(path, "rb", buffering=0) as file:
            content = file.read()
    except OSError:
        return None
    checksum, body = content[:4], content[4:]
    return marshal.loads(body) if body and checksum == zlib.crc32(body).to_bytes(4) else None


def _encode(plain_data: "Any") -> bytes:
    body = marshal.dumps(plain_data)
    return zlib.crc32(body).to_bytes(4) + body


def _write(path: str, plain_data: "Any") -> bool:
    from ccstatus.system import files

    if not os.path.exists(path):
        _remove_old_files(os.path.dirname(path))
    try:
        files.replace(path, _encode(plain_data))
    except OSError:
        return False
    return True


def _remove_old_files(folder: str) -> None:
    """Removes abandoned caches, and what releases before 0.3 have cached, since they masked no secrets."""
    from ccstatus.system import files

    now = probes.now_ms()
    files.prune(folder, "cache-", now, _ABANDONED_MS)
    try:
        unmasked = [name for name in probes.names(folder, "cache-") if not name.startswith("cache-v")]
    except OSError:
        return
    for name in unmasked:
        files.remove(f"{folder}/{name}")
    if unmasked:
        files.prune(folder, "codex-titles-", now, -1)
        files.prune(f"{folder}/remotes", "", now, _IN_USE_MS)
