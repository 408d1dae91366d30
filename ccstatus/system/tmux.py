"""Talks to a tmux server. Calls raise `programs.Failed`."""

from ccstatus.system import programs


def run(socket: str | None, *commands: list[str], timeout: float = 3) -> str:
    """Runs commands in one call. Without a socket, on the server of $TMUX or else the default one."""
    argv = ["tmux", "-u", *(["-S", socket] if socket else [])]
    for command in commands:
        # tmux takes a final semicolon for the end of the command, even without a shell.
        argv += [f"{word[:-1]}\\;" if word.endswith(";") else word for word in command] + [";"]
    return programs.run(argv[:-1], timeout=timeout)


def rows(socket: str | None, command: list[str], *fields: str, timeout: float = 3) -> list[dict[str, str]]:
    """The format variables of each row of a `list-*` command. Only the last may hold a tab."""
    layout = "\t".join(f"#{{{field}}}" for field in fields)
    lines = run(socket, [*command, "-F", layout], timeout=timeout).split("\n")
    cells = (line.split("\t", len(fields) - 1) for line in lines if line)
    return [dict(zip(fields, row, strict=True)) for row in cells if len(row) == len(fields)]
