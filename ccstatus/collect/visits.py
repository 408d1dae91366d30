"""Counts a session as seen while its tmux pane is in view, and gives each session its need."""

import contextlib
import os

from ccstatus import probes, store
from ccstatus.model import attention, sessions
from ccstatus.model.attention import Marks
from ccstatus.model.schema import Session, Snapshot
from ccstatus.reading.scan import Scan
from ccstatus.store import marks
from ccstatus.system import process

_VIEWERS = "viewers"  # one entry for each tmux server whose bar says which pane is in view
_VIEWER_KEPT_MS = 365 * 24 * 3600_000


def assess(
    scan: Scan, found: list[Session], marked: dict[str, Marks], first_run: int, in_view: set[str]
) -> list[Session]:
    """The sessions with their needs, in order. Those whose key is in `in_view` are marked as seen first."""
    viewers = store.current(scan, _VIEWERS) if found else {}
    assessed = []
    for facts in found:
        own = marked.get(facts["key"], Marks())
        pane = sessions.local_pane(facts)
        tells_visits = pane is not None and _viewer_name(pane["socket"]) in viewers
        session = attention.assess(facts, own, scan.now, first_run=first_run, tells_visits=tells_visits)
        is_held = own.is_held and own.unread == facts["since"]
        if facts["key"] in in_view and attention.has_unseen_news(session) and not is_held:
            with contextlib.suppress(OSError):  # the visit still counts for this scan
                marks.see(session)
            own = own._replace(**marks.seen_now(session))
            session = attention.assess(facts, own, scan.now, first_run=first_run, tells_visits=tells_visits)
        if moment := attention.next_change(session, own, scan.now):
            scan.expire_at(moment)
        assessed.append(session)
    return attention.in_order(assessed)


def see_pane(snapshot: Snapshot, held: dict[str, bool], pane_id: str) -> bool:
    """Records that a pane of our own tmux server is in view, or none. True if the store may have changed.

    `held` is true at the key of a session that was marked unread, if its pane has not been left since.
    """
    socket = process.own_tmux_socket()
    has_changed = False
    with contextlib.suppress(OSError):
        for session in (*snapshot["sessions"], *snapshot["died"]):
            is_in_view = sessions.is_in_pane(session, socket, pane_id)
            # The scan may have marked it. To scan again now is cheaper than in the next refresh.
            has_changed |= is_in_view and not snapshot["catching_up"]
            if held.get(session["key"]):
                if not is_in_view and _was_left(session):
                    marks.release(session)
                    has_changed = True
            elif is_in_view and attention.has_unseen_news(session):
                marks.see(session)
                has_changed = True
        has_changed |= _add_viewer(os.environ.get("TMUX", ""))
    return has_changed


def _was_left(session: Session) -> bool:
    """Whether no client has the session's pane in view. The one that asks may not be the person's."""
    from ccstatus.system import programs, tmux

    pane = sessions.local_pane(session)
    try:
        return not pane or pane["id"] not in tmux.panes_in_view(pane["socket"])
    except programs.Failed:
        return True


def _add_viewer(tmux_variable: str) -> bool:
    """Records that a server reports visits, for as long as it runs. False if that was known."""
    name = _viewer_name(process.tmux_socket(tmux_variable))
    server_pid = tmux_variable.rpartition(",")[0].rpartition(",")[2]
    if not server_pid.isdecimal() or not int(server_pid) or os.path.exists(store.path(name)):
        return False
    owner = {"machine": probes.machine(), "pid": int(server_pid)}
    store.put(name, {"owner": owner, "until": probes.now_ms() + _VIEWER_KEPT_MS})
    return True


def _viewer_name(socket: str | None) -> str:
    return f"{_VIEWERS}/{probes.digest(probes.machine(), socket)}"
