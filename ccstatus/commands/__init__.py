"""The commands. Each is a module here, whose docstring is its help.

Its `run(given)` returns the exit status, or raises CommandError or OSError. If it takes arguments, it has
`add_arguments(parser)`.
"""

COMMANDS = {
    "list": "sessions, waits and tasks, as a table",
    "panel": "the same, live and interactive",
    "tail": "a task's output",
    "jump": "go to the session that needs you",
    "snooze": "quiet a session's alert for a while",
    "mark": "take a session's news off the line, or put it back",
    "install": "set ccstatus up in tmux, Claude Code and opencode",
    "uninstall": "take it out of them again",
    "setup": "print the configuration for a bar or an agent",
    "doctor": "what was found, what is wrong, how to mend it",
    "demo": "see the line with made-up sessions",
    "hook": "take one Claude Code hook payload on stdin",
    "report": "take one session of any other agent, as JSON on stdin",
}


class CommandError(Exception):
    """A message for the person, and the status to exit with."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status
