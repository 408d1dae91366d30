"""`ccstatus snooze`."""

import argparse
import time
from unittest import mock

import pytest

from ccstatus import probes
from ccstatus.commands import snooze
from tests.support.sandbox import CCSTATUS


def test_quiets_the_alert_on_the_line_and_then_the_next(sandbox):
    sandbox.client("waiting", "/home/dev/blog")
    sandbox.client("busy").ask("Bash", {"command": "deploy"}, age=30)
    assert sandbox.output(CCSTATUS, "snooze") == "shop is snoozed for 15m\n"
    assert sandbox.line().startswith("⚠ blog")
    assert sandbox.output(CCSTATUS, "snooze", "--for", "2h") == "blog is snoozed for 2h\n"
    assert sandbox.line() == "2 snoozed"
    done = sandbox.run("snooze")
    assert (done.returncode, done.stderr) == (1, "ccstatus snooze: no alert is on the line; name a session\n")
    assert sandbox.output(CCSTATUS, "snooze", "--for", "0") == "shop is not snoozed\nblog is not snoozed\n"
    assert sandbox.line().startswith("⚠ shop")


@pytest.mark.parametrize(
    ("flags", "line"), [((), "⚠ shop: approve Bash: publish"), (("--for", "15m"), "1 snoozed")]
)
def test_a_plain_snooze_ends_with_the_answer(sandbox, flags, line):
    client = sandbox.client("busy")
    call = client.ask("Bash", {"command": "deploy"}, age=30)
    sandbox.output(CCSTATUS, "snooze", *flags)
    assert sandbox.line() == "1 snoozed"
    client.transcript.result(call)
    client.ask("Bash", {"command": "publish"})
    assert sandbox.line() == line


def test_quiets_all_that_share_a_limits_alert(sandbox):
    shop, blog = (sandbox.client(cwd=f"/home/dev/{name}").transcript for name in ("shop", "blog"))
    with mock.patch.object(time, "time", return_value=time.time()):  # one reset for both
        shop.usage_limit(3600)
        blog.usage_limit(3600)
    sandbox.output(CCSTATUS, "snooze")
    assert sandbox.line() == "2 snoozed"


def test_a_named_session_is_snoozed_for_the_given_time(sandbox):
    sandbox.client("busy")
    before = probes.now_ms()
    sandbox.output(CCSTATUS, "snooze", "shop", "--for", "1h")
    assert before <= sandbox.snapshot()["sessions"][0]["snoozed_until"] - 3_600_000 <= probes.now_ms()
    sandbox.output(CCSTATUS, "snooze", "shop", "--for", "0")
    assert sandbox.snapshot()["sessions"][0]["snoozed_until"] is None


@pytest.mark.parametrize(
    ("seconds", "spellings"),
    [
        (0, ["0", "0m"]),
        (90, ["90s", "1m30", "1.5", " 90 Seconds "]),
        (1200, ["20", "20m", "20 min", "20M"]),
        (5400, ["1h30m", "1h 30m", "1h30", "1.5h", "1 hour 30 minutes"]),
        (86_400, ["1d", "1 day"]),
    ],
)
def test_durations_as_people_type_them(seconds, spellings):
    assert {snooze.milliseconds(typed) for typed in spellings} == {seconds * 1000}


@pytest.mark.parametrize(
    "typed", ["", "soon", "-5m", "5 months", "1:30", "1 30", "5s 3", "nan", "31d", "9" * 400]
)
def test_other_durations_are_refused(typed):
    with pytest.raises(argparse.ArgumentTypeError):
        snooze.milliseconds(typed)


def test_a_wrong_duration_exits_2_with_examples(sandbox):
    done = sandbox.run("snooze", "--for", "soon")
    assert done.returncode == 2
    assert "such as 90s, 20m or 1h30m, not 'soon'" in done.stderr


def test_jump_does_not_deny_a_snoozed_alert(sandbox):
    sandbox.client("waiting")
    sandbox.output(CCSTATUS, "snooze")
    assert "`ccstatus snooze --for 0`" in sandbox.run("jump").stderr


@pytest.mark.parametrize(("typed", "said"), [("90s", "1m30s"), ("36h", "1d12h"), ("45s", "45s")])
def test_it_says_the_whole_duration(sandbox, typed, said):
    sandbox.client("waiting")
    assert sandbox.line("snooze", "--for", typed) == f"shop is snoozed for {said}"
