"""What a fetcher and the refreshes share: two files for each host.

The fetcher holds the lock, and each scan sets the lock's time to say that a bar still asks.
The host file is rewritten only when it changes. Its time says when the host last answered, to within
a few polls.
"""

from ccstatus import probes, store
from ccstatus.model import limits, sessions
from ccstatus.model.schema import Json, Remote, Session

BYTES = 4 * limits.MIB
FRESH_MS = 30_000
CONNECTING = "connecting"
# Set for a ccstatus that a fetcher runs, whose asking must not count as a bar's.
FETCHING = "CCSTATUS_FETCHING"
# Where ccstatus and tmux may be, though a command that ssh runs does not have it on its PATH.
MORE_PATH = "$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin:/opt/local/bin"


def name(host: str) -> str:
    """The host file's name in the store. Machines that share a home each have their own."""
    return f"remotes/{host}-{probes.digest(probes.machine())}"


def worker(host: str) -> str:
    return f"remote-{host}"


def subject(host: str) -> str:
    """The subject of a host's problems."""
    return f"remote {host}"


def is_for(entry: Json, remote: Remote) -> bool:
    """Whether a host's file has our shape and these settings. Else its fetcher is about to end."""
    return entry.get("version") == store.version("remotes") and entry["remote"] == remote


def out_of_reach(found: list[Session]) -> list[Session]:
    """What is left of a host's sessions while it does not answer: the names of those that may need you."""
    left = [session for session in found if session["need"] == "died"]
    for last in found:
        is_active = last["state"] in ("blocked", "working") or last["tasks"] or last["may_be_blocked"]
        if (is_active or last["need"]) and last["need"] != "died":
            identity = last["key"], last["agent"], last["id"], last["pid"]
            session = sessions.new_session(*identity, last["cwd"], "unknown", last["since"])
            session.update({"host": last["host"], "name": last["name"], "short_name": last["short_name"]})
            left.append({**session, "may_be_blocked": True})
    return left
