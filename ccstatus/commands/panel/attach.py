"""Opens a session that runs in Claude Code's background, with `claude attach`."""

import os
import shutil
import subprocess

from ccstatus.jump import hints
from ccstatus.model.schema import Session
from ccstatus.system import programs

_INSTALLERS_FOLDER = "~/.local/bin"  # often missing from the PATH of a tmux server


def is_possible(session: Session) -> bool:
    """Whether it runs in this machine's background, and is not open in a pane already."""
    return bool(session["job_id"]) and not (session["host"] or session["window"])


def run(session: Session) -> str:
    """Gives the terminal to the client until it detaches. Returns what went wrong, if anything."""
    program = shutil.which("claude") or os.path.expanduser(f"{_INSTALLERS_FOLDER}/claude")
    try:
        argv = [program, "attach", hints.checked(session["job_id"] or "")]
        done = subprocess.run(argv, env=os.environ | hints.profile(session), stderr=subprocess.PIPE)
    except hints.CannotJump as reason:
        return f"cannot attach: {reason}"
    except OSError as error:
        return f"cannot run claude: {error.strerror}"
    return f"claude attach: {programs.reason(done.returncode, done.stderr)}" if done.returncode else ""
