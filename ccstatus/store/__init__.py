"""The store: small JSON files for what cannot be rebuilt. Every later release must be able to read them.

An entry's name is its path in the state directory, less `.json`, such as `marks/1f3a`. One in a folder has
`until`, the time at which it expires, and may have `owner`, the process with which it ends.
"""

from ccstatus import paths, probes
from ccstatus.model import fields, limits
from ccstatus.model.schema import Json, Session
from ccstatus.reading import jsonl
from ccstatus.reading.scan import FOREVER, Scan
from ccstatus.system import files

# The version of each shape that has changed, by its folder. `migrations` opens the earlier ones.
VERSIONS = {"marks": 3, "remotes": 3, "mirrored": 2, "failures": 2}


def path(name: str) -> str:
    return f"{paths.state_directory()}/{name}.json"


def version(name: str) -> int:
    """The version in which we write an entry, or those of a folder."""
    return VERSIONS.get(name.partition("/")[0], 1)


def put(name: str, entry: Json) -> None:
    """Replaces an entry. Raises OSError."""
    files.replace(path(name), jsonl.encode({**entry, "version": version(name)}))


def get(name: str, limit: int = limits.SMALL_FILE_BYTES) -> Json:
    """An entry, or an empty one if it is missing or damaged."""
    return jsonl.read_file(path(name), limit)


def remove(name: str) -> None:
    files.remove(path(name))


def owner(session: Session) -> Json | None:
    """The `owner` for an entry about a session. None if it has no process on this machine."""
    if session["host"] or session["state"] == "unknown" or session["need"] == "died":
        return None
    return {"machine": probes.machine(), "pid": session["pid"]}


def names(scan: Scan, folder: str) -> list[str]:
    """The names of the entries in a folder. Also removes the temp files of writers that were killed."""
    place = f"{paths.state_directory()}/{folder}"
    found = scan.names(place)
    if any(name.endswith(".tmp") for name in found):
        files.prune(place, "", scan.now, FOREVER)
    return [f"{folder}/{name.removesuffix('.json')}" for name in found if name.endswith(".json")]


def listed(folder: str, prefix: str = "") -> list[str]:
    """The names of the entries in a folder, for use outside a scan."""
    try:
        found = probes.names(f"{paths.state_directory()}/{folder}", prefix)
    except OSError:
        return []
    return [f"{folder}/{name.removesuffix('.json')}" for name in found if name.endswith(".json")]


def current(scan: Scan, folder: str) -> dict[str, Json]:
    """A folder's entries by name. Removes those that have expired or lost their owner.

    Those of a later release are left alone, and left out.
    """
    found = {}
    try:
        for name in names(scan, folder):
            entry = scan.parsed(path(name), jsonl.parse_file) or {}
            until = fields.number(entry, "until")
            if fields.number(entry, "version") > version(folder):
                continue
            process = fields.child(entry, "owner")
            is_local = process.get("machine") == probes.machine()  # only then can its end be told
            if until > scan.now and (not is_local or scan.lives(fields.number(process, "pid"))):
                scan.expire_at(until)
                found[name] = entry
            else:
                remove(name)
    except OSError as error:
        scan.unreadable(folder, error)
    return found


def first_run(now: int) -> int:
    """When ccstatus first ran. What happened before that is not news."""
    entry = get("first-run")
    at = fields.number(entry, "at") or now
    if "machine" not in entry:  # version 1 has only the time
        try:
            put("first-run", {"at": at, "machine": probes.machine()})
        except OSError:
            pass  # then every run is the first
    return at
