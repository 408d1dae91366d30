"""Talks to a tmux server. Calls raise `programs.Failed`."""

import os

from ccstatus.system import process, programs

# The one rule for where the person is: a client's active pane, unless the client is known to have lost the
# focus or is locked. As a format, it gives that pane's id or nothing. tmux 3.2 has no flag for the focus.
_HAS_FOCUS = "#{||:#{m:*focused*,#{client_flags}},#{m:3.2*,#{version}}}"
PANE_IN_VIEW = "#{?#{m:*suspended*,#{client_flags}},,#{?" + _HAS_FOCUS + ",#{pane_id},}}"
SHELLS = ("sh", "bash", "dash", "zsh", "fish", "ksh", "tcsh", "nu")  # as `pane_current_command` names them


def program(socket: str | None) -> str:
    """The tmux to run: the one on PATH, or else the server's own, or else a package manager's."""
    path = os.environ.get("PATH", os.defpath).split(":")  # `shutil.which` is too slow to import
    if any(os.access(f"{folder}/tmux", os.X_OK) for folder in path):
        return "tmux"
    socket = socket or process.own_tmux_socket()
    candidates = [process.program_listening_on(socket) if socket else ""]
    candidates += [f"{folder}/tmux" for folder in programs.PACKAGE_FOLDERS]
    return next((each for each in candidates if each.endswith("/tmux") and os.access(each, os.X_OK)), "tmux")


def run(socket: str | None, *commands: list[str], stdin: bytes = b"", timeout: float = 3) -> str:
    """Runs commands in one call. Without a socket, on the server of $TMUX or else the default one."""
    return programs.run(command_line(socket, *commands), stdin=stdin, timeout=timeout)


def command_line(socket: str | None, *commands: list[str]) -> list[str]:
    argv = [program(socket), "-u"]
    if socket:
        argv += ["-S", socket]
    for command in commands:
        # tmux takes a final semicolon for the end of the command, even without a shell.
        argv += [f"{word[:-1]}\\;" if word.endswith(";") else word for word in command] + [";"]
    return argv[:-1]


def rows(socket: str | None, command: list[str], *fields: str, timeout: float = 3) -> list[dict[str, str]]:
    """The format variables of each row of a `list-*` command. Only the last may hold a tab."""
    layout = "\t".join(f"#{{{field}}}" for field in fields)
    lines = run(socket, [*command, "-F", layout], timeout=timeout).split("\n")
    cells = (line.split("\t", len(fields) - 1) for line in lines if line)
    return [dict(zip(fields, row, strict=True)) for row in cells if len(row) == len(fields)]


def panes_in_view(socket: str | None) -> set[str]:
    """The ids of the panes that the person sees."""
    return set(run(socket, ["list-clients", "-F", PANE_IN_VIEW]).split())
