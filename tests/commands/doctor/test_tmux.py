"""`ccstatus doctor` against real tmux servers, with the plugin and with a bare job."""

import subprocess

import pytest

from tests.support.doctor import doctor
from tests.support.sandbox import CCSTATUS, wait_for
from tests.support.tmux import Tmux
from tests.support.tmux_plugin import load

pytestmark = pytest.mark.slow

JOB = "#(ccstatus --format tmux)"
ROOMY = {"status-interval": "1", "status-right-length": "200"}


def server(sandbox, options, binary=None):
    tmux = Tmux(sandbox, binary)
    for name, value in options.items():
        tmux("set-option", "-g", name, value)
    return tmux


def with_plugin(sandbox, options=None, binary=None):
    tmux = server(sandbox, {"status-right": "#{ccstatus} %H:%M", **(options or {})}, binary)
    load(tmux)
    return tmux


def test_a_server_without_ccstatus(sandbox):
    tmux = server(sandbox, {"status-right": "#(ls ~/ccstatus)"})
    report = doctor(sandbox, faults=1, env=tmux.env)
    assert "FAULT ccstatus is not in its status line, and no other bar" in report
    sandbox.line("--format", "tmux")
    assert "warn ccstatus is not in its status line, unless a script" in doctor(
        sandbox, faults=0, env=tmux.env
    )


def test_a_server_without_ccstatus_beside_a_bar_that_has_it(sandbox):
    tmux = server(sandbox, {})
    sandbox.line("--format", "waybar", "--notify")
    report = doctor(sandbox, faults=0, env=tmux.env)
    assert "note ccstatus is not in its status line" in report
    assert report.endswith("No faults.")


def test_the_plugin(sandbox, tmux_binary):
    sandbox.client("busy")
    (sandbox.claude_dir / "settings.json").write_text('{"enabledPlugins": {"ccstatus@ccstatus": true}}')
    tmux = with_plugin(sandbox, {"@ccstatus-template": "secret {alert}"}, tmux_binary)
    report = doctor(sandbox, faults=0, env=tmux.env)
    assert "ok status-right has the plugin ok tmux can run the command" in report
    assert "ok status-interval is 1" in report
    assert "ok prefix g jumps ok prefix G opens the panel" in report
    assert report.endswith("ok --notify is run by tmux No faults.")
    assert "secret" not in report


def test_the_plugin_with_no_placeholder(sandbox, tmux_binary):
    tmux = with_plugin(sandbox, {"status-right": "", "status-right-length": "1"}, tmux_binary)
    assert "ok status-format[0] has the plugin" in doctor(sandbox, faults=0, env=tmux.env)
    tmux("set-option", "-g", "@ccstatus-module", "off")
    assert "FAULT ccstatus is not in its status line" in doctor(sandbox, faults=1, env=tmux.env)


def test_a_theme_that_replaces_the_whole_status_line(sandbox):
    tmux = with_plugin(sandbox, {"status-right": ""})
    tmux("set-option", "-g", "status-format[0]", "#S")
    assert "-> Put #{E:@ccstatus-right} where" in doctor(sandbox, faults=1, env=tmux.env)


def test_a_placeholder_on_a_side_that_is_never_drawn(sandbox):
    tmux = with_plugin(sandbox)
    tmux("set-option", "-g", "status-format[0]", "#S")
    assert "FAULT ccstatus is not in its status line" in doctor(sandbox, faults=1, env=tmux.env)


def test_a_plugin_that_has_gone(sandbox):
    *lines, _loads_the_plugin = sandbox.run("setup", "tmux").stdout.splitlines()
    tmux = Tmux(sandbox, config="\n".join(lines))
    assert "FAULT the plugin has not loaded" in doctor(sandbox, faults=1, env=tmux.env)


def test_which_keys_are_bound(sandbox, tmux_binary):
    taken = "".join(f"bind {key} display mine\n" for key in ("g", "G", "A", "M-G"))
    tmux = Tmux(sandbox, tmux_binary, config=taken)
    load(tmux)
    assert "ok prefix a jumps warn no key opens the panel" in doctor(sandbox, faults=0, env=tmux.env)


