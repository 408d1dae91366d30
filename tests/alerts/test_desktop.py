"""Notifications on real dunst, and the commands for desktops that cannot run here."""

import json
import shlex

import pytest

from ccstatus import collect, probes
from ccstatus.alerts import channels
from ccstatus.reading.scan import FOREVER
from tests.support.alerts import blocked
from tests.support.desktop import Xvfb
from tests.support.programs import fake_program
from tests.support.sandbox import CCSTATUS, require, wait_for
from tests.support.tmux import Tmux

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

    def count(self):
        return int(self.output("dunstctl", "count", "displayed"))

    def wait_for_count(self, count):
        return wait_for(lambda: self.count() == count, self.log)

    def history(self):
        """The summary and body of each notification that is over."""
        (past,) = json.loads(self.output("dunstctl", "history"))["data"]
        return [(entry["summary"]["data"], entry["body"]["data"]) for entry in past]


@pytest.fixture
def dunst(sandbox):
    return Dunst(sandbox)


@pytest.mark.slow
def test_a_notification_keeps_its_text_and_is_withdrawn_when_answered(sandbox, alerts, dunst):
    shop = blocked(sandbox, AWKWARD, cwd="/home/dev/<i>café&")
    alerts.refresh(dunst.env | {"LC_ALL": "C"})
    dunst.wait_for_count(1)
    alerts.wait_for_workers()
    assert alerts.decide(later=3600, env=dunst.env) == (0, FOREVER)
    shop.set_status("busy")
    alerts.settle_until(lambda: dunst.count() == 0, dunst.env)
    markup = r"approve Bash: Vec&lt;String&gt; &amp;&amp; &lt;b&gt;x&lt;/b&gt; &amp;amp; C:\new 100% é"
    assert dunst.history() == [("Claude blocked in <i>café&", markup)]
    assert alerts.failures() == {}


@pytest.mark.slow
def test_a_click_jumps_to_the_pane(sandbox, alerts, dunst):
    server = Tmux(sandbox)
    server.attach()
    pane = server.new_pane()
    blocked(sandbox, pid=pane.pid)
    alerts.refresh(dunst.env)
    dunst.click(*dunst.wait_for_colour(_BACKGROUND).centre)
    wait_for(lambda: server("list-clients", "-F", "#{pane_id}") == pane.id)
    alerts.wait_for_workers()


@pytest.mark.slow
def test_a_dismissed_notification_neither_jumps_nor_comes_back(sandbox, alerts, dunst):
    pane = Tmux(sandbox).new_pane()
    blocked(sandbox, pid=pane.pid)
    alerts.refresh(dunst.env)
    dunst.wait_for_count(1)
    dunst.output("dunstctl", "close")
    alerts.wait_for_workers()
    assert pane.format("#{window_active}") == "0"
    assert alerts.decide(later=3600, env=dunst.env) == (0, FOREVER)


@pytest.mark.slow
def test_bars_without_a_working_bus_leave_the_desktop_to_one_that_has_it(sandbox, alerts, dunst):
    shop = blocked(sandbox)
    alerts.settle()
    assert alerts.failures() == {}
    stale = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={sandbox.root}/bus-of-an-earlier-login"}
    alerts.settle(stale)
    alerts.settle_until(lambda: list(alerts.failures()) == ["desktop"], stale)
    alerts.settle_until(lambda: dunst.count() == 1, dunst.env)
    shop.exit()
    alerts.settle_until(lambda: dunst.count() == 0, dunst.env)
    assert alerts.failures() == {}


@pytest.mark.slow
def test_a_pile_becomes_one_summary_that_goes_with_its_last_wait(sandbox, alerts, dunst):
    clients = [blocked(sandbox, cwd=f"/home/dev/shop{number}") for number in range(2)]
    alerts.settle_until(lambda: dunst.count() == 2, dunst.env)
    clients += [blocked(sandbox, cwd=f"/home/dev/shop{number}") for number in range(2, 10)]
    alerts.settle_until(lambda: dunst.count() == 1, dunst.env)
    for client in clients[1:]:
        client.set_status("busy")
    assert alerts.decide(later=3600, env=dunst.env) == (0, FOREVER)
    clients[0].set_status("busy")
    alerts.settle_until(lambda: dunst.count() == 0, dunst.env)
    (title, body), *singles = dunst.history()
    assert (title, len(singles)) == ("10 sessions need you", 2)
    assert body.split("\n")[7:] == ["shop9: deploy staging", "and 2 more"]


BUS = {"DBUS_SESSION_BUS_ADDRESS": "unused"}
NO_ACTIONS = "Actions are not supported by this notifications server. Displaying non-interactively."


