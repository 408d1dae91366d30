"""`ccstatus doctor` against real tmux servers, with the plugin and with a bare job."""

import shutil

import pytest

from tests.support.doctor import doctor
from tests.support.sandbox import CCSTATUS, REPOSITORY
from tests.support.tmux import Tmux

pytestmark = pytest.mark.slow

JOB = "#(ccstatus --format tmux)"
ROOMY = {"status-interval": "1", "status-right-length": "200"}


def server(sandbox, options, binary=None):
    tmux = Tmux(sandbox, binary)
    for name, value in options.items():
        tmux("set-option", "-g", name, value)
    return tmux


def with_plugin(sandbox, options=None, binary=None, folder=REPOSITORY / "integrations/tmux"):
    tmux = server(sandbox, {"status-right": "#{ccstatus} %H:%M", **(options or {})}, binary)
    tmux("run-shell", str(folder / "ccstatus.tmux"))
    return tmux


def test_a_server_without_ccstatus(sandbox):
    tmux = server(sandbox, {"status-right": "#(ls ~/ccstatus)"})
    assert "note ccstatus is not in its status line" in doctor(sandbox, faults=0, env=tmux.env)


def test_the_plugin(sandbox, tmux_binary):
    sandbox.client("busy")
    tmux = with_plugin(sandbox, {"@ccstatus-template": "secret {alert}"}, tmux_binary)
    report = doctor(sandbox, faults=0, env=tmux.env)
    assert "ok status-right has the plugin ok tmux can run the command" in report
    assert "ok status-interval is 1" in report
    assert "secret" not in report


def test_a_placeholder_that_was_set_after_the_plugin_loaded(sandbox):
    tmux = with_plugin(sandbox)
    tmux("set-option", "-g", "status-right", "#{ccstatus}")
    assert "FAULT status-right holds #{ccstatus}" in doctor(sandbox, faults=1, env=tmux.env)


def test_the_plugin_without_its_command(sandbox):
    tmux = with_plugin(sandbox, {"@ccstatus-command": "/nowhere/ccstatus"})
    report = doctor(sandbox, faults=1, env=tmux.env)
    assert "FAULT tmux cannot find the command" in report
    assert "set -g @ccstatus-command " in report


def test_a_plugin_that_has_moved(sandbox):
    copy = shutil.copytree(REPOSITORY / "integrations/tmux", sandbox.tmp / "plugin")
    tmux = with_plugin(sandbox, folder=copy)
    shutil.rmtree(copy)
    assert "FAULT the plugin's files have moved" in doctor(sandbox, faults=1, env=tmux.env)


def test_the_plugin_without_room(sandbox):
    tmux = with_plugin(sandbox, {"status-right-length": "12"})
    assert "too few for an alert" in doctor(sandbox, faults=1, env=tmux.env)


def test_a_bare_job_with_the_defaults_of_tmux(sandbox, tmux_binary):
    tmux = server(sandbox, {"status-right": f"#[bold]12345#[default]{JOB} %H:%M"}, tmux_binary)
    report = doctor(sandbox, faults=2, env=tmux.env)
    assert "FAULT status-right-length is 40, which leaves 35 cells" in report
    assert "FAULT status-interval is 15, so an alert shows up to 15 s late" in report


@pytest.mark.parametrize(
    "options",
    [
        {"status-right": f"#(exec '{CCSTATUS}' --format=tmux --notify --viewing #{{pane_id}} 2>/dev/null)"},
        {"status-right": "#(date) #{?client_prefix,,#(NO_COLOR=1 ccstatus --format tmux | cut --bytes 1-)}"},
        {"status-right": "#(ccstatus --format tmux --template '[({alert}) --x]')"},
        {"status-right": "#(ccstatus --format tmux --max-width 40)", "status-right-length": "40"},
        {"status-right": "#(ccstatus --format tmux --max-width #{client_width})"},
        {"status-right": JOB, "status-right-length": "0"},
        {"status-left": JOB, "status-left-length": "150"},
        {"status-right": "#{E:@theme_agents}", "@theme_agents": JOB},
        {"status-format[1]": JOB},
    ],
    ids=["path", "nested", "template", "narrow", "computed", "unlimited", "left", "theme", "second-row"],
)
def test_ways_to_write_a_sound_job(sandbox, options):
    tmux = server(sandbox, ROOMY | options)
    report = doctor(sandbox, faults=0, env=tmux.env).rpartition("ok no channel has failed")[2]
    assert "has a #(ccstatus) job ok tmux can run the command" in report
    assert "note" not in report


@pytest.mark.parametrize(
    ("options", "faults", "expected"),
    [
        ({"status-right": "#(ccstatus --format tmux --notfy)"}, 1, "FAULT ccstatus has no --notfy"),
        ({"status-right": "#(ccstatus --format tmux --max-width wide)"}, 1, "the job's --max-width is wrong"),
        ({"status-right": "#(ccstatus)"}, 0, "Give it --format tmux"),
        ({"status-right-length": "90"}, 0, "note status-right-length is 90"),
        ({"status-interval": "0"}, 1, "FAULT status-interval is 0"),
        ({"status": "off"}, 0, "note the status line is off"),
    ],
)
def test_a_job_that_could_be_better(sandbox, options, faults, expected):
    tmux = server(sandbox, ROOMY | {"status-right": JOB} | options)
    assert expected in doctor(sandbox, faults=faults, env=tmux.env)


def test_the_options_of_the_session_count(sandbox):
    tmux = server(sandbox, ROOMY | {"status-right": JOB})
    tmux("set-option", "-t", "main", "status-interval", "60")
    assert "FAULT status-interval is 60" in doctor(sandbox, faults=1, env=tmux.env)


def test_the_path_of_the_server_counts_and_not_ours(sandbox):
    tmux = server(sandbox, ROOMY | {"status-right": JOB})
    tmux("set-environment", "-g", "PATH", str(sandbox.tmp))
    report = doctor(sandbox, faults=1, env=tmux.env)
    assert "FAULT tmux cannot find the command" in report
    assert f"#({CCSTATUS} --format tmux)" in report


def test_a_profile_that_only_our_shell_knows(sandbox):
    tmux = server(sandbox, ROOMY | {"status-right": JOB})
    env = tmux.env | {"CLAUDE_CONFIG_DIR": sandbox.home / "profile"}
    doctor(sandbox, faults=0, env=env)
    sandbox.client(root=env["CLAUDE_CONFIG_DIR"])
    report = doctor(sandbox, faults=1, env=env)
    assert "FAULT in tmux, ccstatus misses 1 of the sessions above" in report
    assert "set-environment -g CLAUDE_CONFIG_DIR ~/profile" in report
    tmux("set-environment", "-g", "CLAUDE_CONFIG_DIR", env["CLAUDE_CONFIG_DIR"])
    doctor(sandbox, faults=0, env=env)


def test_settings_that_only_the_server_reads(sandbox):
    sandbox.configure("icons = 1")
    tmux = server(sandbox, ROOMY | {"status-right": JOB})
    report = doctor(sandbox, faults=1, env=tmux.env | {"XDG_CONFIG_HOME": sandbox.home / "other"})
    assert "a problem that it does not have here: the server differs in XDG_CONFIG_HOME" in report
