"""`ccstatus doctor` without tmux: what it finds, when it fails, and what it keeps to itself."""

import json
import os
import re
import subprocess
import sys
import time

import pytest

from ccstatus.alerts import records
from ccstatus.commands.doctor import agents, findings
from ccstatus.model import limits
from ccstatus.system import last_error
from tests.support import scene
from tests.support.doctor import doctor
from tests.support.sandbox import CCSTATUS


def remote(sandbox, script):
    sandbox.configure(f'[[remote]]\nhost = "devbox"\ncommand = ["sh", "-c", {json.dumps(script)}]')


def test_a_new_machine_has_no_faults_but_no_bar_either(sandbox):
    report = doctor(sandbox, faults=0)
    assert "warn no bar is known to run ccstatus" in report
    assert report.endswith("2 warnings.")
    assert "note no client has registered in ~/.claude -> Start Claude Code" in report
    assert "ok no ~/.config/ccstatus/config.toml" in report
    assert "note tmux is not installed, or no server answers" in report


@pytest.mark.parametrize("imports", ["import re\n", ""])
def test_a_slow_launcher_is_named_and_left_alone(sandbox, imports):
    launcher = sandbox.tmp / "ccstatus"
    script = f"#!{sys.executable}\n{imports}from ccstatus.__main__ import main\nmain()\n"
    launcher.write_text(script)
    launcher.chmod(0o755)
    assert ("Upgrade pip to 25.2" in sandbox.output(launcher, "doctor")) == bool(imports)
    assert launcher.read_text() == script


def test_a_bar_that_does_not_announce(sandbox):
    sandbox.line("--format", "polybar")
    report = doctor(sandbox, faults=0)
    assert "ok ccstatus is run by polybar warn nothing runs --notify" in report
    sandbox.configure('[notify]\ncommand = ["true"]')
    assert "FAULT nothing runs --notify, so notify.command" in doctor(sandbox, faults=1)


def test_a_bar_counts_until_it_falls_behind(sandbox):
    sandbox.line("--format", "waybar", "--notify")
    (request,) = sandbox.state_dir.glob("cache-*-request-*")
    os.utime(request, (time.time() - 3600,) * 2)
    assert doctor(sandbox).endswith("ok --notify is run by waybar No faults.")
    sandbox.client("busy")
    assert "warn no bar is known" in doctor(sandbox, faults=0)


def test_a_watcher_that_announces_counts_while_it_runs(sandbox):
    watcher = sandbox.start(CCSTATUS, "--watch", "--notify", stdout=subprocess.PIPE)
    watcher.stdout.readline()
    assert doctor(sandbox).endswith("ok --notify is run by a watcher No faults.")
    watcher.kill()
    watcher.wait()
    assert "warn nothing runs --notify" in doctor(sandbox, faults=0)


PLUGIN_ON = {"enabledPlugins": {"ccstatus@ccstatus": True}}
GONE = {"extraKnownMarketplaces": {"ccstatus": {"source": {"path": "/nowhere"}}}}
OWN_HOOK = {"hooks": {"PermissionRequest": [{"hooks": [{"command": "/opt/bin/ccstatus hook"}]}]}}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "warn ~/.claude-work lacks the plugin, so most prompts"),
        ({"enabledPlugins": {"ccstatus@ccstatus": False}}, "warn ~/.claude-work lacks the plugin"),
        (PLUGIN_ON | GONE, "warn ~/.claude-work has the plugin of an installation that is gone"),
        (PLUGIN_ON | {"disableAllHooks": True}, "warn ~/.claude-work has disableAllHooks"),
        (PLUGIN_ON, "ok ~/.claude-work has the plugin's hooks"),
        (OWN_HOOK, "ok ~/.claude-work has the plugin's hooks"),
    ],
)
def test_a_profile_whose_prompts_will_go_unnamed(sandbox, settings, expected):
    (sandbox.home / ".claude-work/sessions").mkdir(parents=True)
    (sandbox.home / ".claude-work/settings.json").write_text(json.dumps(settings))
    assert expected in doctor(sandbox, faults=0)


def test_hidden_labels_need_no_plugin(sandbox):
    sandbox.client("busy")
    sandbox.configure("hide_labels = true")
    assert "plugin" not in doctor(sandbox, faults=0)


def test_no_notification_can_show(sandbox):
    no_bus = {"DBUS_SESSION_BUS_ADDRESS": None}
    assert "warn no notification can show: there is no D-Bus" in doctor(sandbox, faults=0, env=no_bus)
    no_program = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={sandbox.root}/bus", "PATH": sandbox.tmp}
    assert "notify-send is missing" in sandbox.run("doctor", env=no_program).stdout
    sandbox.configure("[notify]\ndesktop = false")
    assert "no notification" not in doctor(sandbox, faults=0, env=no_bus)


