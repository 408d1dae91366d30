"""Notifications on real dunst, and the commands for desktops that cannot run here."""

import json
import sys
from unittest import mock

import pytest

from ccstatus.reading.scan import FOREVER
from ccstatus.system import notifications, programs
from tests.support.alerts import blocked
from tests.support.desktop import Xvfb
from tests.support.sandbox import require, wait_for
from tests.support.tmux import Tmux

pytestmark = pytest.mark.slow

AWKWARD = r"Vec<String> && <b>x</b> &amp; C:\new 100% é"
_BACKGROUND = "#123456"
_DUNSTRC = f"""
[global]
width = 700
markup = full
mouse_left_click = do_action, close_current
[urgency_normal]
background = "{_BACKGROUND}"
"""


class Dunst(Xvfb):
    def __init__(self, sandbox):
        super().__init__(sandbox, size=(800, 200))
        require("notify-send")
        config = sandbox.root / "dunstrc"
        config.write_text(_DUNSTRC)
        self.start("dunst", "-config", config)
        wait_for(
            lambda: sandbox.execute(require("dunstctl"), "count", env=self.env).returncode == 0, self.log
        )

    def wait_for_count(self, count):
        return wait_for(lambda: int(self.output("dunstctl", "count", "displayed")) == count, self.log)

    def history(self):
        """The summary and body of each notification that is over."""
        (past,) = json.loads(self.output("dunstctl", "history"))["data"]
        return [(entry["summary"]["data"], entry["body"]["data"]) for entry in past]


@pytest.fixture
def dunst(sandbox):
    return Dunst(sandbox)


def test_a_notification_keeps_its_text_and_is_withdrawn_when_answered(sandbox, alerts, dunst):
    shop = blocked(sandbox, AWKWARD, cwd="/home/dev/<i>café&")
    alerts.refresh(dunst.env | {"LC_ALL": "C"})
    dunst.wait_for_count(1)
    assert alerts.decide(later=3600, env=dunst.env) == (0, FOREVER)
    shop.set_status("busy")
    dunst.wait_for_count(0)
    alerts.wait_for_children()
    markup = r"approve Bash: Vec&lt;String&gt; &amp;&amp; &lt;b&gt;x&lt;/b&gt; &amp;amp; C:\new 100% é"
    assert dunst.history() == [("Claude blocked in <i>café&", markup)]
    assert alerts.failures() == {}


def test_a_click_jumps_to_the_pane(sandbox, alerts, dunst):
    server = Tmux(sandbox)
    server.attach()
    pane = server.new_pane()
    blocked(sandbox, pid=pane.pid)
    alerts.refresh(dunst.env)
    dunst.click(*dunst.wait_for_colour(_BACKGROUND).centre)
    wait_for(lambda: server("list-clients", "-F", "#{pane_id}") == pane.id)
    alerts.wait_for_children()


def test_a_dismissed_notification_neither_jumps_nor_comes_back(sandbox, alerts, dunst):
    pane = Tmux(sandbox).new_pane()
    blocked(sandbox, pid=pane.pid)
    alerts.refresh(dunst.env)
    dunst.wait_for_count(1)
    dunst.output("dunstctl", "close")
    alerts.wait_for_children()
    assert pane.format("#{window_active}") == "0"
    assert alerts.decide(env=dunst.env) == (0, FOREVER)


def test_bars_without_a_working_bus_leave_the_desktop_to_one_that_has_it(sandbox, alerts, dunst):
    shop = blocked(sandbox)
    alerts.settle()
    assert alerts.failures() == {}
    stale = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={sandbox.root}/bus-of-an-earlier-login"}
    alerts.settle(stale)
    assert list(alerts.failures()) == ["desktop"]
    assert alerts.decide(env=stale) == (0, FOREVER)
    alerts.refresh(dunst.env)
    dunst.wait_for_count(1)
    shop.exit()
    dunst.wait_for_count(0)
    alerts.wait_for_children()
    assert alerts.failures() == {}


@pytest.mark.parametrize(
    ("preamble", "options"),
    [
        ("", "--action=default=Jump --expire-time=0 "),
        ('case $2 in --action*) echo "Unknown option $2" >&2; exit 1; esac', ""),
    ],
    ids=["with actions", "before 0.8"],
)
def test_notify_send_is_given_one_notification(sandbox, alerts, preamble, options):
    log = sandbox.root / "notifications"
    blocked(sandbox, "a<b")
    env = alerts.program("notify-send", f'{preamble}\necho "$*" >> {log}')
    alerts.settle(env | {"DBUS_SESSION_BUS_ADDRESS": "unused"})
    assert log.read_text() == f"--app-name=ccstatus {options}-- Claude blocked in shop approve Bash: a&lt;b\n"
    assert alerts.failures() == {}


def test_osascript_gets_the_text_only_as_arguments():
    summary, body = "-e", '" & (do shell script "x") & \\'
    with mock.patch.object(sys, "platform", "darwin"), mock.patch.object(programs, "run") as run:
        notifications.show(summary, body)
    program, *script, separator, first, second = run.call_args.args[0]
    assert (program, separator, first, second) == ("osascript", "--", summary, body)
    assert "shell" not in "".join(script)
