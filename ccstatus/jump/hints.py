"""Commands for the person to run, where ccstatus cannot go itself. They hold checked ids, never names."""

from __future__ import annotations

import re
import shlex
from typing import TYPE_CHECKING

from ccstatus.config import reader
from ccstatus.jump.errors import CannotJump

if TYPE_CHECKING:
    from ccstatus.jump.panes import Place
    from ccstatus.model.schema import Session, Settings

_ID = re.compile(r"\w[\w.:-]*", re.ASCII)


def attach_to_pane(place: Place) -> str:
    return shlex.join(["tmux", "-S", place.socket, "attach", "-t", place.id])


def attach_to_job(job_id: str) -> str:
    return f"claude attach {_checked(job_id)}"


def resume_codex(thread_id: str) -> str:
    return f"codex resume {_checked(thread_id)}"


def remote_jump(session: Session) -> str:
    handle = session["id"] if _ID.fullmatch(session["id"]) else str(session["pid"])
    return remote_command(session, reader.load(), "jump", handle)


def remote_command(session: Session, settings: Settings, *arguments: str) -> str:
    """The quoted command that runs `ccstatus ARGUMENTS` on a remote session's machine."""
    remote = next((remote for remote in settings["remote"] if remote["host"] == session["host"]), None)
    if not remote:
        raise CannotJump(f"the settings have no [[remote]] for {session['host']}")
    words = [
        "ccstatus",
        *(word if re.fullmatch(r"--?[a-z]+", word) else _checked(word) for word in arguments),
    ]
    if command := remote["command"]:
        # Such as `docker exec box ccstatus --format json`. A script of the person's is opaque.
        ends = [end for end, word in enumerate(command, start=1) if word.rpartition("/")[2] == "ccstatus"]
        return (
            shlex.join([*command[: ends[-1]], *words[1:]])
            if ends
            else f"{shlex.join(words)}  # on {remote['host']}"
        )
    return shlex.join(["ssh", "-t", remote["host"], f'PATH="$PATH:$HOME/.local/bin" {shlex.join(words)}'])


def _checked(id: str) -> str:
    if not _ID.fullmatch(id):
        raise CannotJump("its id has characters that do not belong in a command")
    return id
