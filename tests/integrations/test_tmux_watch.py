"""The plugin with `@ccstatus-watch on`: one watcher for each client, and the same line as without."""

import psutil
import pytest

from tests.support.sandbox import CCSTATUS, has_ended, wait_for
from tests.support.tmux import Tmux
from tests.support.tmux_plugin import (
    ALERT,
    COUNTS,
    block,
    block_in_hidden_pane,
    finish,
    load,
    set_focus,
    wait_until_shown,
)
from tests.support.watching import Installation

pytestmark = pytest.mark.slow


@pytest.fixture
def start(sandbox, tmux_binary):
    """Starts a server with these lines, and then those of `setup tmux --watch`."""

    def start(config="", **options):
        config = f"set -g status-right end; set -g automatic-rename off; set -g mouse on\n{config}"
        config += sandbox.output(CCSTATUS, "setup", "tmux", "--watch")
        return Tmux(sandbox, tmux_binary, config=config, **options)

    return start


def watchers(server):
    def is_watcher(process):
        try:
            return "--watch" in process.cmdline()
        except psutil.NoSuchProcess:
            return False

    return set(filter(is_watcher, psutil.Process(int(server.format("#{pid}"))).children()))


def wait_for_watchers(server, count):
    wait_for(lambda: len(watchers(server)) == count, lambda: watchers(server))
    return watchers(server)


def test_each_client_has_one_watcher_through_reloads_and_none_once_it_has_gone(sandbox, start):
    server = start()
    wide, narrow = server.attach(), server.attach(size=(36, 5))
    both = wait_for_watchers(server, 2)
    server("source-file", server.config_file)
    block(sandbox)
    wide.wait_for_text(ALERT)
    narrow.wait_for_text(" ⚠ shop 4m ")
    assert watchers(server) == both

    server("set", "-g", "status-left", "<#{ccstatus}>", ";", "set", "-g", "@ccstatus-max-width", "13")
    load(server)
    wide.wait_for_text("< ⚠ shop 4m >")
    assert watchers(server) == both

    server("set", "-g", "@ccstatus-template", "{name}!")
    load(server)
    wide.wait_for_text("shop!")
    wait_for(lambda: all(map(has_ended, both)))
    both = wait_for_watchers(server, 2)

    server("detach-client", "-t", narrow.tty)
    wait_for_watchers(server, 1)
    psutil.Process(int(server.format("#{pid}"))).kill()
    wait_for(lambda: all(map(has_ended, both)))


def test_a_watcher_that_dies_is_replaced_and_turning_it_off_ends_it(sandbox, start):
    server = start("set -g status-interval 2")
    terminal = server.attach()
    (first,) = wait_for_watchers(server, 1)
    first.kill()
    shop = block(sandbox)
    terminal.wait_for_text(ALERT)
    wait_for_watchers(server, 1)

    server("set", "-g", "@ccstatus-watch", "off")
    load(server)
    wait_for_watchers(server, 0)
    shop.exit()
    terminal.wait_until_gone("shop")


def test_an_upgrade_and_a_removal_reach_the_bar(sandbox, start):
    installation = Installation(sandbox)
    sandbox.client("busy")
    server = start()
    server("set", "-g", "@ccstatus-command", installation.command)
    load(server)
    terminal = server.attach()
    terminal.wait_for_text("1 working")
    wait_for(installation.watchers)

    installation.install(working="upgraded")
    terminal.wait_for_text("1 upgraded")
    wait_for_watchers(server, 1)
    installation.remove()
    terminal.wait_for_text("! ccstatus")
    installation.install(working="back")
    terminal.wait_for_text("1 back")
    wait_for_watchers(server, 1)


def test_a_turn_is_seen_only_in_view_and_with_the_focus(sandbox, start):
    server = start(f"{COUNTS}set -g status-interval 0")
    if server.version < (3, 3):
        pytest.skip("tmux 3.2 does not tell the focus")
    pane = server.new_pane()
    shop = sandbox.client("busy", pid=pane.pid)
    terminal = server.attach()
    terminal.wait_for_text("1 working")
    first = wait_for_watchers(server, 1)
    finish(shop)
    terminal.wait_for_text("1 done")
    server("select-window", "-t", pane.id)
    terminal.wait_until_gone("1 done")

    shop.set_status("busy")
    terminal.wait_for_text("1 working")
    set_focus(server, terminal, False)
    (view,) = sandbox.state_dir.glob("tmux-client-*")
    wait_for(lambda: view.read_text().endswith(" \n"))
    finish(shop)
    terminal.wait_for_text("1 done")
    set_focus(server, terminal, True)
    terminal.wait_until_gone("1 done")
    assert watchers(server) == first


def test_windows_are_marked_and_a_click_jumps(start):
    server = start("set -g @ccstatus-marks on")
    terminal = server.attach()
    wait_for_watchers(server, 1)
    pane = block_in_hidden_pane(server)
    wait_for(lambda: terminal.status_line().count("⚠") == 2, terminal.status_line)
    terminal.click(terminal.status_line().index("deploy"))
    wait_until_shown(server, pane)