def test_a_key_that_a_later_line_has_taken(sandbox, tmux_binary):
    tmux = with_plugin(sandbox, binary=tmux_binary)
    tmux("bind", "g", "display", "mine")
    report = doctor(sandbox, faults=0, env=tmux.env)
    assert "warn no key jumps: a later `bind` or `unbind` has taken prefix g" in report


def test_only_a_client_that_attached_before_the_plugin_sends_no_focus_reports(sandbox, tmux_binary):
    tmux = Tmux(sandbox, tmux_binary)
    early = tmux.attach()
    load(tmux)
    late = tmux.attach()
    load(tmux)
    report = doctor(sandbox, faults=0, env=tmux.env)
    assert f"warn the client on {early.tty} sends no focus reports" in report
    assert f"{late.tty} " not in report


def test_only_clients_in_control_mode(sandbox, tmux_binary):
    tmux = with_plugin(sandbox, binary=tmux_binary)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    sandbox.start(tmux.binary, "-S", tmux.socket, "-C", "attach", **pipes)
    wait_for(lambda: tmux("list-clients"))
    report = doctor(sandbox, faults=1, env=tmux.env)
    assert "FAULT every client is in control mode" in report
    assert "warn nothing runs --notify" in report
    assert tmux("list-clients", "-F", "#{E:@ccstatus_shown}") == "0"
    tmux.attach()
    assert doctor(sandbox, env=tmux.env).endswith("No faults.")


def test_the_plugin_without_alerts_or_focus_events(sandbox):
    tmux = with_plugin(sandbox, {"@ccstatus-notify": "off"})
    tmux("set-option", "-g", "focus-events", "off")
    report = doctor(sandbox, faults=0, env=tmux.env)
    assert "warn focus-events is off" in report
    assert "warn nothing runs --notify" in report
    assert report.endswith("2 warnings.")


def test_a_wrong_template_is_not_quoted(sandbox):
    tmux = with_plugin(sandbox, {"@ccstatus-template": "{secret}"})
    report = doctor(sandbox, faults=1, env=tmux.env)
    assert "FAULT the job's --template is wrong" in report
    assert "secret" not in report


def test_a_watcher_needs_no_short_interval(sandbox):
    plugin = with_plugin(sandbox, {"@ccstatus-watch": "on"})
    job = "#(exec ccstatus --format tmux --watch --max-width 40)"
    for tmux in (plugin, server(sandbox, {"status-right": job})):
        assert "ok it runs with --watch" in doctor(sandbox, faults=0, env=tmux.env)
    plugin("set-option", "-g", "status-interval", "0")
    assert "note status-interval is 0" in doctor(sandbox, faults=0, env=plugin.env)


def test_a_placeholder_that_was_set_after_the_plugin_loaded(sandbox):
    tmux = with_plugin(sandbox)
    tmux("set-option", "-g", "status-right", "#{ccstatus}")
    assert "note status-right holds #{ccstatus}" in doctor(sandbox, faults=0, env=tmux.env)
    tmux("set-option", "-g", "@ccstatus-module", "off")
    assert "FAULT status-right holds #{ccstatus}" in doctor(sandbox, faults=1, env=tmux.env)


def test_the_plugin_without_its_command(sandbox):
    tmux = with_plugin(sandbox, {"@ccstatus-command": "/nowhere/ccstatus"})
    report = doctor(sandbox, faults=1, env=tmux.env)
    assert "FAULT tmux cannot find the command" in report
    assert "set -g @ccstatus-command " in report


def test_the_plugin_without_room(sandbox):
    tmux = with_plugin(sandbox, {"status-right-length": "18"})
    assert "FAULT status-right-length is 18" in doctor(sandbox, faults=1, env=tmux.env)


def test_a_bare_job_with_the_defaults_of_tmux(sandbox, tmux_binary):
    tmux = server(sandbox, {"status-right": f"#[bold]12345#[default]{JOB} %H:%M"}, tmux_binary)
    report = doctor(sandbox, faults=2, env=tmux.env)
    assert "FAULT status-right-length is 40, so tmux cuts" in report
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
    report = doctor(sandbox, faults=0, env=tmux.env).partition("tmux ok tmux")[2]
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
        ({"status": "off"}, 1, "FAULT the status line is off"),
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
