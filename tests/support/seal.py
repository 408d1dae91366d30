"""Seals a sandbox off: loopback only, its own pids, and its own /tmp, as Claude Code ignores TMPDIR.

Run as a program, this is the first process of the namespaces. They end with it.
"""

import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.sandbox import REPOSITORY, require

_NAMESPACES = ("--user", "--net", "--mount", "--pid")


def seal(sandbox, *needed):
    """From now on, all that the sandbox runs is sealed off. Paths in `needed` stay visible even in /tmp.

    Returns a socket that listens on the inner loopback, for this process to serve.
    """
    unshare = (require("unshare"), *_NAMESPACES, "--map-root-user", "--mount-proc", "--kill-child")
    trial = sandbox.execute(*unshare, "true")
    if trial.returncode:
        pytest.skip(f"needs permission to make namespaces: {trial.stderr.strip()}")

    visible = (sandbox.root, REPOSITORY, sys.prefix, sys.base_prefix, *needed)
    ours, theirs = socket.socketpair()
    sandbox.enter_context(ours)
    with theirs:
        argv = (sys.executable, "-m", __name__, require("ip"), sandbox.root / "sealed-tmp", *visible)
        keeper = sandbox.start(*unshare, *argv, stdin=theirs, cwd=REPOSITORY)
    _, descriptors, _, _ = socket.recv_fds(ours, 1, 1)
    assert descriptors, "the namespaces could not be set up"
    (first,) = psutil.Process(keeper.pid).children()
    sandbox.callback(keeper.wait)
    sandbox.callback(ours.shutdown, socket.SHUT_RDWR)
    nsenter = (require("nsenter"), f"--target={first.pid}", *_NAMESPACES, "--preserve-credentials")
    sandbox.launcher = (*nsenter, "env", f"--chdir={sandbox.home}")
    return sandbox.enter_context(socket.socket(fileno=descriptors[0]))


def _replace_tmp(new_tmp, visible):
    def mount(*args):
        subprocess.run(["mount", *args], check=True)

    new_tmp.mkdir()
    for path in {Path(path).resolve() for path in visible}:
        if path.is_relative_to("/tmp"):
            inner = new_tmp / path.relative_to("/tmp")
            inner.mkdir(parents=True, exist_ok=True)
            mount("--bind", path, inner)
    mount("--rbind", new_tmp, "/tmp")


def _keep_namespaces(ip, new_tmp, *visible):
    subprocess.run([ip, "link", "set", "lo", "up"], check=True)
    _replace_tmp(Path(new_tmp), visible)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # orphans come to us, and must not stay zombies
    with socket.socket(fileno=0) as parent, socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(parent, [b"."], [listener.fileno()])
        parent.recv(1)  # returns when the sandbox ends, or its process is killed


if __name__ == "__main__":
    _keep_namespaces(*sys.argv[1:])
