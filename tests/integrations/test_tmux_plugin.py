"""The plugin in real tmux: what a client draws, and what its keys and clicks do."""

import os
import re
import shutil

import pytest

from ccstatus.system.tmux import PANE_IN_VIEW
from tests.support import awkward
from tests.support.bars import link_command
from tests.support.sandbox import REPOSITORY, wait_for
from tests.support.tmux import Tmux
from tests.support.tmux_plugin import (
    ALERT,
    COUNTS,
    PLUGIN,
    block,
    block_in_hidden_pane,
    bound,
    finish,
    load,
    set_focus,
    wait_until_shown,
)

pytestmark = pytest.mark.slow

# Without announcements, which would cover the status line.
BASE = """
set -g @ccstatus-notify off
set -g mouse on
set -g automatic-rename off
set -g status-right '<#{ccstatus}> end'
"""


@pytest.fixture
def start(sandbox, tmux_binary):
    """Starts a server that has loaded the plugin after these lines."""

    def start(config="", plugin=PLUGIN, **options):
        server = Tmux(sandbox, tmux_binary, config=BASE + config, **options)
        load(server, plugin)
        return server

    return start


def bare_path(sandbox):
    """A PATH with the system's tools and no ccstatus."""
    folders = sandbox.env["PATH"].split(os.pathsep)
    return {"PATH": os.pathsep.join(f for f in folders if not shutil.which("ccstatus", path=f))}


def test_setup_shows_alert_and_counts_and_then_nothing(sandbox, tmux_binary):
    sandbox.configure("[notify]\ntmux = false")
    shop, api = block(sandbox), sandbox.client("busy", "/home/dev/api")
    api.transcript.shell("Serve", "make serve")
    config = "set -g status-right '| mine'" + sandbox.run("setup", "tmux").stdout
    server = Tmux(sandbox, tmux_binary, config=config, env=bare_path(sandbox))
    server("source-file", server.config_file)
    terminal = server.attach()
    terminal.wait_for_text(f"{ALERT}  1 working · 1 shell | mine")
    assert terminal.status_line().count("shop") == 1

    shop.exit()
    api.exit()
    wait_for(lambda: re.fullmatch(r"\[main\] 0:\S+ +\| mine", terminal.status_line()), terminal.status_line)


def test_outside_text_is_intact_and_inert(sandbox, start):
    shop = block(sandbox)
    terminal = start().attach()
    for command in awkward.FOR_TMUX:
        shop.set_status("busy")
        shop.transcript.prompt("again")
        shop.ask("Bash", {"command": command})
        terminal.wait_for_text(f"< ⚠ shop: approve Bash: {command} > end")
    assert not list(sandbox.root.rglob("ran"))


def test_template_may_hold_anything_and_end_in_a_hash(sandbox, start):
    block(sandbox).rename("C#")
    server = start()
    server("set", "-g", "@ccstatus-template", "-it's 5%H #S $x, {age};{name}")
    load(server)
    server.attach().wait_for_text("<-it's 5%H #S $x, 4m;C#> end")


def test_theme_goes_on_after_the_badge(sandbox, start):
    block(sandbox)
    sandbox.client("busy", "/home/dev/api")
    terminal = start("set -g status-right '#[fg=colour45,bg=colour17]<#{ccstatus}> end'").attach()
    terminal.wait_for_text("1 working> end")
    _, badge, after = re.split("<|4m ", terminal.status_line(colours=True))
    assert re.search(r"48;(5;214|2;255;175;0)m", badge)
    assert re.match(r"(\x1b\[0m)?\x1b\[38;5;45m\x1b\[48;5;17m 1 working> end", after)


def test_the_rest_of_the_status_line_is_kept_byte_for_byte(start):
    server = start()
    theirs = "é $HOME \\ \"q\" 'q' ## #(date +%s) #{?a,b,c} %H & \\1"
    server("set", "-g", "status-left", f"{theirs}#{{ccstatus}}{theirs}\\;")
    server("set", "-t", "main", "status-left", "this session's own")
    before = server("show", "-gv", "status-left")
    assert before.endswith(";")
    load(server)
    assert server("show", "-gv", "status-left") == before.replace("#{ccstatus}", "#{E:@ccstatus-left}")


