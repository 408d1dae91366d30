"""Writes to a terminal that another program is using. Never reads from it, and never waits for it."""

import contextlib
import glob
import os
import sys

from ccstatus import probes
from ccstatus.model import fields
from ccstatus.model.schema import Json
from ccstatus.system import process, programs


def device_of(pid: int) -> str:
    """The path of a process's terminal, or empty. psutil misses those that opened after its first look."""
    with contextlib.suppress(OSError, programs.Failed):  # it has just ended
        if sys.platform != "linux":
            name = programs.run(["/bin/ps", "-o", "tty=", "-p", str(pid)]).strip("? \n")
            return name and f"/dev/{name}"
        number = int(probes.process_status(pid)[4])
        for path in glob.glob("/dev/pts/*") + glob.glob("/dev/tty*") if number else ():
            with contextlib.suppress(FileNotFoundError):  # it has just closed
                if os.stat(path).st_rdev == number:
                    return path
    return ""


def of(pid: int) -> Json | None:
    """A process's terminal: its `device`, and two signs to know it by, since devices are soon reused."""
    with contextlib.suppress(OSError):  # it has just ended
        leader = os.getsid(pid)
        if (device := device_of(leader)) and (began := process.start_time(leader)):
            return {"device": device, "made": _made(device), "leader": leader, "began": began}
    return None


def is_still_open(terminal: Json) -> bool:
    """Either sign will do. A tab can outlast its leader, and a device's date changes with its mode."""
    try:
        is_same_device = _made(fields.text(terminal, "device")) == terminal.get("made")
    except OSError:
        return False
    return is_same_device or process.start_time(fields.number(terminal, "leader")) == terminal.get("began")


def write(path: str, sequences: str) -> None:
    """In one piece, and only if the terminal is our user's. Raises OSError."""
    descriptor = os.open(path, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        if os.fstat(descriptor).st_uid == os.getuid():
            os.write(descriptor, sequences.encode())
    finally:
        os.close(descriptor)


def _made(device: str) -> str:
    return str(os.stat(device).st_ctime_ns)
