"""What a leftover uses right now, and how to end it. It is read when a list is drawn, and never stored."""

import contextlib
import os
import sys
import time
from typing import NamedTuple

import psutil

from ccstatus.model import sessions
from ccstatus.model.schema import Leftover, Session

_SAMPLE_SECONDS = 0.2
_GONE = (psutil.Error, OSError)  # a process may end or hide at any moment


class Usage(NamedTuple):
    """Of a whole tree of processes."""

    cpu_percent: int
    memory_bytes: int
    ports: list[int]
    kill_command: str
    output: str | None  # the file that its stdout goes to, or else its stderr


def usages(leftovers: list[Leftover]) -> dict[str, Usage]:
    """The usage of each leftover of this machine, by key. It takes a moment, to measure the CPU."""
    trees = {each["key"]: tree for each in leftovers if not each["host"] and (tree := _tree(each))}
    kill_commands = {key: _kill_command([member.pid for member in tree]) for key, tree in trees.items()}
    for tree in trees.values():
        for member in tree:
            with contextlib.suppress(*_GONE):
                member.cpu_percent()
    if trees:
        time.sleep(_SAMPLE_SECONDS)
    return {key: _usage(tree, kill_commands[key]) for key, tree in trees.items()}


def as_session(leftover: Leftover, usage: Usage | None) -> Session:
    """A session of no agent whose one task is the leftover, so that its output is shown as a task's is."""
    pid, started_at = leftover["pid"], leftover["started_at"]
    task = sessions.new_task(str(pid), "task", started_at, leftover["command"])
    task["output"] = usage.output if usage else None
    session = sessions.new_session(leftover["key"], "", "", pid, leftover["cwd"], "idle", started_at)
    session.update({"name": leftover["name"], "short_name": leftover["short_name"], "host": leftover["host"]})
    session["tasks"] = [task]
    return session


def is_stand_in(session: Session) -> bool:
    """Whether `as_session` has made it."""
    return not session["agent"]


def _tree(leftover: Leftover) -> list[psutil.Process]:
    tree = []
    for pid in (leftover["pid"], *leftover["piped_to"]):
        with contextlib.suppress(*_GONE):
            root = psutil.Process(pid)
            tree += [root, *root.children(recursive=True)]
    return tree


def _usage(tree: list[psutil.Process], kill_command: str) -> Usage:
    cpu, memory = 0.0, 0
    ports: set[int] = set()
    files: list[tuple[int, str]] = []
    for member in tree:
        with contextlib.suppress(*_GONE):
            cpu += member.cpu_percent()
            memory += member.memory_info().rss
            ports.update(
                c.laddr.port for c in member.net_connections("tcp") if c.status == psutil.CONN_LISTEN
            )
            files += [(file.fd, file.path) for file in member.open_files()]
    if sys.platform == "linux":  # Claude Code deletes a finished call's file, which can still be read here
        files += [(fd, f"/proc/{member.pid}/fd/{fd}") for member in tree for fd in (1, 2)]
    outputs = (path for stream in (1, 2) for fd, path in files if fd == stream and os.path.isfile(path))
    return Usage(round(cpu), memory, sorted(ports), kill_command, next(outputs, None))


def _kill_command(tree: list[int]) -> str:
    """Names a process group that is all the tree's own, since that also reaches children that start later."""
    groups: dict[int, set[int]] = {}
    for pid in psutil.pids():
        with contextlib.suppress(OSError):
            groups.setdefault(os.getpgid(pid), set()).add(pid)
    whole = {id: members for id, members in groups.items() if len(members) > 1 and members <= set(tree)}
    others = [pid for pid in tree if not any(pid in members for members in whole.values())]
    signal = ["-TERM"] if whole else []  # or a group would be read as a signal
    return " ".join(["kill", *signal, *(f"-{id}" for id in whole), *map(str, others)])
