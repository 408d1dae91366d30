"""Which tmux pane and window each session has. tmux is asked when a session appears or stops working.

An inherited TMUX_PANE proves nothing, as editors and helpers have it too. A helper is an SDK session that
another session has started. It has no pane, and its turns are no news.
"""

import os
import sys
from functools import partial
from typing import TypedDict

from ccstatus import store
from ccstatus.model import sessions, text
from ccstatus.model.schema import Pane, Session
from ccstatus.reading.scan import Scan
from ccstatus.system import process

States = set[tuple[str, str, str, int]]  # a session's key, pane, state and time


class Window(TypedDict):
    id: str  # unique among all servers
    place: str  # such as `main:3`
    name: str  # the one that the person gave it, or empty
    pane_pid: int
    pane_size: tuple[int, int]


class Server(TypedDict):
    asked_for: States
    failures: int
    retry_at: int
    windows: dict[str, Window | None]  # by pane id; None for a pane that it does not have


_TIMEOUT_SECONDS = 0.5  # the alert waits for this
_RETRY_MS = (2000, 10_000, 60_000)
_AGENT_PROGRAMS = ("node", "claude", "codex", "opencode")


def find(scan: Scan, found: list[Session], memory: dict[str, Server]) -> tuple[dict[str, Window], set[str]]:
    """Each session's window by its key, and the keys of those that tmux has just said are in view.

    A session loses a pane that is not its own. Where tmux cannot be asked, its claim stands.
    """
    claimed = {session["key"]: session["pane"] for session in found}
    by_socket: dict[str, list[tuple[str, Session]]] = {}
    for session in found:
        pane = sessions.local_pane(session)
        if pane and pane["socket"]:
            by_socket.setdefault(pane["socket"], []).append((pane["id"], session))
    for socket in memory.keys() - by_socket.keys():
        del memory[socket]

    windows = {}
    in_view = set()
    for socket, named in by_socket.items():
        server = memory.setdefault(socket, {"asked_for": set(), "failures": 0, "retry_at": 0, "windows": {}})
        viewed = _update(scan, socket, server, _states(scan, server, named))
        for pane_id, session in named:
            window = server["windows"].get(pane_id)
            if pane_id in server["windows"] and not _is_in(scan, session["key"], window):
                session["pane"] = None
            elif window:
                windows[session["key"]] = window
            if pane_id in viewed:
                in_view.add(session["key"])
    _quiet_helpers(scan, found, claimed)
    in_panes = {session["key"] for session in found if session["pane"]}
    return {key: window for key, window in windows.items() if key in in_panes}, in_view & in_panes


def _states(scan: Scan, server: Server, named: list[tuple[str, Session]]) -> States:
    """What tmux is asked again for. A turn that starts has no name on the line, and nothing to see."""
    states = {(session["key"], pane_id, "", 0) for pane_id, session in named}
    for pane_id, session in named:
        window = server["windows"].get(pane_id)
        has_stopped = session["state"] != "working" or session["asked_at"] or sessions.failed_tasks(session)
        if has_stopped and (not window or _is_in(scan, session["key"], window)):
            states.add((session["key"], pane_id, session["state"], session["since"]))
    return states


def _is_in(scan: Scan, key: str, window: Window | None) -> bool:
    """Whether a session runs in the pane that it names, whose window is None if tmux has no such pane."""
    pid = scan.pane_claims.get(key)
    if pid is None:
        return True  # its source knows
    if not window:
        return False
    pids = pid, window["pane_pid"]
    return scan.memo(("in pane", key), pids, lambda: _runs_in(*pids, window["pane_size"]))


def _update(scan: Scan, socket: str, server: Server, states: States) -> set[str]:
    """Asks a server if that is due, and returns the panes in view. After a failure its last answer stands."""
    has_news = not states <= server["asked_for"]
    is_retrying = 0 < server["failures"] <= len(_RETRY_MS)
    if is_retrying and 0 < server["retry_at"] - scan.now <= max(_RETRY_MS):
        scan.expire_at(server["retry_at"])  # a server that hangs must not delay every alert
        return set()
    if not (has_news or is_retrying) or not os.path.exists(socket):
        return set()
    from ccstatus.system import programs

    server["asked_for"] = states
    try:
        windows, viewed = _ask(socket)
    except programs.Failed:
        server["failures"] += 1
        if server["failures"] <= len(_RETRY_MS):
            server["retry_at"] = scan.now + _RETRY_MS[server["failures"] - 1]
            scan.expire_at(server["retry_at"])
        return set()
    server["failures"] = 0
    server["windows"] = {pane_id: windows.get(pane_id) for _, pane_id, _, _ in states}
    return viewed


