"""Private tmux servers, and real clients whose screens can be read.

server = Tmux(sandbox, tmux_binary, config="set -g status-right '#(echo hello)'")
terminal = server.attach()
terminal.wait_for_text("hello")
"""

import re
import tempfile
from pathlib import Path

from tests.support.sandbox import require, wait_for

_MOUSE_BUTTONS = {"left": 0, "middle": 1, "right": 2}


class Tmux:
    """A server with the session `main`, ended with the sandbox. Call it to run a tmux command.

    `pane` is its first pane. `env` holds what a program in the server needs to find it.
    """

    def __init__(self, sandbox, binary=None, *, config="", size=(120, 24), env=None):
        self.sandbox = sandbox
        self.size = size
        folder = Path(tempfile.mkdtemp(prefix="tmux", dir=sandbox.root))
        self.socket = folder / "socket"
        self.config_file = folder / "tmux.conf"
        self.config_file.write_text(config, "utf-8")
        # First on PATH, since a server only talks to clients of its own version.
        self.binary = folder / "tmux"
        self.binary.symlink_to(binary or require("tmux"))
        env = sandbox.environ(env)
        env["PATH"] = f"{folder}:{env['PATH']}"

        self._argv = (self.binary, "-u", "-N", "-S", self.socket)
        sandbox.start(self.binary, "-u", "-D", "-S", self.socket, "-f", self.config_file, env=env)
        wait_for(lambda: sandbox.execute(*self._argv, "list-sessions").returncode == 0)
        self.env = {"PATH": env["PATH"]}
        self.pane = self._open("new-session", "-s", "main", "-x", str(size[0]), "-y", str(size[1]))
        self.env["TMUX"] = self.format("#{socket_path},#{pid},0")

    def __call__(self, *args):
        return self.sandbox.output(*self._argv, *args, env=self.env).removesuffix("\n")

    @property
    def version(self):
        """Such as (3, 4)."""
        return tuple(map(int, re.findall(r"\d+", self.format("#{version}"))[:2]))

    def format(self, text):
        return self("display-message", "-p", text)

    def new_pane(self, *argv, cwd=None):
        """Runs a program in a new, hidden window. By default a stand-in: `sandbox.client(pid=pane.pid)`."""
        return self._open("new-window", "-c", cwd or self.sandbox.home, argv=argv)

    def attach(self, session="main", *, size=None):
        """A real client, drawn in a second server. Returns the Pane that is its terminal."""
        outer = Tmux(self.sandbox, self.binary, config="set -g status off", size=size or self.size)
        terminal = outer.new_pane("env", "-u", "TMUX", *self._argv, "attach-session", "-t", session)
        wait_for(lambda: terminal.tty in self("list-clients", "-F", "#{client_tty}").split(), terminal.screen)
        return terminal

    def _open(self, *command, argv=()):
        # With several words, tmux runs no shell in between, and the pane's pid is the program's.
        pane_id = self(*command, "-d", "-P", "-F", "#{pane_id}", "env", *(argv or ["cat"]))
        return Pane(self, pane_id)


class Pane:
    """A program's terminal. Columns and rows count from 0; row -1 is the last."""

    def __init__(self, server, pane_id):
        self.server = server
        self.id = pane_id
        self.pid = int(self.format("#{pane_pid}"))
        self.tty = self.format("#{pane_tty}")

    @property
    def env(self):
        """The variables by which a program knows that it runs in this pane."""
        return self.server.env | {"TMUX_PANE": self.id}

    def format(self, text):
        return self.server("display-message", "-p", "-t", self.id, text)

    def screen(self, *, colours=False):
        """What is drawn, with escape sequences if `colours`."""
        return self.server("capture-pane", "-pe" if colours else "-p", "-t", self.id)

    def status_line(self, *, colours=False):
        """The last row, where an attached client draws its status line."""
        row = str(int(self.format("#{pane_height}")) - 1)
        return self.server("capture-pane", "-pe" if colours else "-p", "-t", self.id, "-S", row, "-E", row)

    def wait_for_text(self, text):
        wait_for(lambda: text in self.screen(), lambda: f"no {text!r} in:\n{self.screen()}")

    def wait_until_gone(self, text):
        wait_for(lambda: text not in self.screen(), lambda: f"still {text!r} in:\n{self.screen()}")

    def keys(self, *names):
        """Presses keys by their tmux names, such as `C-b` or `Enter`."""
        self.server("send-keys", "-t", self.id, *names)

    def type(self, text):
        # As bytes, because tmux would take a final semicolon for the end of its command.
        self.keys("-H", *(f"{byte:x}" for byte in text.encode()))

    def click(self, column, row=-1, button="left"):
        """An attached client heeds this only with `set -g mouse on`."""
        row %= int(self.format("#{pane_height}"))
        report = f"\x1b[<{_MOUSE_BUTTONS[button]};{column + 1};{row + 1}"
        self.type(f"{report}M{report}m")
