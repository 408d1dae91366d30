"""Reads the files in integrations/, which call a bare `ccstatus`."""

import re
import shlex
from collections.abc import Callable

from ccstatus.system import installation

_CALL = re.compile(r"\bccstatus(?= (--format|jump|snooze)\b)")


def read(name: str) -> str:
    return (installation.integrations() / name).read_text("utf-8")


def with_absolute_path(name: str, escape: Callable[[str], str] = str) -> str:
    """Every bar hands its commands to a shell. `escape` adds what the file's own syntax needs."""
    command = escape(shlex.quote(installation.command()))
    return _CALL.sub(lambda _: command, read(name))
