"""A made-up session in a real tmux pane, which shows a dialog and records every byte that it is sent.

shop = PromptPane(server, "shop")
shop.client.ask("Bash", {"command": "deploy"})
assert shop.received() == b""
"""

import os
import tempfile
from pathlib import Path

from tests.support.sandbox import wait_for
from tests.support.tmux import Pane

DIALOG = "Do you want to proceed?\n> 1. Yes\n  2. No"
_BARRIER = b"`"
_RECORDER = r'stty raw -echo; printf "\033[?2004hready"; exec cat >"$0"'  # it asks for bracketed pastes


class PromptPane:
    """Blocked on `deploy NAME` for `age` seconds, unless `status` says otherwise. `how` makes the pane."""

    def __init__(self, server, name, *, status="waiting", age=0, screen=DIALOG, how=("new-window",)):
        self._log = Path(tempfile.mkdtemp(dir=server.sandbox.root), "received")
        self._log.touch()
        argv = ("sh", "-c", _RECORDER, self._log)
        self.pane = Pane(server, server(*how, "-d", "-P", "-F", "#{pane_id}", *argv))
        self.pane.wait_for_text("ready")
        self.draw(f"\x1b[H\x1b[2J{name}'s screen\n{screen}")
        self.client = server.sandbox.client(cwd=f"/home/dev/{name}", pid=self.pane.pid)
        self.client.transcript.age = age
        self.client.transcript.prompt()
        if status == "waiting":
            self.client.ask("Bash", {"command": f"deploy {name}"}, age=age)
        else:
            self.client.set_status(status, age=age)

    def draw(self, text):
        """Prints in the pane, as its program would."""
        terminal = os.open(self.pane.tty, os.O_WRONLY | os.O_NOCTTY)
        os.write(terminal, text.replace("\n", "\r\n").encode())
        os.close(terminal)

    def received_so_far(self):
        return self._log.read_bytes().replace(_BARRIER, b"")

    def received(self):
        """All that tmux has sent to the pane until now."""
        barriers = self._log.read_bytes().count(_BARRIER)
        self.pane.server("set-buffer", "-b", "barrier", _BARRIER.decode())
        self.pane.server("paste-buffer", "-d", "-b", "barrier", "-t", self.pane.id)
        wait_for(lambda: self._log.read_bytes().count(_BARRIER) > barriers)
        return self.received_so_far()

    def wait_to_receive(self, expected):
        wait_for(lambda: len(self.received_so_far()) >= len(expected), self.received_so_far)
        assert self.received() == expected
