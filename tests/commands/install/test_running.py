"""`install` and `uninstall` beside a real tmux and the real Claude Code."""

import fcntl
import json
import os
import shutil

import psutil
import pytest

from tests.support import awkward
from tests.support.bars import link_command
from tests.support.claude import Claude
from tests.support.mock_api import tool_call
from tests.support.sandbox import CCSTATUS, REPOSITORY, has_ended, wait_for
from tests.support.tmux import Tmux
from tests.support.tmux_plugin import ALERT, block_in_hidden_pane

pytestmark = pytest.mark.slow

CUSTOM = r"""
set -g status-left '#{ccstatus} é $HOME \;'
set -g window-status-format '#W#{ccstatus_window}'
set -g set-titles-string '#{ccstatus_window}'
set -g @ccstatus-jump-key n
set -g @ccstatus-panel-key Up
set -g @ccstatus-mark-done ' ok'
set-hook -g client-focus-in 'set -g @mine 1'
bind -n MouseDown1Status set -ag @log 'a "b" ; $c' \; if -F 1 { set -ag @log '#d' }
bind -n MouseDown1StatusLeft display mine
"""


@pytest.fixture(autouse=True)
def no_client_of_the_machine(sandbox):
    folders = sandbox.env["PATH"].split(os.pathsep)
    sandbox.env["PATH"] = os.pathsep.join(f for f in folders if not shutil.which("claude", path=f))


def everything(server):
    """All that a server has been told."""
    commands = ["show -s", "show -gH", "show -gwH", "list-keys", "list-keys -N"]
    commands += [f"show -p -t {pane}" for pane in server("list-panes", "-aF", "#{pane_id}").split()]
    return server(*" ; ".join(commands).split()).splitlines()


@pytest.mark.parametrize("config", ["", CUSTOM], ids=["plain", "custom"])
def test_a_running_server_gains_the_module_and_is_left_as_it_was(sandbox, tmux_binary, config):
    server = Tmux(sandbox, tmux_binary, config=config, size=(160, 24))
    pane = block_in_hidden_pane(server)
    terminal = server.attach()
    before = everything(server)
    for _ in range(2):
        output = sandbox.output(CCSTATUS, "install", "--yes", env=server.env)
        terminal.wait_for_text(ALERT)
        wait_for(lambda: terminal.status_line().count("⚠") == 2, terminal.status_line)
        assert pane.format("#{@ccstatus-state}") == "blocked"
        assert "opens the panel" in output
        assert "sends no focus reports" in output
        assert "nothing to add" in sandbox.output(CCSTATUS, "install", env=server.env)

        sandbox.output(CCSTATUS, "uninstall", "--yes", env=server.env)
        terminal.wait_until_gone("⚠")
        assert everything(server) == before


def test_a_worker_that_waits_to_announce_does_not_mark_a_pane_again(sandbox):
    server = Tmux(sandbox)
    server.attach()
    sandbox.output(CCSTATUS, "install", "--yes", env=server.env)
    pane = server.new_pane()
    sandbox.client("busy", pid=pane.pid).ask("Bash", {"command": "deploy"})
    path = wait_for(lambda: next(sandbox.state_dir.glob("workers/alerts-delayed-*"), None))
    with path.open() as lock:
        sandbox.output(CCSTATUS, "uninstall", "--yes", env=server.env)
        fcntl.flock(lock, fcntl.LOCK_EX)  # waits for the worker's end
    assert pane.format("#{@ccstatus-state}") == ""


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("set -g status off", "the status line is off"),
        ("set -g status-format[0] '#S'", "not in its status line"),
    ],
)
def test_it_says_when_the_module_cannot_show(sandbox, config, said):
    output = sandbox.output(CCSTATUS, "install", "--yes", env=Tmux(sandbox, config=config).env)
    assert said in output.partition("Still to do:")[2]


def test_the_next_server_loads_what_was_written_and_loses_its_watcher(sandbox, tmux_binary):
    plain = everything(Tmux(sandbox, tmux_binary))
    conf = sandbox.home / ".tmux.conf"
    conf.write_text(sandbox.run("setup", "tmux", "--watch").stdout)
    sandbox.output(link_command(sandbox, awkward.FOLDER), "install", "--yes")
    server = Tmux(sandbox, tmux_binary, config=conf.read_text())
    block_in_hidden_pane(server)
    terminal = server.attach()
    wait_for(lambda: terminal.status_line().count("⚠") == 2, terminal.status_line)
    jobs = psutil.Process(int(server.format("#{pid}"))).children
    watchers = wait_for(lambda: [job for job in jobs(recursive=True) if "--watch" in job.cmdline()])

    sandbox.output(CCSTATUS, "uninstall", "--yes", env=server.env)
    wait_for(lambda: all(map(has_ended, watchers)))
    assert [line for line in everything(server) if line not in plain] == ["@ccstatus-watch on"]
    assert conf.read_text() == ""


def test_an_option_changed_since_stays_and_oh_my_tmux_gets_its_interval_back(sandbox):
    server = Tmux(sandbox, config="set -g status-interval 10; setenv -g TMUX_CONF_LOCAL x")
    sandbox.output(CCSTATUS, "install", "--yes", env=server.env)
    assert server.format("#{status-interval}") == "1"
    sandbox.output(CCSTATUS, "uninstall", "--yes", env=server.env)
    assert server.format("#{status-interval}") == "10"
    sandbox.output(CCSTATUS, "install", "--yes", env=server.env)
    server("set", "-g", "status-interval", "3")
    sandbox.output(CCSTATUS, "uninstall", "--yes", env=server.env)
    assert server.format("#{status-interval}") == "3"


def test_a_running_client_names_its_next_prompt_though_ccstatus_is_on_no_path(sandbox, tmux_binary):
    prefix = sandbox.home / "my tools"  # laid out as a wheel is
    packages = prefix / "lib/python3/site-packages"
    shutil.copytree(REPOSITORY / "ccstatus", packages / "ccstatus")
    shutil.copytree(REPOSITORY / "integrations", prefix / "share/ccstatus")
    command = link_command(sandbox, "my tools/bin")
    sandbox.env["PYTHONPATH"] = str(packages)
    sandbox.env["PATH"] = sandbox.env["PATH"].replace(str(CCSTATUS.parent), str(sandbox.tmp))
    claude = Claude(sandbox, tmux_binary=tmux_binary)
    (sandbox.tmp / "claude").symlink_to(claude.binary)
    log = sandbox.tmp / "client.log"
    shop, terminal = claude.start("--debug-file", log), claude.tmux.attach()

    def state():
        lists = [
            sandbox.output("claude", "plugin", *words, "list", "--json") for words in ([], ["marketplace"])
        ]
        settings = json.loads((sandbox.claude_dir / "settings.json").read_bytes())
        return lists, {key: value for key, value in settings.items() if value}, everything(claude.tmux)

    before = state()
    sandbox.output(command, "install", "--yes", env=claude.tmux.env)
    assert "nothing to add" in sandbox.output(command, "install", env=claude.tmux.env)
    wait_for(lambda: "Loading hooks from plugin: ccstatus" in log.read_text())  # it does so only while idle
    claude.submit(shop, "Ship it", tool_call("Bash", command="touch shipped"), "Shipped.")
    wait_for(lambda: list(sandbox.state_dir.glob("labels/*.json")), shop.screen)  # only the hook writes there
    terminal.wait_for_text("touch shipped")

    sandbox.output(command, "uninstall", "--yes", env=claude.tmux.env)
    assert state() == before
    assert not (sandbox.home / ".tmux.conf").exists()
