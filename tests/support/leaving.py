"""Processes that a made-up client leaves running."""

import contextlib
import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.confined import own_processes
from tests.support.sandbox import has_ended, wait_for

TOKEN = "tok-that-stays-in-the-environment"


def leave(sandbox, client, script, env=None):
    """Runs a script as the client's Bash tool does, in a shell that then ends. Returns its last `&`'s pid."""
    if sys.platform != "linux":
        pytest.skip("needs Linux, to tell the test's processes from others")
    marks = {"CLAUDE_PID": client.pid, "CLAUDE_CODE_SESSION_ID": client.session_id, "SOME_TOKEN": TOKEN}
    sandbox.callback(_end_detached, set(own_processes.pids()))
    said = subprocess.check_output(
        ["sh", "-c", f"exec 3>&1 >/dev/null 2>&1\n{{ {script}\n}} 3>&-\necho ${{!:-0}} >&3"],
        env=sandbox.environ(marks | (env or {})),
        cwd=sandbox.home,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )
    return int(said)


def wait_for_process(*argv):
    """The test's process that runs with exactly these arguments, once there is one."""

    def find():
        return next((p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == list(argv)), None)

    return wait_for(find, lambda: [p.info for p in psutil.process_iter(["cmdline"])])


def end(pid):
    process = psutil.Process(pid)
    process.kill()
    wait_for(lambda: has_ended(process))


def _end_detached(earlier):
    for pid in set(own_processes.pids()) - earlier:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