def test_sessions_are_described_without_their_words(sandbox):
    with scene.busy_afternoon(sandbox.claude_dir) as clients:
        clients["blog"].rename("merger")
        report = doctor(sandbox, faults=0)
    assert "~/.claude: 5 registry files" in report
    assert f"ok pid {clients['shop'].pid}: blocked on permission, 1 shell, client 2." in report
    assert re.search(r"[5-9] transcripts followed, [\d.]+ MiB read, no backlog", report)
    assert not re.search("shop|deploy|cart|npm|Serve|merger|/home/dev", report)


def test_why_each_entry_is_left_out(sandbox):
    dead, spare = sandbox.client(), sandbox.client(spare=True)
    parked, ignored = sandbox.client(parkedJobId="1a2b"), sandbox.client(cwd="/srv/scratch")
    dead.kill()
    (sandbox.claude_dir / "sessions/7.json").write_text("{")
    sandbox.configure('ignore = ["scratch"]')
    report = doctor(sandbox, faults=0)
    assert f"pid {dead.pid}: left out, as its process has ended" in report
    assert f"pid {spare.pid}: left out, as it is a spare process" in report
    assert f"pid {parked.pid}: left out, as its session went on in the background" in report
    assert f"pid {ignored.pid}: left out, as it fits `ignore`" in report
    assert "note ~/.claude/sessions/7.json is not a registry entry" in report


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"version": "10.0.0"}, "note client 10.0.0 is newer than 2."),
        ({"status": "dreaming"}, 'the status "dreaming" is new to ccstatus'),
        ({"pidDomain": "linux:elsewhere:pid:[1]"}, "it is from another machine or container"),
        ({"status": "busy", "promptedAt": 1}, "its transcript was not found"),
    ],
)
def test_an_odd_session_is_a_note(sandbox, fields, expected):
    sandbox.client(**fields)
    assert expected in doctor(sandbox, faults=0)


def test_an_older_client_is_not_called_newer(sandbox):
    sandbox.client(version="2.1.99")
    assert "newer" not in doctor(sandbox, faults=0)


def test_a_root_without_a_registry(sandbox):
    sandbox.configure('roots = ["~/typo"]')
    report = doctor(sandbox, faults=0)
    assert "note ~/typo has no sessions folder" in report
    assert "config.toml changes roots" in report


def test_each_mistake_in_the_settings_is_one_fault(sandbox):
    sandbox.configure("show_idel = true\nicons = 1")
    report = doctor(sandbox, faults=2)
    assert "FAULT ~/.config/ccstatus/config.toml: show_idel: unknown setting; did you mean" in report


def test_settings_that_link_to_nothing(sandbox):
    sandbox.config_file.parent.mkdir(parents=True)
    sandbox.config_file.symlink_to("dotfiles/config.toml")
    assert "is a link to nothing" in doctor(sandbox, faults=0)


def test_a_registry_that_cannot_be_listed(sandbox):
    sandbox.claude_dir.mkdir()
    (sandbox.claude_dir / "sessions").symlink_to("sessions")
    report = doctor(sandbox, faults=1)
    assert "FAULT ~/.claude/sessions: Too many levels of symbolic links" in report
    assert "no client has registered" not in report


def test_a_transcript_that_cannot_be_read_is_named_without_its_project(sandbox):
    shop = sandbox.client("busy")
    shop.transcript.path.mkdir(parents=True)
    assert f"FAULT ~/.claude/projects/*/{shop.session_id}.jsonl: Is a directory" in doctor(sandbox, faults=1)


def test_a_backlog(sandbox, monkeypatch):
    shop = sandbox.client("busy")
    shop.transcript.prompt("Ship it")
    with shop.transcript.path.open("a") as file:
        file.write(f'{{"type": "progress", "data": "{"x" * 1000}"}}\n' * 4000)
    monkeypatch.setattr("ccstatus.reading.scan.BUDGET", 0)
    (finding,) = agents.check_reading(findings.Examination())
    assert finding.level == "note"
    assert re.fullmatch(r"1 transcript followed, 0\.\d MiB read, 3\.\d MiB to go", finding.fact)


def test_a_skipped_line_stays_a_note_beside_a_fault(sandbox, monkeypatch):
    shop = sandbox.client("busy")
    shop.transcript.prompt("x" * 3 * limits.MIB)
    shop.transcript.prompt("Ship it")
    sandbox.configure("show_idel = true")
    monkeypatch.setattr(limits, "LINE_BYTES", limits.MIB)
    examination = findings.Examination()
    _, skipped = agents.check_reading(examination)
    assert examination.result["snapshot"]["degraded"]
    assert skipped.level == "note"
    assert "skipped a line" in skipped.fact


