"""Remotes through a real ssh and sshd."""

import os
import subprocess
import time

import psutil
import pytest

from tests.support import remotes
from tests.support.sandbox import CCSTATUS, wait_for
from tests.support.sshd import Sshd, free_port, is_listening, script

pytestmark = pytest.mark.slow


def connect(sandbox, **options):
    sshd = Sshd(sandbox, **options)
    remotes.configure(sandbox, devbox=None)
    return sshd


def test_a_remote_prompt_comes_and_goes_over_one_connection(sandbox):
    sshd = connect(sandbox)
    shop = sshd.box.client("busy")
    for refresh in [sandbox.start(CCSTATUS, stdout=subprocess.DEVNULL) for _ in range(30)]:
        assert refresh.wait() == 0
    assert [(s["host"], s["state"]) for s in remotes.sessions(sandbox)] == [("devbox", "working")]

    shop.ask("Bash", {"command": "deploy staging"}, age=300)
    snapshot = remotes.snapshot_when(sandbox, lambda snapshot: snapshot["counts"]["blocked"])
    assert snapshot["sessions"] == [{**sshd.box.snapshot()["sessions"][0], "host": "devbox"}]
    assert snapshot["problems"] == []
    assert "shop@devbox: approve Bash: deploy staging 5m" in sandbox.line()

    shop.exit()
    remotes.sessions(sandbox, 0)
    assert sshd.log().count("Accepted publickey") == 1


def test_a_stopped_sshd_leaves_no_alert_and_is_found_again(sandbox):
    sshd = connect(sandbox)
    sshd.box.client("waiting")
    before = remotes.sessions(sandbox)

    sshd.stop()
    snapshot = remotes.with_problem(sandbox, "remote devbox: ssh: connect to host")
    assert (snapshot["counts"]["blocked"], snapshot["degraded"]) == (0, False)
    assert sandbox.line() == "1 out of reach on devbox"

    sshd.start()
    assert remotes.sessions(sandbox) == before


def test_a_hung_connection_is_replaced_and_the_wait_stands_meanwhile(sandbox):
    sshd = connect(sandbox)
    sshd.box.client("waiting")
    before = remotes.sessions(sandbox)
    for process in sshd.connections():
        if process.name().startswith("sshd"):
            process.suspend()
            sandbox.callback(process.kill)

    def has_reconnected():
        assert sandbox.snapshot()["sessions"] == before
        return sshd.log().count("Accepted publickey") == 2

    wait_for(has_reconnected, interval=0.5)


@pytest.mark.parametrize("login_shell", ["bash", "fish", "tcsh"])
def test_any_login_shell_and_its_greeting(sandbox, login_shell):
    sshd = connect(sandbox, login_shell=login_shell)
    (sshd.box.home / "greeting").write_bytes(b'Welcome {\\o/}\n{"motd": 1}\ncaf\xe9, no line break')
    sshd.box.client("busy")
    assert remotes.sessions(sandbox)[0]["state"] == "working"


def test_the_persons_own_ssh_settings_open_and_leave_nothing(sandbox):
    forward, backward = free_port(), free_port()
    sshd = connect(
        sandbox,
        ssh_config=f"""
            ControlMaster auto
            ControlPath {sandbox.tmp}/shared
            ControlPersist yes
            LocalForward 127.0.0.1:{forward} 127.0.0.1:{backward}
            RemoteForward 127.0.0.1:{backward} 127.0.0.1:{forward}
            RemoteCommand tmux attach
            RequestTTY force
            PermitLocalCommand yes
            LocalCommand touch {sandbox.tmp}/ran
        """,
    )
    sshd.box.client("busy")
    remotes.sessions(sandbox)
    assert (is_listening(forward), is_listening(backward), os.listdir(sandbox.tmp)) == (False, False, [])


@pytest.mark.parametrize("end", [psutil.Process.terminate, psutil.Process.kill])
def test_the_connection_ends_with_its_fetcher(sandbox, end):
    sshd = connect(sandbox)
    sshd.box.client("busy")
    remotes.sessions(sandbox)
    (fetcher,) = remotes.fetchers(sandbox)
    both_ends = [*fetcher.children(), *sshd.connections()]
    assert "ssh" in [process.name() for process in fetcher.children()]
    end(fetcher)
    wait_for(lambda: not any(map(remotes.runs, both_ends)))


def test_ccstatus_is_found_where_pip_puts_it_on_a_mac(sandbox):
    sshd = connect(sandbox)
    folder = sshd.box.home / "Library/Python/3.13/bin"
    folder.mkdir(parents=True)
    sshd.installed.rename(folder / "ccstatus")
    script(folder / "ccstatus", f'echo "$PATH" >"$HOME/path"; exec {CCSTATUS} "$@"')
    sshd.box.client("busy")
    remotes.sessions(sandbox)
    assert "/opt/homebrew/bin" in (sshd.box.home / "path").read_text().split(":")


def test_a_host_without_ccstatus_gets_the_marker(sandbox):
    connect(sandbox).installed.unlink()
    assert remotes.with_problem(sandbox, "remote devbox: install ccstatus there")["degraded"]


def test_a_refused_login_gets_the_marker(sandbox):
    connect(sandbox).authorized_keys.unlink()
    assert remotes.with_problem(sandbox, "Permission denied")["degraded"]


def test_ages_are_true_although_the_remote_clock_is_behind(sandbox):
    sshd = connect(sandbox)
    script(sshd.box.root / "bin/date", "echo $(($(/bin/date +%s) - 7200))")
    sshd.box.client().set_status("waiting", age=7200 + 300)
    (session,) = remotes.sessions(sandbox)
    assert 295 < time.time() - session["waits"][0]["since"] / 1000 < 400
