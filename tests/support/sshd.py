"""A real sshd on loopback, which stands for another machine, and an ssh that knows only that one."""

import contextlib
import getpass
import os
import shlex
import socket
from pathlib import Path

import psutil
import pytest

from tests.support.sandbox import CCSTATUS, Sandbox, end_process_tree, require, wait_for

_PRIVILEGE_SEPARATION = Path("/run/sshd")


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


class Sshd:
    """`devbox` for the ssh on `local`'s PATH. `box` is its scratch home, with ccstatus in ~/.local/bin.

    `login_shell` runs the commands. `ssh_config` holds more lines for the person's own configuration.
    """

    def __init__(self, local, login_shell="sh", ssh_config=""):
        self.box = local.enter_context(Sandbox())
        self._folder = folder = self.box.root
        self._sshd = "/usr/sbin/sshd" if os.path.exists("/usr/sbin/sshd") else require("sshd")
        self.installed = self.box.home / ".local/bin/ccstatus"
        script(self.installed, f'exec {shlex.quote(str(CCSTATUS))} "$@"')
        for key in ("host_key", "key"):
            local.output(require("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
        self.authorized_keys = folder / "key.pub"
        self.port = free_port()
        self._configure_server(require(login_shell))
        self._configure_client(local, ssh_config)
        self.start()

    def start(self):
        files = ("-f", self._folder / "sshd_config", "-E", self._folder / "log")
        self._process = self.box.start(*self._launcher(), self._sshd, "-D", *files)
        wait_for(lambda: is_listening(self.port), self.log)

    def stop(self):
        """Also cuts the connections that are open."""
        end_process_tree(self._process)

    def connections(self):
        """The processes that serve them."""
        return psutil.Process(self._process.pid).children(recursive=True)

    def log(self):
        with contextlib.suppress(FileNotFoundError):
            return (self._folder / "log").read_text()
        return ""

    def _launcher(self):
        """Root's sshd insists on a folder in /run, which only its service makes. So it gets its own /run."""
        if os.getuid() or _PRIVILEGE_SEPARATION.exists():
            return ()
        own_run = f'mount -t tmpfs -o mode=755 run /run && mkdir {_PRIVILEGE_SEPARATION} && exec "$@"'
        launcher = (require("unshare"), "--mount", "sh", "-c", own_run, "sh")
        if self.box.execute(*launcher, "true").returncode:
            pytest.skip(f"needs {_PRIVILEGE_SEPARATION}, or permission to make a mount namespace")
        return launcher

    def _configure_server(self, login_shell):
        environment = self.box.environ({"PATH": f"{self._folder}/bin:/usr/bin:/bin"})
        (self._folder / "sshd_config").write_text(f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {self._folder}/host_key
            AuthorizedKeysFile {self.authorized_keys}
            AuthenticationMethods publickey
            PidFile none
            StrictModes no
            PermitUserRC no
            SetEnv {" ".join(f"{name}={value}" for name, value in environment.items())}
            ForceCommand cd; cat greeting 2>/dev/null; exec {login_shell} -c "$SSH_ORIGINAL_COMMAND"
        """)

    def _configure_client(self, local, more):
        folder = self._folder
        (folder / "known_hosts").write_text(f"devbox {(folder / 'host_key.pub').read_text()}")
        (folder / "ssh_config").write_text(f"""
            HostName 127.0.0.1
            Port {self.port}
            User {getpass.getuser()}
            HostKeyAlias devbox
            IdentityFile {folder}/key
            IdentitiesOnly yes
            IdentityAgent none
            UserKnownHostsFile {folder}/known_hosts
            GlobalKnownHostsFile /dev/null
            {more}
        """)
        script(local.root / "bin/ssh", f'exec {require("ssh")} -F {folder}/ssh_config "$@"')
        local.env["PATH"] = f"{local.root}/bin{os.pathsep}{local.env['PATH']}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