def test_a_damaged_state_file_is_rebuilt(sandbox):
    sandbox.line()
    cache = min(sandbox.state_dir.glob("cache-*"))
    cache.write_bytes(b"damaged")
    assert f"ok ~/.local/state/ccstatus/{cache.name}" in doctor(sandbox, faults=0)


def test_a_state_directory_that_cannot_be_written(sandbox):
    shop = sandbox.client("busy")
    sandbox.state_dir.parent.mkdir(parents=True)
    sandbox.state_dir.touch()
    report = doctor(sandbox, faults=1)
    assert "FAULT ~/.local/state/ccstatus cannot be written" in report
    assert f"pid {shop.pid}: working" in report


def test_the_last_error_is_a_note(sandbox):
    last_error.record(ValueError("secret"))
    report = doctor(sandbox, faults=0)
    assert re.search(r"note last error: [\d: -]+ ValueError", report)
    assert "secret" not in report


@pytest.mark.parametrize("library", ["cronsim", "orjson", "platformdirs", "psutil"])
def test_it_runs_to_the_end_without_a_library(sandbox, library):
    sandbox.client("busy").transcript.prompt("Ship it")
    (sandbox.tmp / f"{library}.py").write_text("raise ImportError")
    report = doctor(sandbox, env={"PYTHONPATH": sandbox.tmp})
    assert f"FAULT {library} does not load -> Install ccstatus again" in report
    assert "no server answers" in report


def test_sessions_are_described_without_psutil(sandbox):
    shop = sandbox.client("busy")
    (sandbox.tmp / "psutil.py").write_text("raise ImportError")
    assert f"ok pid {shop.pid}: working" in doctor(sandbox, faults=2, env={"PYTHONPATH": sandbox.tmp})


def test_a_reported_session(sandbox):
    report = {"id": "1", "agent": "aider", "pid": sandbox.client().pid, "state": "working", "name": "secret"}
    sandbox.output(CCSTATUS, "report", stdin=json.dumps(report))
    assert "ok aider: 1 working" in doctor(sandbox, faults=0)


def test_a_faulty_report_is_not_quoted(sandbox):
    report = {"version": 1, "id": "1", "agent": "aider", "pid": sandbox.client().pid, "state": "secret"}
    (sandbox.state_dir / "reports").mkdir(parents=True)
    (sandbox.state_dir / "reports/aider.json").write_text(json.dumps(report))
    output = doctor(sandbox, faults=1)
    assert "FAULT ~/.local/state/ccstatus/reports/aider.json: state" in output
    assert "secret" not in output


def test_a_host_that_answers(sandbox):
    elsewhere = sandbox.root / "devbox"
    sandbox.client("busy", root=elsewhere / ".claude")
    remote(sandbox, f"env -i HOME={elsewhere} {CCSTATUS} --format json")
    assert "ok devbox: 1 working" in doctor(sandbox, faults=0)


def test_a_sleeping_host_is_no_fault(sandbox):
    remote(sandbox, "echo 'secret: No route to host' >&2; exit 1")
    report = doctor(sandbox, faults=0)
    assert "note devbox does not answer: No route to host" in report
    assert "secret" not in report


def test_a_host_that_prints_something_else(sandbox):
    remote(sandbox, "echo secret")
    report = doctor(sandbox, faults=1)
    assert "FAULT devbox has a fault" in report
    assert "secret" not in report


def test_a_failed_channel_counts_while_it_is_on(sandbox):
    sandbox.configure('[notify]\ncommand = ["sh", "secret-token"]')
    records.add_failure("command", "command", "secret-token: Connection refused")
    report = doctor(sandbox, faults=1)
    assert "FAULT the command channel failed last time: Connection refused" in report
    assert "secret" not in report
    sandbox.configure("")
    doctor(sandbox, faults=0)


def test_a_notify_command_written_as_one_word(sandbox):
    sandbox.configure('[notify]\ncommand = ["curl https://push.example/secret"]')
    report = doctor(sandbox, faults=1)
    assert "FAULT the program in notify.command is not found" in report
    assert "secret" not in report


@pytest.mark.parametrize(
    ("home", "line", "shown"),
    [
        ("/home/al", "in /home/al, /home/al/x and '/home/al'.", "in ~, ~/x and '~'."),
        ("/home/al", "/home/alice /home/al.old /mnt/home/al", "/home/alice /home/al.old /mnt/home/al"),
        ("/", "/usr/bin / 2", "/usr/bin / 2"),
    ],
)
def test_home_is_shown_as_a_tilde(monkeypatch, home, line, shown):
    monkeypatch.setenv("HOME", home)
    assert findings.without_home(line) == shown