def test_loading_again_changes_nothing(start):
    server = start("bind -n MouseDown1StatusRight set -g @clicked yes; set -g @ccstatus-watch on")
    everything = ["show", "-gH", ";", "show", "-gw", ";", "list-keys"]
    before = server(*everything)
    load(server)
    assert server(*everything) == before


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", "1 10 250"),
        ("set -g status-interval 5; set -g status-right-length 60", "5 10 60"),
        ("set -g status-right ''; set -g status-left '#{ccstatus}'", "1 250 40"),
        ("set -g status-right ''", "1 10 40"),
        ("set -g status-right ''; set -g @ccstatus-module off", "15 10 40"),
        ("set -g @ccstatus-watch on", "15 10 250"),
    ],
)
def test_only_defaults_are_improved(start, config, expected):
    assert start(config).format("#{status-interval} #{status-left-length} #{status-right-length}") == expected


def test_fits_each_client_beside_windows_and_other_text(sandbox, start):
    block(sandbox)
    sandbox.client("busy", "/home/dev/api")
    server = start("set -g status-right '#{ccstatus}| #(echo cpu 9) #[bold]%Y'")
    server("rename-window", "editor")
    for columns, module in (
        (120, f"{ALERT}  1 working"),
        (74, "shop: deploy staging 4m"),
        (50, " ⚠ shop 4m  ▶1"),
    ):
        terminal = server.attach(size=(columns, 5))
        whole = rf"\[main\] 0:editor\* .*{module}.*\| cpu 9 \d{{4}}"
        wait_for(lambda: re.fullmatch(whole, terminal.status_line()), terminal.status_line)  # noqa: B023


def test_alert_outlasts_a_long_list_of_windows(sandbox, start):
    block(sandbox)
    server = start()
    server("rename-window", "w" * 100)
    server.attach(size=(36, 5)).wait_for_text("< ⚠ shop 4m > end")
    server.attach(size=(80, 5)).wait_for_text("< ⚠ shop: deploy staging 4m > end")


@pytest.mark.parametrize("limit", ["status-right-length 22", "@ccstatus-max-width 16"])
def test_fits_a_limit_of_the_users(sandbox, start, limit):
    block(sandbox)
    start(f"set -g {limit}").attach().wait_for_text("< ⚠ shop 4m > end")


def test_a_length_of_zero_is_no_limit(sandbox, start):
    block(sandbox)
    start("set -g status-right-length 0").attach().wait_for_text("deploy staging")


def test_names_a_wrong_option(start):
    server = start("set -g @ccstatus-max-width wide")
    terminal = server.attach()
    terminal.wait_for_text("@ccstatus-max-width: expected a number")
    server("set", "-gu", "@ccstatus-max-width", ";", "set", "-g", "@ccstatus-template", "{nope}")
    load(server)
    terminal.wait_for_text("@ccstatus-template is wrong")


def test_a_command_that_cannot_start_is_not_blamed_on_the_options(sandbox, start):
    orphan = sandbox.home / "ccstatus"
    orphan.write_text("#!/python/that/has/gone\n")
    orphan.chmod(0o755)
    start(f"set -g @ccstatus-command {orphan}").attach().wait_for_text("does not start: install it again")


def test_says_when_not_installed_and_recovers(sandbox, start):
    block(sandbox)
    terminal = start("set -g @ccstatus-command '~/tools/ccstatus'").attach()
    terminal.wait_for_text("<! ccstatus is not installed> end")
    link_command(sandbox, "tools")
    terminal.wait_for_text(ALERT)


def test_says_when_the_plugin_has_gone_too(sandbox, tmux_binary):
    *lines, _loads_the_plugin = sandbox.run("setup", "tmux").stdout.splitlines()
    server = Tmux(sandbox, tmux_binary, config="\n".join(lines))
    server("source-file", server.config_file)
    terminal = server.attach()
    terminal.wait_for_text("! ccstatus is not installed")
    assert terminal.status_line().count("ccstatus") == 1
    load(server)
    terminal.wait_until_gone("ccstatus")


def test_the_module_outlives_the_plugins_files(sandbox, start):
    block(sandbox)
    copy = shutil.copytree(REPOSITORY / "integrations/tmux", sandbox.tmp / "plugin")
    server = start(plugin=copy / "ccstatus.tmux")
    shutil.rmtree(copy)
    server.attach().wait_for_text(ALERT)


def test_a_slow_first_refresh_shows_nothing_meanwhile(sandbox, start):
    stalled = sandbox.home / "ccstatus"
    stalled.write_text("#!/bin/sh\nexec sleep 600\n")
    stalled.chmod(0o755)
    server = start(f"set -g @ccstatus-command {stalled}; set -ag status-right ' #(exec sleep 600)'")
    server.attach().wait_for_text("<> end <'exec sleep 600' not ready>")


