"""What must hold on a Mac, tried on a simulated one."""

import os
import sys

import pytest

from tests.support.jumping import blocked_in
from tests.support.sandbox import CCSTATUS
from tests.support.tmux import Tmux


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("from ccstatus import probes; probes.read_start('/proc/self/stat', 9)", "/proc/self/stat was read"),
        ("import pathlib; pathlib.Path('/proc/1/stat').read_text()", "/proc/1/stat was read"),
        ("import os; os.readlink('/proc/self/ns/pid')", "/proc/self/ns/pid was read"),
        ("import os, threading; threading.Timer(0.5, int).start(); os.fork() or os._exit(0)", "forked"),
    ],
)
def test_the_simulation_reports_what_only_linux_allows(sandbox, mac, code, fault):
    sandbox.execute(sys.executable, "-c", code)
    assert fault in mac.take_faults()


def test_a_refresh_follows_a_session_to_its_end(sandbox, mac):
    shop = sandbox.client("busy")
    assert sandbox.line() == "1 working"
    shop.ask("Bash", {"command": "deploy"})
    assert sandbox.line().startswith("⚠ shop: approve Bash: deploy")
    assert list(sandbox.state_dir.glob("cache-*"))
    shop.kill()
    assert sandbox.line() == "✗ shop: died mid-turn"


def test_a_snooze_and_the_cache_outlast_a_change_of_host_name(sandbox, mac):
    ask = (sys.executable, "-c", "import socket; print(socket.gethostname())")
    assert sandbox.output(*ask) != sandbox.output(*ask)
    sandbox.client("waiting")
    sandbox.output(CCSTATUS, "snooze")
    assert sandbox.line() == "1 snoozed"
    files = set(sandbox.state_dir.rglob("*"))
    assert sandbox.line() == "1 snoozed"
    assert set(sandbox.state_dir.rglob("*")) == files


def test_settings_are_read_from_dot_config(sandbox, mac):
    sandbox.client("waiting")
    settings = sandbox.home / ".config/ccstatus/config.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text('icons = "ascii"')
    assert sandbox.line().startswith("!! shop")


@pytest.mark.parametrize("error", ["AccessDenied", "OSError"])
@pytest.mark.parametrize("method", ["environ", "create_time", "status", "terminal", "parents"])
def test_a_session_outlasts_psutils_errors(sandbox, mac, method, error):
    sandbox.client("waiting")
    mac.refuse(method, error)
    assert sandbox.line().startswith("⚠ shop")
    assert sandbox.snapshot()["problems"] == []
    assert sandbox.run("jump").stderr.startswith("ccstatus jump: cannot go to shop")


def test_a_tasks_output_is_found_outside_tmpdir(sandbox, mac):
    log = sandbox.client("busy").transcript
    log.output(log.shell("Build the site")).write_text("built\n")
    assert sandbox.output(CCSTATUS, "tail", "build") == "built\n"


def test_where_no_record_names_it_the_output_is_sought_in_tmp(sandbox, mac):
    sandbox.client("busy").transcript.monitor()
    (session,) = sandbox.snapshot()["sessions"]
    assert session["tasks"][0]["output"].startswith(f"/tmp/claude-{os.getuid()}/")


def test_a_failing_program_is_noticed_under_a_bar_that_ignores_sigchld(sandbox, mac):
    sandbox.client("waiting", env={"TERM_PROGRAM": "vscode"})
    mac.install("open", "echo No such application >&2; exit 1")
    mac.ignore_sigchld()
    assert sandbox.line("--notify").startswith("⚠ shop")
    assert "open: No such application" in sandbox.run("jump").stderr


@pytest.mark.parametrize("command", ["demo", "list", "doctor"])
def test_commands_need_nothing_of_linux(sandbox, mac, command):
    sandbox.client("waiting")
    done = sandbox.run(command)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout


@pytest.mark.slow
def test_the_plugin_and_doctor_work_and_a_refresh_needs_no_tmux_on_the_path(sandbox, mac):
    server = Tmux(sandbox, config=sandbox.output(CCSTATUS, "setup", "tmux"))
    blocked_in(server.new_pane())
    assert sandbox.snapshot()["sessions"][0]["window"] == "main:1"
    server.attach().wait_for_text("⚠ shop")
    doctor = server.new_pane("sh", "-c", '"$0" doctor; echo "exit $?"; cat', CCSTATUS)
    doctor.wait_for_text("exit 0")
