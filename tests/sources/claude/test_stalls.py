"""Sessions that have stopped moving: suspended, retrying, silent or killed."""

import os
import shutil
import signal
import time
from datetime import UTC, datetime

import psutil
import pytest

from ccstatus import cache
from tests.support.in_process import only_session, set_clock, snapshot
from tests.support.sandbox import wait_for

MINUTE = 60


@pytest.fixture
def client(sandbox):
    """Prompted half an hour ago, and at work ever since."""
    working = sandbox.client("busy", age=30 * MINUTE)
    working.transcript.age = 30 * MINUTE
    working.transcript.prompt("Larger than a stub, for which the search would go on. " * 30)
    working.transcript.age = 0
    for path in sandbox.claude_dir.rglob("*"):
        os.utime(path, (time.time() - 30 * MINUTE,) * 2)
    return working


def held_up():
    """Why, and for how many minutes."""
    session = only_session()
    since = session["held_up_since"]
    return session["held_up"] and (session["held_up"], int((time.time() - since / 1000) // MINUTE))


def send(pid, how):
    os.kill(pid, how)
    wait_for(lambda: (psutil.Process(pid).status() == psutil.STATUS_STOPPED) == (how == signal.SIGSTOP))


def request(log, age, *, is_new=False, source="repl_main_thread"):
    at = datetime.fromtimestamp(time.time() - age, UTC).isoformat()
    log.write({"type": "api-request", "timestamp": at, "querySource": source, "tail": ["a1"] * is_new})


def test_a_stop_and_a_continuation_show_though_no_file_changes(client, log):
    log.say("Looking")
    assert held_up() is None
    send(client.pid, signal.SIGSTOP)
    assert held_up() == ("suspended", 0)
    client.ask("Bash", {"command": "deploy"})
    assert (only_session()["need"], held_up()) == ("blocked", ("suspended", 0))
    send(client.pid, signal.SIGCONT)
    assert held_up() is None


def test_a_mac_tells_a_stop_too(sandbox, mac):
    client = sandbox.client("busy", pidDomain="darwin", procStart=None)
    send(client.pid, signal.SIGSTOP)
    assert sandbox.line() == "1 suspended"


class TestSilence:
    def test_it_ends_with_any_record_but_not_with_a_title(self, log):
        assert held_up() == ("silent", 30)
        log.title("Fix the cart")
        assert held_up() == ("silent", 30)
        log.say("Still here")
        assert held_up() is None

    def test_it_begins_by_the_clock_and_no_scan_comes_before(self, log, monkeypatch):
        log.say("Looking")
        assert held_up() is None
        set_clock(monkeypatch, 9.9 * MINUTE)
        assert cache.check(cache.load()) == "current"
        set_clock(monkeypatch, 10.1 * MINUTE)
        assert only_session()["held_up"] == "silent"

    def test_a_subagents_records_count(self, log):
        log.age = 25 * MINUTE
        subagent = log.agent(log.subagent())
        subagent.age = 12 * MINUTE
        subagent.say("Reading")
        assert held_up() == ("silent", 12)
        subagent.age = 0
        subagent.say("Read")
        assert held_up() is None

    def test_the_time_at_a_prompt_does_not_count(self, client):
        client.ask("Bash", {"command": "make"}, age=20 * MINUTE)
        assert held_up() is None
        client.set_status("busy")
        assert held_up() is None


class TestRetries:
    @pytest.mark.parametrize(
        ("ages", "expected"),
        [
            ((200, 190, 150, 100, 20), ("retrying", 3)),
            ((500, 350, 200), ("retrying", 8)),  # the server has asked for long pauses
            ((200,), None),  # one long reply
            ((200, 199, 195), None),  # a long reply after two refusals
            ((50, 30, 5), None),
            ((300, 270, 235, 200), None),  # the last attempt has got through
        ],
    )
    def test_attempts_must_span_a_minute_and_go_on(self, log, ages, expected):
        request(log, ages[0], is_new=True)
        for age in ages[1:]:
            request(log, age)
        assert held_up() == expected

    def test_only_a_repeated_request_is_an_event_and_a_reply_ends_it(self, log):
        log.age = 100
        log.say("Looking")
        assert held_up() is None
        request(log, 90, is_new=True)
        assert cache.check(cache.load()) == "grown"
        request(log, 10)
        assert held_up() == ("retrying", 1)
        log.say("Found it")
        assert held_up() is None

    @pytest.mark.parametrize("second", [{"is_new": True}, {"source": "compact"}])
    def test_another_request_is_no_retry(self, log, second):
        request(log, 90, is_new=True)
        request(log, 10, **second)
        assert held_up() is None

    def test_some_versions_write_each_refusal(self, log):
        for attempt, log.age in enumerate((130, 70, 5), 1):
            log.record("system", subtype="api_error", retryAttempt=attempt)
        assert held_up() == ("retrying", 2)


@pytest.mark.parametrize(
    ("status", "fields", "died"),
    [
        ("busy", {}, True),
        ("waiting", {}, True),
        ("waiting", {"waitingFor": "dialog open"}, False),
        ("shell", {}, False),
        ("idle", {}, False),
        ("busy", {"parkedJobId": "0c1ad0ad"}, False),
    ],
)
def test_a_kill_is_a_death_only_in_a_turn(client, status, fields, died):
    only_session()
    client.set_status(status, **fields)
    client.kill()
    assert [session["id"] for session in snapshot()["died"]] == [client.session_id] * died


def test_a_clean_exit_is_no_death_though_a_copy_of_the_profile_says_busy(sandbox, client):
    shutil.copytree(sandbox.claude_dir, f"{sandbox.claude_dir}-backup")
    client.set_status("idle")
    only_session()
    client.exit()
    assert snapshot()["died"] == []
