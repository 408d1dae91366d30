"""Searches the process table for what sessions have started, and that no longer descends from them."""

import contextlib
import functools
import os
import sys

import psutil

from ccstatus.collect.leftovers import programs
from ccstatus.store.leftovers import Origin, Orphan
from ccstatus.system import process, terminals

# The variables in which an agent gives its commands the session's id or the client's pid.
_SESSION_VARIABLES = {
    "claude": ("CLAUDE_CODE_SESSION_ID", "CLAUDE_PID"),
    "codex": ("CODEX_SESSION_ID", "CODEX_THREAD_ID"),
    "opencode": ("OPENCODE_SESSION_ID", "OPENCODE_PID"),
}
# Claude Code sets one for hooks, MCP servers and its status line, and the other for the agent's commands.
_OF_A_HOOK, _OF_A_COMMAND = "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_EXECPATH"


def orphans(origins: list[Origin], known: set[int]) -> dict[int, Orphan]:
    """The orphans of these sessions by pid, other than the known ones."""
    order = functools.cache(process.start_order)
    earliest = min(origin["start_order"] for origin in origins)
    clients = {origin["pid"] for origin in origins if order(origin["pid"]) == origin["start_order"]}
    found: dict[int, Orphan] = {}
    for pid in sorted(set(psutil.pids()) - known - clients):
        with contextlib.suppress(psutil.Error, OSError):  # it has ended, or hides from us
            # An agent runs each command in a new Unix session, of which an orphan's parent is no member.
            leader = os.getsid(pid)
            if not leader or 0 < order(leader) < earliest:
                continue
            parent = process.parent(pid)
            if not parent or parent in clients or os.getsid(parent) == leader:
                continue
            # What adopts an orphan is init or a subreaper above the client, and so is older than the client.
            possible = [o for o in origins if order(parent) <= o["start_order"] <= order(pid)]
            origin = _starter(pid, possible) if possible else None
            if origin and not _is_meant_to_stay(pid, parent) and (born := process.birth(pid)):
                start, started_at = born
                found[pid] = Orphan(
                    pid=pid, start=start, started_at=started_at, piped_from=0, marked=False, origin=origin
                )
    if sys.platform == "linux":
        _join_pipelines(found)
    return found


def _starter(pid: int, possible: list[Origin]) -> Origin | None:
    """The session that a process's environment names. Where one client ran another, that is the younger."""
    candidate = psutil.Process(pid)
    if candidate.uids().real != os.getuid() or candidate.terminal():
        return None
    environment = candidate.environ()
    if _OF_A_HOOK in environment and _OF_A_COMMAND not in environment:  # people export the former too
        return None
    # redis, nginx and postgres write their title over their environment. Then only their folder tells.
    folder = "" if "PATH" in environment else f"{candidate.cwd()}/"
    for origin in sorted(possible, key=lambda origin: -origin["start_order"]):
        values = set(map(environment.get, _SESSION_VARIABLES[origin["agent"]]))
        is_inside = folder.startswith(f"{origin['cwd']}/") and origin["cwd"] not in (
            "",
            os.path.expanduser("~"),
        )
        if is_inside or values & {origin["id"], str(origin["pid"])}:
            return origin
    return None


def _is_meant_to_stay(pid: int, parent: int) -> bool:
    """Whether it is a helper, was started by one, or has a terminal that is too new for psutil to know."""
    if any(map(programs.is_helper, {pid, parent, os.getsid(pid)})):
        return True
    return programs.only_waits_for_helpers(pid) or bool(terminals.device_of(pid))


def _join_pipelines(found: dict[int, Orphan]) -> None:
    """Notes which orphan reads an earlier one's output, so that `a | b &` is one and `a & b &` is two."""
    writers: dict[str, int] = {}
    for pid, orphan in found.items():
        with contextlib.suppress(OSError):
            stdin, stdout = (os.readlink(f"/proc/{pid}/fd/{stream}") for stream in (0, 1))
            orphan["piped_from"] = writers.pop(stdin, 0)
            if stdout.startswith("pipe:"):
                writers[stdout] = pid
