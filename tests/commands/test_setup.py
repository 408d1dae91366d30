"""`ccstatus setup` for the bars. The tests that draw them run what it prints."""

import plistlib
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support import awkward
from tests.support.bars import link_command
from tests.support.sandbox import CCSTATUS, REPOSITORY, wait_for

BARS = ("tmux", "waybar", "polybar", "i3blocks")


@pytest.mark.parametrize("target", [*BARS, "tmux --watch", "waybar --watch", "polybar --watch"])
def test_prints_the_absolute_path_and_edits_nothing(sandbox, target):
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = sandbox.output("ccstatus", "setup", *target.split(), env=env)
    assert ("watch" in printed.replace(str(REPOSITORY), "")) is ("--watch" in target)
    assert str(CCSTATUS) in printed
    for call in ("--format", "jump", "snooze"):
        assert printed.count(f"ccstatus {call}") == printed.count(f"{CCSTATUS} {call}")
    assert not list(sandbox.home.iterdir())


def test_finds_the_command_when_run_as_a_module(sandbox):
    assert str(CCSTATUS) in sandbox.output(sys.executable, "-m", "ccstatus", "setup", "polybar")


def test_unknown_target_lists_the_known(sandbox):
    done = sandbox.run("setup", "xmobar")
    assert done.returncode == 2
    assert all(bar in done.stderr for bar in BARS)


def test_no_target_lists_them_too(sandbox):
    assert all(bar in sandbox.run("setup").stderr for bar in BARS)


@pytest.mark.parametrize("target", ["tmux", "dsh"])
def test_what_may_be_appended_starts_on_a_line_of_its_own(sandbox, target):
    assert sandbox.run("setup", target).stdout.startswith("\n#")


def test_watch_is_refused_for_a_target_that_has_no_such_form(sandbox):
    done = sandbox.run("setup", "i3blocks", "--watch")
    assert (done.returncode, done.stdout) == (2, "")
    assert "tmux, waybar, polybar" in done.stderr


def test_the_systemd_unit_keeps_the_folders_of_the_shell(sandbox):
    unit = sandbox.output(
        CCSTATUS, "setup", "systemd", env={"CLAUDE_CONFIG_DIR": '/a "b" 5%\\', "CODEX_HOME": ""}
    )
    assert [line for line in unit.splitlines() if line.startswith("Environment=")] == [
        f'Environment="XDG_CONFIG_HOME={sandbox.home}/.config"',
        r'Environment="CLAUDE_CONFIG_DIR=/a \"b\" 5%%\\"',
        f'Environment="XDG_STATE_HOME={sandbox.home}/.local/state"',
    ]


def test_the_systemd_unit_sees_a_profile_that_only_the_shell_names(sandbox):
    profile = sandbox.home / "my profile"
    sandbox.client("waiting", root=profile)
    unit = sandbox.output(CCSTATUS, "setup", "systemd", env={"CLAUDE_CONFIG_DIR": profile})
    words = shlex.split(" ".join(re.findall(r"(?m)^(?:Environment|ExecStart)=(.*)", unit)))
    service = sandbox.start("env", "-i", f"HOME={sandbox.home}", *words, stdout=subprocess.PIPE)
    assert service.stdout.readline().decode().startswith("⚠ shop")


def test_the_launchd_agent_announces_with_nothing_but_its_own_environment(sandbox, mac):
    command = link_command(sandbox, f"{awkward.FOLDER} <&>")
    folders = {"CLAUDE_CONFIG_DIR": sandbox.home / "work", "XDG_STATE_HOME": sandbox.home / "state"}
    done = sandbox.execute(command, "setup", "launchd", env=folders)
    assert done.stderr == ""
    agent = plistlib.loads(done.stdout.encode())
    assert (agent["RunAtLoad"], agent["KeepAlive"]) == (True, {"SuccessfulExit": False})
    assert f"LaunchAgents/{agent['Label']}.plist" in done.stdout
    assert "/opt/homebrew/bin" in agent["EnvironmentVariables"]["PATH"].split(":")

    sandbox.configure("[notify]\ndelay = 0")
    sandbox.start(*agent["ProgramArguments"], env=agent["EnvironmentVariables"], stdout=subprocess.DEVNULL)
    wait_for(lambda: list(sandbox.home.glob("state/ccstatus/cache-*")))
    sandbox.client("waiting", root=sandbox.home / "work")
    assert "shop" in str(wait_for(lambda: mac.calls("osascript")))


def test_launchd_warns_of_a_folder_that_macos_guards(sandbox, mac):
    command = sandbox.home / "Documents/ccstatus/.venv/bin/ccstatus"
    command.parent.mkdir(parents=True)
    shutil.copy(CCSTATUS, command)
    assert "~/Documents" in sandbox.execute(command, "setup", "launchd").stderr