@pytest.mark.parametrize(
    ("script", "options"),
    [
        ("", ["--action=default=Jump", "--expire-time=0"]),
        ('case $2 in --action*) echo "Unknown option $2" >&2; exit 1; esac', []),
        (f"echo {NO_ACTIONS} >&2; exit 1", ["--action=default=Jump", "--expire-time=0"]),
    ],
    ids=["with actions", "before 0.8", "a server without actions"],
)
def test_notify_send_is_given_one_notification(sandbox, alerts, script, options):
    calls = fake_program(sandbox, "notify-send", script)
    blocked(sandbox, "a<b")
    alerts.settle(BUS)
    expected = ["--app-name=ccstatus", *options, "--", "Claude blocked in shop", "approve Bash: a&lt;b"]
    wait_for(lambda: expected in calls())
    assert calls().count(expected) == 1
    assert alerts.decide(later=3600, env=BUS) == (0, FOREVER)
    assert alerts.failures() == {}


@pytest.mark.parametrize(("count", "at_once"), [(3, 1), (4, 4)])
def test_a_burst_is_not_split_by_the_delay(sandbox, alerts, monkeypatch, count, at_once):
    alerts.configure(delay=600, command=[])
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "unused")
    first = probes.now_ms()
    for number in range(count):
        sandbox.client("waiting").update(statusUpdatedAt=first + 200 * number)
    (job,), _ = channels.pending(collect.result(), first + 600_000)
    assert len(job.events) == at_once


@pytest.mark.parametrize("seconds_to_fail", [0, 1])
def test_a_notification_that_failed_is_sent_again(sandbox, alerts, seconds_to_fail):
    tried, shown = sandbox.root / "tried", sandbox.root / "shown"
    fail = f"touch {tried}; sleep {seconds_to_fail}; echo {NO_ACTIONS} >&2; echo No server >&2; exit 1"
    fake_program(sandbox, "notify-send", f"[ -e {tried} ] || {{ {fail}; }}; echo >> {shown}")
    blocked(sandbox)
    alerts.settle_until(shown.exists, BUS)
    assert alerts.decide(later=3600, env=BUS) == (0, FOREVER)
    assert (shown.read_text(), len(alerts.messages()), alerts.failures()) == ("\n", 1, {})


def test_osascript_gets_the_text_only_as_arguments(sandbox, mac, alerts):
    label = '" & (do shell script "x") & \\'
    blocked(sandbox, label)
    alerts.settle()
    ((*script, separator, title, body),) = mac.calls("osascript")
    assert (separator, title, body) == ("--", "Claude blocked in shop", f"approve Bash: {label}")
    assert "shell" not in "".join(script)
    assert "once in Script Editor" in sandbox.run("doctor").stdout


def test_terminal_notifier_jumps_replaces_and_withdraws(sandbox, mac, alerts):
    bodies = mac.install_terminal_notifier()
    shop = blocked(sandbox, "[a]")
    alerts.settle()
    key = sandbox.snapshot()["sessions"][0]["key"]
    group = f"ccstatus-{key}-blocked"
    click = shlex.join(["/usr/bin/env", f"HOME={sandbox.home}", str(CCSTATUS), "jump", key])
    shown = ["-title", "Claude blocked in shop", "-group", group, "-execute", click]
    assert (mac.calls("terminal-notifier"), bodies.read_text()) == ([shown], "approve Bash: [a]")
    shop.set_status("waiting")
    alerts.settle_until(lambda: len(list(sandbox.state_dir.glob("notifications/*"))) == 1)
    assert mac.calls("terminal-notifier")[-1] == shown
    assert mac.calls("terminal-notifier").count(shown) == 2
    shop.set_status("busy")
    alerts.settle_until(lambda: mac.calls("terminal-notifier")[-1] == ["-remove", group])
    assert mac.calls("osascript") == []
    assert "Allow terminal-notifier" in sandbox.run("doctor").stdout


def test_a_click_on_a_mac_reads_the_places_that_the_bar_does(sandbox, mac, alerts):
    mac.install_terminal_notifier()
    places = {"CLAUDE_CONFIG_DIR": sandbox.root / "my work", "XDG_STATE_HOME": sandbox.root / "state"}
    alerts.refresh(places)
    blocked(sandbox, root=places["CLAUDE_CONFIG_DIR"])
    (shown,) = alerts.settle_until(lambda: mac.calls("terminal-notifier"), places)
    listing = shown[-1].rpartition(" jump ")[0] + " --format json"
    (session,) = json.loads(sandbox.output("sh", "-c", listing))["sessions"]
    assert shown[-1].endswith(f" jump {session['key']}")
    assert f"XDG_STATE_HOME={places['XDG_STATE_HOME']}" in shlex.split(shown[-1])


@pytest.mark.slow
def test_a_death_stays_on_the_desktop_until_it_is_marked(sandbox, alerts, dunst):
    shop = sandbox.client("busy")
    shop.transcript.prompt()
    alerts.settle(dunst.env)
    shop.kill()
    alerts.settle_until(lambda: dunst.count() == 1, dunst.env)
    assert alerts.decide(later=3600, env=dunst.env) == (0, FOREVER)
    sandbox.output(CCSTATUS, "mark", "shop")
    alerts.settle_until(lambda: dunst.count() == 0, dunst.env)
    assert dunst.history() == [("Claude died mid-turn in shop", "")]
