"""Makes every Python that has this folder on its path take the machine for a Mac. `Mac` sets it up."""

import builtins
import io
import json
import os
import re
import selectors  # noqa: F401
import shutil  # noqa: F401
import socket
import subprocess  # noqa: F401
import sys
import sysconfig
import threading
import traceback
from pathlib import Path

import own_processes
import psutil

own_processes.confine()

# The modules above choose their system calls on import, and must go on using Linux's.
sysconfig.get_config_vars()
sys.platform = "darwin"

FOLDER = Path(__file__).parent  # of the link in the sandbox
SETTINGS = json.loads((FOLDER / "settings.json").read_text())
HOST_NAME = f"mac-{os.getpid()}.local"  # a Mac's changes with the network
PSUTIL_ERRORS = {"AccessDenied": psutil.AccessDenied, "OSError": OSError}


def report(fault):
    """Written to a file, since ccstatus would catch an exception and carry on."""
    with open(FOLDER / "faults", "a") as log:
        log.write(f"{fault}\n{''.join(traceback.format_stack(limit=8))}\n")


def is_called_by_psutil():
    """It stands in for the system calls of a Mac, so it alone may read /proc."""
    packages = (
        frame.f_globals.get("__package__") or "" for frame, _ in traceback.walk_stack(sys._getframe())
    )
    return next((name for name in packages if name.startswith(("psutil", "ccstatus"))), "") == "psutil"


def with_mac_files(function):
    """There is no /proc, and Claude Code's folder in /tmp is the sandbox's."""

    def call(path=".", *args, **options):
        name = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else ""
        if re.match(r"/proc(/|$)", name) and not is_called_by_psutil():
            report(f"{name} was read")
            raise FileNotFoundError(2, "No such file or directory", name)
        if in_tmp := re.match(r"(?:/private)?/tmp(/claude-.*)", name):
            path = SETTINGS["tmp"] + in_tmp[1]
        return function(path, *args, **options)

    return call


def check_fork(event, _):
    if event == "os.fork" and threading.active_count() > 1:
        report("a process with threads forked")


def raising(error):
    def call(*_):
        raise error()

    return call


for name in ("access", "listdir", "lstat", "open", "readlink", "scandir", "stat"):
    setattr(os, name, with_mac_files(getattr(os, name)))
builtins.open = io.open = with_mac_files(open)
sys.addaudithook(check_fork)

UNAME = os.uname_result((os.uname().sysname, HOST_NAME, *os.uname()[2:]))
os.uname = lambda: UNAME
socket.gethostname = lambda: HOST_NAME

for method, error in SETTINGS["refused"].items():
    setattr(psutil.Process, method, raising(PSUTIL_ERRORS[error]))
