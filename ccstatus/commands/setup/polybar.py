"""polybar: the module."""

from ccstatus.commands.setup import shipped


def text() -> str:
    return shipped.with_absolute_path("polybar/ccstatus.ini", lambda command: command.replace("\\", "\\\\"))
