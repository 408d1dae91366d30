"""What to tell the person where ccstatus cannot go: the reason, or a command to run.

Commands hold checked ids, never names.
"""

import os
import re
import shlex
from pathlib import PurePath

from ccstatus.config import reader
from ccstatus.model.schema import Session, Settings
from ccstatus.sources.remotes.host_file import MORE_PATH

_RESUME_COMMANDS = {"claude": "claude --resume", "codex": "codex resume", "opencode": "opencode --session"}
# For each agent, the variable that names its profile, the usual one, and how far below a transcript lies.
_PROFILES = {"claude": ("CLAUDE_CONFIG_DIR", ".claude", 2), "codex": ("CODEX_HOME", ".codex", 4)}
_ID = re.compile(r"\w[\w.:-]*", re.ASCII)
_FLAG = re.compile(r"--?[a-z]+")


class CannotJump(Exception):
    """A session cannot be reached. The message says why, in words for the person."""


def checked(id: str) -> str:
    """An id that is safe in a command. Raises CannotJump for any other."""
    if not _ID.fullmatch(id):
        raise CannotJump("its id has characters that do not belong in a command")
    return id


def profile(session: Session) -> dict[str, str]:
    """The variable that names a session's profile, unless its agent would use that one anyway."""
    variable, usual, depth = _PROFILES.get(session["agent"], ("", "", 0))
    folders = PurePath(session["transcript"] or "").parents
    if not variable or len(folders) <= depth:
        return {}
    ours = os.path.realpath(os.path.expanduser(os.environ.get(variable) or f"~/{usual}"))
    is_usual = folders[depth].name == usual if session["host"] else os.path.realpath(folders[depth]) == ours
    return {} if is_usual else {variable: str(folders[depth])}


def resume_command(session: Session) -> str:
    """The command that opens a session of a known agent again. Raises CannotJump."""
    return _in_profile(session, f"{_RESUME_COMMANDS[session['agent']]} {checked(session['id'])}")


def attach_command(session: Session) -> str:
    """The command that opens a session that runs in Claude Code's background. Raises CannotJump."""
    return _in_profile(session, f"claude attach {checked(session['job_id'] or '')}")


def _in_profile(session: Session, command: str) -> str:
    return "".join(f"{name}={shlex.quote(folder)} " for name, folder in profile(session).items()) + command


def how_to_resume(session: Session) -> str:
    """A sentence with the command that resumes a session that died, or nothing if none is known."""
    if session["agent"] not in _RESUME_COMMANDS or not _ID.fullmatch(session["id"]):
        return ""
    where = f" on {session['host']}" if session["host"] else ""
    return f"To resume{where}: cd {shlex.quote(session['cwd'] or '.')} && {resume_command(session)}"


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
    if not ends:
        return f"ccstatus {words}  # on {remote['host']}"
    return f"{shlex.join(command[: ends[-1]])} {words}"
