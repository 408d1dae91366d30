"""`doctor --test-alert`."""

import json

import pytest

from tests.support.programs import fake_program
from tests.support.tmux import Tmux

MESSAGE = "Claude blocked in ccstatus: this is a test"


@pytest.mark.slow
def test_it_goes_through_every_channel(sandbox):
    log = sandbox.root / "log"
    sandbox.configure(f'[notify]\nbell = true\ncommand = ["sh", "-c", "cat > {log}"]')
    notifications = fake_program(sandbox, "notify-send")
    server = Tmux(sandbox)
    server.attach()
    done = sandbox.run("doctor", "--test-alert", env=server.env | {"DBUS_SESSION_BUS_ADDRESS": "unused"})
    assert done.returncode == 0, done.stdout
    for said in ("shown on 1 client", "sent through notify-send", "bell: rung", "command: ran and succeeded"):
        assert said in done.stdout
    assert MESSAGE in server("show-messages")
    assert [": ".join(call[-2:]) for call in notifications()] == [MESSAGE]
    event = json.loads(log.read_bytes())
    assert (event["event"], event["message"], event["test"]) == ("blocked", MESSAGE, True)
    assert not list(sandbox.state_dir.glob("sent/*"))


def test_it_names_what_is_off_out_of_reach_or_broken(sandbox):
    sandbox.configure('[notify]\ncommand = ["sh", "-c", "echo secret: Connection refused >&2; exit 1"]')
    done = sandbox.run("doctor", "--test-alert")
    assert done.returncode == 1
    for said in (
        "tmux: not sent",
        "no D-Bus session",
        "bell: off",
        "FAULT  command: failed: Connection refused",
    ):
        assert said in done.stdout
    assert "secret" not in done.stdout
