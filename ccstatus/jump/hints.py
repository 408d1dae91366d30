"""What to tell the person where ccstatus cannot go: the reason, or a command to run.

Commands hold checked ids, never names.
"""

import re
import shlex

from ccstatus.config import reader
from ccstatus.model.schema import Session, Settings
from ccstatus.sources.remotes.host_file import MORE_PATH

# For agents whose daemon serves several terminals: how to open a session in a new one.
RESUME_COMMANDS = {"codex": "codex resume"}
ATTACH_COMMAND = "claude attach"
_ID = re.compile(r"\w[\w.:-]*", re.ASCII)
_FLAG = re.compile(r"--?[a-z]+")


class CannotJump(Exception):
    """A session cannot be reached. The message says why, in words for the person."""


def checked(id: str) -> str:
    """An id that is safe in a command. Raises CannotJump for any other."""
    if not _ID.fullmatch(id):
        raise CannotJump("its id has characters that do not belong in a command")
    return id


def remote_jump(session: Session) -> str:
    handle = session["id"] if _ID.fullmatch(session["id"]) else str(session["pid"])
    return remote_command(session, reader.load(), "jump", handle)


def remote_command(session: Session, settings: Settings, *arguments: str) -> str:
    """The quoted command that runs `ccstatus ARGUMENTS` on a remote session's machine."""
    remote = next((remote for remote in settings["remote"] if remote["host"] == session["host"]), None)
    if not remote:
        raise CannotJump(f"the settings have no [[remote]] for {session['host']}")
    words = shlex.join(word if _FLAG.fullmatch(word) else checked(word) for word in arguments)
    command = remote["command"]
    if not command:
        return shlex.join(["ssh", "-t", remote["host"], f'PATH="$PATH:{MORE_PATH}" ccstatus {words}'])
    # Reuse the start of a command such as `docker exec box ccstatus --format json`.
    ends = [end for end, word in enumerate(command, start=1) if word.rpartition("/")[2] == "ccstatus"]
    return (
        f"{shlex.join(command[: ends[-1]])} {words}" if ends else f"ccstatus {words}  # on {remote['host']}"
    )
