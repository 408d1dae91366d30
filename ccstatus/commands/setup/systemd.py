"""systemd: the user unit that announces while no bar runs."""

from ccstatus.commands.setup import shipped
from ccstatus.system import installation


def text() -> str:
    program = installation.command().replace("%", "%%")  # a single one would start a specifier
    return shipped.read("systemd/ccstatus.service").replace("%h/.local/bin/ccstatus", f'"{program}"')