def test_clone_in_an_awkward_folder_finds_local_bin(sandbox, start):
    sandbox.env["HOME"] = str(sandbox.home / awkward.FOLDER)
    clone = sandbox.home / awkward.FOLDER / "plugins"
    shutil.copytree(REPOSITORY / "integrations/tmux", clone / "integrations/tmux")
    link_command(sandbox, f"{awkward.FOLDER}/.local/bin")
    sandbox.client("busy", root=clone.parent / ".claude")
    server = start(plugin=shutil.copy(PLUGIN, clone), env=bare_path(sandbox))
    server.attach().wait_for_text("<1 working> end")


def test_setup_from_a_wheel_in_an_awkward_folder(sandbox, tmux_binary):
    sandbox.client("busy")
    packages = sandbox.home / awkward.FOLDER / "lib/python3/site-packages"
    shutil.copytree(REPOSITORY / "ccstatus", packages / "ccstatus")
    shutil.copytree(REPOSITORY / "integrations/tmux", packages.parents[2] / "share/ccstatus/tmux")
    command = link_command(sandbox, f"{awkward.FOLDER}/bin")
    config = sandbox.output(command, "setup", "tmux", env={"PYTHONPATH": packages})
    assert "/share/ccstatus/tmux/" in config
    Tmux(sandbox, tmux_binary, config=config, env=bare_path(sandbox)).attach().wait_for_text("1 working")


def test_plugin_in_a_wheel_finds_its_own_command(sandbox, start):
    plugin = sandbox.home / "venv/share/ccstatus/tmux"
    shutil.copytree(REPOSITORY / "integrations/tmux", plugin)
    command = link_command(sandbox, "venv/bin")
    assert start(plugin=plugin / "ccstatus.tmux").format("#{@ccstatus_command}") == f"'{command}'"


def test_bare_job_works_too(sandbox, tmux_binary):
    sandbox.client("busy")
    server = Tmux(sandbox, tmux_binary, config="set -g status-right '<#(ccstatus --format tmux)>'")
    server.attach().wait_for_text("<1 working>")


def test_visiting_a_pane_clears_done(sandbox, start):
    server = start(COUNTS)
    pane = server.new_pane()
    shop = sandbox.client("busy", pid=pane.pid)
    terminal = server.attach()
    terminal.wait_for_text("<1 working>")
    finish(shop)
    terminal.wait_for_text("<1 done>")
    server("select-window", "-t", pane.id)
    terminal.wait_for_text("<> end")


def test_a_turn_is_not_seen_while_the_terminal_has_lost_the_focus(sandbox, start):
    server = start(COUNTS)
    if server.version < (3, 3):
        pytest.skip("tmux 3.2 does not tell the focus")
    shop = sandbox.client("busy", pid=server.pane.pid)
    terminal = server.attach()
    terminal.wait_for_text("<1 working>")
    set_focus(server, terminal, False)
    finish(shop)
    terminal.wait_for_text("<1 done>")
    set_focus(server, terminal, True)
    terminal.wait_for_text("<> end")


def test_the_job_has_the_rule_of_the_package_for_the_pane_in_view(start):
    assert f" --viewing={PANE_IN_VIEW};" in start()("show", "-gv", "@ccstatus_job")


def test_window_mark_is_the_most_urgent_of_its_panes(start):
    server = start(
        "set -g window-status-current-format '#[bold](#W#{ccstatus_window})'\n"
        "set -g @ccstatus-mark-done ' ok, #1'"
    )
    server("rename-window", "shop")
    terminal = server.attach()
    terminal.wait_for_text("(shop)")
    for state, mark in (
        ("working", "▶"),
        ("silent", "◔"),
        ("unanswered", "✎"),
        ("done", "ok, #1"),
        ("task-failed", "⚙✗"),
        ("asks", "?"),
        ("error", "✗"),
        ("blocked", "⚠"),
        ("idle", "⚠"),
    ):
        pane = server("split-window", "-dhPF", "#{pane_id}", "-l", "5", "cat")
        base = {"silent": "working", "unanswered": "idle", "task-failed": "done", "asks": "done"}.get(state)
        server("set", "-p", "-t", pane, "@ccstatus-state", base or state)
        server("set", "-p", "-t", pane, "@ccstatus-detail", state if base else "")
        terminal.wait_for_text(f"(shop {mark})")


def test_documented_line_carries_the_state_into_the_title(sandbox, start):
    sandbox.configure("[notify]\ntmux = false")
    documented = re.search(r"(?m)^set -g set-titles.*", (REPOSITORY / "docs/setup.md").read_text("utf-8"))
    server = start(f"set -gu @ccstatus-notify\n{documented[0]}")
    block_in_hidden_pane(server)
    terminal = server.attach()
    wait_for(lambda: terminal.format("#{pane_title}") == "main ⚠", lambda: terminal.format("#{pane_title}"))


