"""One module for each command: its docstring is its help, and it has `add_arguments` and `run`."""

COMMANDS = {
    "demo": "see the line with made-up sessions",
    "hook": "take one Claude Code hook payload on stdin",
}


class CommandError(Exception):
    """A message for the person, and the status to exit with."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status
