"""The plugin as TPM loads it, with no placeholder, before or after a theme."""

import re
import shlex

import pytest

from tests.support.sandbox import wait_for
from tests.support.tmux import Tmux
from tests.support.tmux_plugin import ALERT, PLUGIN, block, block_in_hidden_pane, load, wait_until_shown
from tests.support.tmux_themes import LIKE_CATPPUCCIN, LIKE_DRACULA

pytestmark = pytest.mark.slow

LOAD = f"run-shell {shlex.quote(str(PLUGIN))}\n"
MARKS = "set -g @ccstatus-marks on\n"
DARK_ON_AMBER = r"\x1b\[38;5;16m\x1b\[48;5;214m"


@pytest.fixture
def start(sandbox, tmux_binary):
    def start(config):
        server = Tmux(sandbox, tmux_binary, config=f"set -g @ccstatus-notify off; set -g mouse on\n{config}")
        server("rename-window", "editor")
        return server

    return start


def wait_for_line(terminal, pattern):
    wait_for(lambda: re.fullmatch(pattern, terminal.status_line()), terminal.status_line)


def is_shown(server):
    return server("list-clients", "-F", "#{E:@ccstatus_shown}") == "1"


@pytest.mark.parametrize(
    ("config", "right"),
    [
        (LOAD + LIKE_DRACULA, "AC 98  Fri 09:41"),
        ("set -g status-right '#{ccstatus}'\n" + LOAD + LIKE_DRACULA, "AC 98  Fri 09:41"),
        (LIKE_CATPPUCCIN + LOAD, ">  cat  =  main"),
        (LOAD + "set -g status-right ''", ""),
    ],
    ids=["theme-last", "placeholder-overwritten", "theme-first", "emptied"],
)
def test_the_module_shows_once_beside_a_theme_also_after_a_reload(sandbox, start, config, right):
    block(sandbox)
    server = start(config)
    terminal = server.attach()
    wait_for_line(terminal, rf"[^⚠]* {ALERT} *{right}")
    server("source-file", server.config_file, ";", "rename-window", "again")
    wait_for_line(terminal, rf"[^⚠]*again[^⚠]* {ALERT} *{right}")
    assert is_shown(server)


def test_a_themes_length_cuts_neither_the_theme_nor_the_module(sandbox, start):
    block(sandbox)
    server = start(f"{LOAD}set -g status-right-length 30; set -g status-right {'x' * 27}end")
    wait_for_line(server.attach(), rf".*editor.* {ALERT} +x{{27}}end")
    wait_for_line(server.attach(size=(80, 5)), r".*editor.* ⚠ shop: deploy staging 4m +x{27}end")


@pytest.mark.parametrize(
    "placing",
    [
        "set -g status-right '<#{ccstatus}>'",
        "set -g @theme_agents '<#{E:@ccstatus-right}>'; set -g status-right '#{E:@theme_agents}'",
        "set -g status-right '<#(ccstatus --format tmux)>'",
    ],
    ids=["placeholder", "option-of-the-theme", "own-job"],
)
def test_a_module_that_the_person_placed_is_the_only_one(sandbox, start, placing):
    block(sandbox)
    server = start(f"{LIKE_CATPPUCCIN}{placing}\n{LOAD}")
    wait_for_line(server.attach(), rf"[^⚠]*< {ALERT} >")
    assert server.format("#{E:@ccstatus_is_unplaced}") == "0"
    assert is_shown(server)


def test_the_module_can_be_turned_off_and_is_then_not_shown(sandbox, start):
    block(sandbox)
    server = start(LOAD)
    terminal = server.attach()
    terminal.wait_for_text("⚠ shop")
    server("set", "-g", "@ccstatus-module", "off")
    terminal.wait_until_gone("⚠ shop")
    assert not is_shown(server)
    server("set", "-gu", "@ccstatus-module", ";", "set", "-g", "status", "off")
    assert not is_shown(server)


def test_a_click_on_the_module_jumps(start):
    server = start(LOAD + LIKE_DRACULA)
    pane = block_in_hidden_pane(server)
    terminal = server.attach()
    terminal.wait_for_text("⚠ shop")
    terminal.click(terminal.status_line().index("shop"))
    wait_until_shown(server, pane)


@pytest.mark.parametrize(
    "config",
    [
        MARKS + LIKE_CATPPUCCIN + LOAD,
        LOAD + LIKE_DRACULA + MARKS,
        MARKS + LIKE_CATPPUCCIN + "set -ag window-status-current-format '#{ccstatus_window}'\n" + LOAD,
    ],
    ids=["option-first", "option-and-theme-last", "with-the-placeholder"],
)
def test_a_window_has_one_mark_in_colours_of_its_own(start, config):
    server = start(config)
    load(server)
    server("set", "-p", "-t", server.pane.id, "@ccstatus-state", "blocked")
    terminal = server.attach()
    wait_for_line(terminal, "[^⚠]* editor +⚠[^⚠]*")
    assert re.search(f"{DARK_ON_AMBER}⚠", terminal.status_line(colours=True))


def test_a_mark_stands_no_further_from_its_window_than_from_the_next(start):
    server = start(MARKS + LOAD)
    for name in ("shop", "blog"):
        pane = server.new_pane()
        server("rename-window", "-t", pane.id, name)
        server("set", "-p", "-t", pane.id, "@ccstatus-state", "done")
    server.attach().wait_for_text("0:editor* 1:shop ✓ 2:blog ✓")


def test_marks_go_with_their_option_and_keep_a_colour_of_the_persons(start):
    server = start(f"{MARKS}set -g @ccstatus-mark-blocked '#[fg=colour9]!!'\n{LOAD}")
    server("set", "-p", "-t", server.pane.id, "@ccstatus-state", "blocked")
    terminal = server.attach()
    terminal.wait_for_text("editor*!!")
    assert "48;5;214" not in terminal.status_line(colours=True)
    server("set", "-g", "@ccstatus-marks", "Off")
    terminal.wait_until_gone("!!")
