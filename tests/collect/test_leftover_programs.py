"""Real programs that agents start: those that are meant to stay are no leftovers."""

import os

import psutil
import pytest

from ccstatus.collect.leftovers import programs
from tests.support import in_process
from tests.support.leaving import leave, wait_for_process
from tests.support.programs import fake_program
from tests.support.sandbox import require, wait_for
from tests.support.sshd import Sshd, free_port

pytestmark = pytest.mark.slow


def leftovers_of(sandbox, script, program):
    """The commands that count, once a process of that name runs."""
    shop = sandbox.client("idle")
    leave(sandbox, shop, script)
    wait_for(lambda: any(p.info["name"].startswith(program) for p in psutil.process_iter(["name"])))
    return [each["command"] for each in in_process.snapshot()["leftovers"]]


@pytest.mark.parametrize(
    ("program", "script"),
    [
        ("tmux", "tmux -S ~/socket -f /dev/null new -d sleep 700"),
        ("tmux", "tmux -S ~/socket -f /dev/null new -d cat \\; run 'sleep 700 >/dev/null 2>&1 &'"),
        ("ssh-agent", "ssh-agent -a ~/socket"),
        ("ssh-agent", "sh -c 'ssh-agent -D -a ~/socket; :' & until [ -e socket ]; do sleep 0.05; done"),
        ("gpg-agent", "gpg-agent --homedir ~ --daemon"),
        ("git", "printf 'url=https://a:b@localhost\\n' | git credential-cache --socket $TMPDIR/socket store"),
        ("dbus-daemon", "dbus-daemon --session --fork --address=unix:path=$HOME/bus"),
    ],
)
def test_a_helper_is_none(sandbox, program, script):
    require(program)
    assert leftovers_of(sandbox, script, program) == []


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("-fNM -S ~/socket", 0),
        ("-o ControlMaster=auto -o ControlPersist=60 -S ~/socket", 0),
        ("-fN -L {0}", 1),
    ],
    ids=["master", "persisting", "tunnel"],
)
def test_a_control_master_is_none_but_a_tunnel_is_one(sandbox, options, count):
    sshd = Sshd(sandbox)
    options = options.format(f"{free_port()}:127.0.0.1:{sshd.port}")
    assert len(leftovers_of(sandbox, f"ssh {options} devbox true", "ssh")) == count
    assert any(p.info["name"] == "ssh" for p in psutil.process_iter(["name"]))


def test_our_own_processes_are_none(sandbox):
    fake_program(sandbox, "notify-send", 'case "$*" in *--action*) exec sleep 700 ;; esac')
    sandbox.env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={sandbox.root}/no-bus"
    sandbox.first_ran_yesterday()
    remote = '[[remote]]\nhost = "box"\ncommand = ["sleep", "701"]'
    sandbox.configure(f"[notify]\ndesktop = true\ndelay = 0\n{remote}")
    shop = sandbox.client("waiting")
    leave(sandbox, shop, "ccstatus --notify; nohup ccstatus --watch --notify &")
    for seconds in ("700", "701"):
        wait_for_process("sleep", seconds)
    shop.exit()
    assert sandbox.snapshot()["leftovers"] == []


@pytest.mark.parametrize(
    ("line", "is_helper"),
    [
        ("/usr/lib/git-core/git fsmonitor--daemon run --detach", True),
        ("java -cp gradle.jar org.gradle.launcher.daemon.bootstrap.GradleDaemon 8.5", True),
        ("/usr/share/code/code .", True),
        ("/usr/lib/firefox/firefox http://localhost:3000", True),
        ("/opt/chrome/chrome --headless=new", False),
        ("/usr/bin/python3.12 /home/dev/.local/bin/ccstatus --watch", True),
        ("python3 measure.py --command /usr/bin/ccstatus", False),
        ("python3 /home/dev/ccstatus/serve.py", False),
        ("git daemon --export-all", False),
        ("gunicorn --daemon app:app", False),
        ("node /home/dev/tmux/code", False),
        ("ssh -N -oServerAliveCountMax=3 -L 80:db:80 bastion", False),
    ],
)
def test_a_helper_is_known_by_its_command_line(monkeypatch, line, is_helper):
    monkeypatch.setattr(psutil.Process, "cmdline", lambda _: line.split())
    assert programs.is_helper(os.getpid()) is is_helper
