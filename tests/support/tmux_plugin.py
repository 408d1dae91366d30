"""Loads the tmux plugin, and gives it something to show."""

import re

from tests.support.sandbox import REPOSITORY, wait_for

PLUGIN = REPOSITORY / "ccstatus.tmux"
ALERT = "⚠ shop: approve Bash: deploy staging 4m"
COUNTS = "set -g @ccstatus-template '[{working} working][{done} done]'\n"


def load(server, plugin=PLUGIN):
    done = server.sandbox.execute(plugin, env=server.env)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def block(sandbox, command="deploy staging", pane=None):
    shop = sandbox.client("busy", pid=pane and pane.pid)
    shop.ask("Bash", {"command": command}, age=245)
    return shop


def block_in_hidden_pane(server):
    pane = server.new_pane()
    block(server.sandbox, pane=pane).rename("shop")  # or the window could lend its name
    return pane


def wait_until_shown(server, pane):
    wait_for(lambda: pane.format("#{window_active}") == "1", lambda: server("show-messages"))


def bound(server, table, key):
    """The commands that a key runs, or None."""
    found = re.search(rf"(?m)^bind-key +(-r +)?-T {table} +{key} +(.*)", server("list-keys"))
    return found and found[2]


def finish(client):
    client.transcript.prompt("Ship it")
    client.transcript.reply("Shipped.")
    client.set_status("idle")


def set_focus(server, terminal, has_focus):
    """Sends what a terminal does when its window gains or loses the focus."""
    terminal.type("\x1b[I" if has_focus else "\x1b[O")
    wait_for(lambda: ("focused" in server("list-clients", "-F", "#{client_flags}")) == has_focus)