def test_key_jumps(start):
    server = start()
    pane = block_in_hidden_pane(server)
    server.attach().keys("C-b", "g")
    wait_until_shown(server, pane)


def test_failed_jump_says_why_and_leaves_the_pane_alone(start):
    server = start()
    terminal = server.attach()
    terminal.keys("C-b", "g")
    wait_for(lambda: "needs you" in terminal.status_line(), terminal.screen)
    wait_for(lambda: " jump" not in server("show-messages", "-J"))
    assert server.pane.format("#{pane_in_mode}") == "0"


def test_key_opens_the_panel(sandbox, start):
    pytest.importorskip("textual")
    block(sandbox)
    server = start("set -g status off")
    server("set", "-g", "@ccstatus-command", link_command(sandbox, awkward.FOLDER))
    load(server)
    terminal = server.attach(size=(80, 24))
    terminal.keys("C-b", "G")
    terminal.wait_for_text("deploy staging")
    terminal.keys("q")
    terminal.wait_until_gone("deploy staging")


def test_keys_that_are_taken_stay_and_others_are_used(start):
    server = start("bind g display mine\nbind -r a display too\nbind G display-popup -w 50 'ccstatus panel'")
    load(server)
    assert bound(server, "prefix", "g").endswith("mine")
    assert bound(server, "prefix", "a").endswith("too")
    assert "-w 50" in bound(server, "prefix", "G")
    assert " jump " in bound(server, "prefix", "M-g")
    assert " panel" in bound(server, "prefix", "A")
    assert bound(server, "prefix", "M-G") is None


def test_bindings_survive_a_tmux_that_lists_no_single_key(sandbox, tmux_binary):
    """As tmux 3.7 does."""
    server = Tmux(sandbox, tmux_binary, config=BASE + "bind G display mine")
    click = bound(server, "root", "MouseDown1Status")
    wrapper = sandbox.tmp / "tmux"
    wrapper.write_text(
        f'#!/bin/sh\ncase "$*" in *list-keys*" -T "*" "[!-]*) exit;; esac\nexec {server.binary} "$@"'
    )
    wrapper.chmod(0o755)
    sandbox.output(PLUGIN, env=server.env | {"PATH": f"{sandbox.tmp}:{server.env['PATH']}"})
    assert bound(server, "prefix", "G").endswith("mine")
    assert click in bound(server, "root", "MouseDown1Status")


def test_the_popup_is_as_wide_as_a_pane(sandbox, start):
    command = sandbox.home / "ccstatus"
    command.write_text('#!/bin/sh\n[ "$1" = panel ] && echo "size $(stty size)" && exec cat\n')
    command.chmod(0o755)
    server = start(f"set -g @ccstatus-command {command}")
    terminal = server.attach(size=(80, 24))
    terminal.keys("C-b", "G")
    terminal.wait_for_text("size 24 80" if server.version >= (3, 3) else "size 22 78")


@pytest.mark.parametrize("no", ["off", "No"])
def test_keys_and_click_can_be_chosen_or_off(start, no):
    server = start(
        f"set -g @ccstatus-jump-key M-j; set -g @ccstatus-panel-key off; set -g @ccstatus-click {no}"
    )
    [ours] = [line for line in server("list-keys").splitlines() if "ccstatus" in line]
    assert re.search(r"prefix +M-j +run-shell", ours)


@pytest.mark.parametrize("side", ["left", "right"])
def test_click_jumps_and_windows_stay_clickable(start, side):
    server = start(f"set -g status-right ''; set -g status-{side} '#{{ccstatus}} '")
    server("rename-window", "editor")
    load(server)
    pane = block_in_hidden_pane(server)
    terminal = server.attach()
    terminal.wait_for_text(ALERT)
    terminal.click(terminal.status_line().index("shop"))
    wait_until_shown(server, pane)

    def back_in_the_editor():  # a second click that comes at once is a double click
        terminal.click(terminal.status_line().index("editor"))
        return server.pane.format("#{window_active}") == "1"

    wait_for(back_in_the_editor, interval=0.5)


@pytest.mark.parametrize(
    ("key", "target"), [("MouseDown1Status", "editor"), ("MouseDown1StatusRight", "end")]
)
def test_users_own_click_still_runs_once(start, key, target):
    server = start(f"""bind -n {key} set -ag @log 'a "b" ; $c' \\; if -F 1 {{ set -ag @log '#d' }}""")
    server("rename-window", "editor")
    load(server)
    terminal = server.attach()
    terminal.wait_for_text("<> end")
    terminal.click(terminal.status_line().index(target))
    wait_for(lambda: server.format("#{@log}").endswith("#d"))
    assert server.format("#{==:#{n:@log},12} #{=7:@log}") == '1 a "b" ;'