def _ask(socket: str) -> tuple[dict[str, Window], set[str]]:
    """A server's windows by pane id, and the panes in view, in one call."""
    from ccstatus.system import tmux

    layout = (
        "#{pane_id}\t#{pane_pid}\t#{pane_width}\t#{pane_height}\t"
        "#{window_id}\t#S:#I\t#{automatic-rename}\t#{pane_current_command}\t#{window_name}"
    )
    in_view = f"#{{?focus-events,{tmux.PANE_IN_VIEW},}}"  # without those, a hidden terminal has the focus too
    commands = ["list-panes", "-a", "-F", layout], ["list-clients", "-F", in_view]
    windows: dict[str, Window] = {}
    viewed = set()
    for row in tmux.run(socket, *commands, timeout=_TIMEOUT_SECONDS).split("\n"):
        match row.split("\t", 8):
            case [pane_id]:
                viewed.add(pane_id)
            case [pane_id, pid, width, height, window_id, place, is_automatic, program, name]:
                # With automatic-rename off everywhere, a window keeps the name of its first program.
                is_given = is_automatic == "0" and name not in (program, *tmux.SHELLS, *_AGENT_PROGRAMS)
                window: Window = {
                    "id": socket + window_id,
                    "place": text.label(place),
                    "name": text.label(name) if is_given else "",
                    "pane_pid": int(pid),
                    "pane_size": (int(width), int(height)),
                }
                windows.setdefault(pane_id, window)
    return windows, viewed


def _quiet_helpers(scan: Scan, found: list[Session], claimed: dict[str, Pane | None]) -> None:
    """Takes the helpers' panes and news away. `claimed` has the panes that sessions named, by their keys."""
    # One stays a helper when its parent has gone, and it is no death if its parent ends it.
    known = {key for key in scan.by_sdk | scan.cut_off if scan.remembers(("helper", key), True)}
    scan.cut_off -= known
    local = list(filter(store.owner, found))
    for session in local:
        key = session["key"]
        if key in scan.by_sdk and (key in known or _has_parent(scan, session, claimed[key], local)):
            scan.memo(("helper", key), True, lambda: None)
            session.update({"pane": None, "unseen": False, "question": None, "asked_at": None})
            for task in session["ended_tasks"]:
                task["unseen"] = False


def _has_parent(scan: Scan, session: Session, pane: Pane | None, local: list[Session]) -> bool:
    others = [other for other in local if other["pid"] != session["pid"]]
    # Two SDK sessions side by side in a pane are not each other's helpers.
    if pane and any(other["pane"] == pane and other["key"] not in scan.by_sdk for other in others):
        return True
    if not others:
        return False
    ancestry = scan.memo(("ancestry", session["key"]), None, partial(process.ancestry, session["pid"]))
    return any(other["pid"] in ancestry for other in others)


def _runs_in(pid: int, pane_pid: int, pane_size: tuple[int, int]) -> bool:
    session_leader = _session_leader(pid)
    if session_leader == pane_pid:
        return True
    if session_leader == 0 and _session_leader(pane_pid) != pane_pid:
        return True  # we are in a sandbox, where tmux's pids say nothing
    # `sudo`, `script` and sandboxes pass the whole pane on. An editor's terminal has another size.
    return _terminal_size(pid) == pane_size and (pane_pid in process.ancestry(pid) or _is_in_container(pid))


def _session_leader(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


def _is_in_container(pid: int) -> bool:
    """Docker and Podman start a container from a daemon, so it descends from no pane."""
    try:
        return sys.platform == "linux" and not os.path.samefile(f"/proc/{pid}/ns/pid", "/proc/self/ns/pid")
    except OSError:
        return False


def _terminal_size(pid: int) -> tuple[int, int] | None:
    if sys.platform == "linux":
        device = f"/proc/{pid}/fd/0"  # a container's own devices have no name here
    else:
        from ccstatus.system import terminals

        device = terminals.device_of(pid)
    try:
        descriptor = os.open(device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        with open(descriptor, "rb"):
            columns, rows = os.get_terminal_size(descriptor)
    except OSError:
        return None
    return columns, rows
