"""When a finished turn, an error or a failed task is news, and when it has been seen."""

import json
import os

import pytest

from ccstatus import cache, probes
from ccstatus.model import attention, sessions
from ccstatus.store import marks
from tests.support.in_process import only_session, set_clock, snapshot
from tests.support.sandbox import wait_for
from tests.support.tmux import Tmux

SERVER = {"TMUX": f"/tmp/one,{os.getpid()},0"}
HOUR = 3600


@pytest.fixture(autouse=True)
def first_run(sandbox):
    snapshot()


@pytest.fixture
def client(sandbox):
    return sandbox.client("idle", env={**SERVER, "TMUX_PANE": "%3"})


def report(sandbox, **fields):
    given = {"id": "1", "agent": "deploy", "pid": os.getpid(), **fields}
    sandbox.output("ccstatus", "report", stdin=json.dumps(given))


def failures():
    return [task["id"] for task in sessions.failed_tasks(only_session())]


@pytest.mark.parametrize("viewing", ["%4", ""])
def test_done_stays_until_seen_where_a_bar_reports_visits(sandbox, client, monkeypatch, viewing):
    sandbox.line(f"--viewing={viewing}", env=SERVER)
    client.transcript.reply()
    set_clock(monkeypatch, 9 * HOUR)
    assert only_session()["unseen"]
    sandbox.line("--viewing", "%3", env=SERVER)
    set_clock(monkeypatch, 99 * HOUR)
    assert not only_session()["unseen"]


@pytest.mark.parametrize(("socket", "aged"), [("/tmp/one", False), ("/tmp/two", True)])
def test_news_ages_unless_its_own_server_reports_visits(sandbox, client, monkeypatch, socket, aged):
    sandbox.line("--viewing", "%4", env={"TMUX": f"{socket},{os.getpid()},0"})
    client.transcript.reply()
    set_clock(monkeypatch, HOUR)
    assert (only_session()["need"], only_session()["aged"]) == ("done", aged)


def test_a_question_stays_owed_after_a_visit_until_the_next_prompt(sandbox, client):
    client.transcript.reply("Shall I delete it?")
    assert sandbox.line("--viewing", "%4", env=SERVER) == "? shop: Shall I delete it?"
    assert sandbox.line("--viewing", "%3", env=SERVER) == "1 unanswered"
    assert "Shall I delete it?" in sandbox.output("ccstatus", "list")
    client.transcript.prompt("Yes")
    client.set_status("busy")
    assert sandbox.line() == "1 working"


def test_it_is_not_done_while_a_subagent_runs_but_a_shell_does_not_hold_it(client):
    client.set_status("busy")
    agent = client.transcript.subagent()
    client.transcript.shell()
    client.transcript.reply()
    assert (only_session()["state"], only_session()["unseen"]) == ("idle", False)
    client.transcript.finish(agent)
    client.transcript.reply()
    client.set_status("shell")
    assert only_session()["unseen"]


def test_it_is_not_done_while_a_wake_up_is_due(sandbox, monkeypatch):
    report(sandbox, state="idle", unseen=True, wakes_at=probes.now_ms() + 600_000)
    assert not only_session()["unseen"]
    set_clock(monkeypatch, 15 * 60)
    assert only_session()["unseen"]


def test_a_nightly_job_does_not_hide_a_finished_turn(sandbox):
    report(sandbox, state="idle", unseen=True, wakes_at=probes.now_ms() + 10 * HOUR * 1000)
    assert only_session()["unseen"]


def test_a_seen_error_stops_alerting_and_the_next_one_alerts(sandbox, client):
    client.transcript.age = 5
    client.transcript.api_error(500)
    assert attention.alerting(only_session())
    sandbox.line("--viewing", "%3", env=SERVER)
    assert (only_session()["state"], attention.alerting(only_session())) == ("error", False)
    client.transcript.age = 0
    client.transcript.api_error(500)
    assert attention.alerting(only_session())


def test_a_seen_limit_alerts_again_five_minutes_after_its_reset(sandbox, monkeypatch):
    report(sandbox, state="error", error="usage limit", resets_at=probes.now_ms() + HOUR * 1000)
    marks.see(only_session())
    for seconds, alerts in [(0, False), (HOUR + 200, False), (HOUR + 400, True)]:
        set_clock(monkeypatch, seconds)
        assert attention.alerting(only_session()) == alerts
    marks.see(only_session())
    assert not attention.alerting(only_session())


def test_a_failed_task_stays_until_seen_and_across_clear(sandbox, client):
    log = client.transcript
    log.finish(log.shell(task="good"))
    log.finish(log.shell(task="bad"), "failed")
    assert failures() == ["bad"]
    sandbox.line("--viewing", "%3", env=SERVER)
    client.clear()
    assert failures() == []
    client.transcript.finish(client.transcript.shell(task="worse"), "failed")
    assert failures() == ["worse"]


def test_a_failed_task_does_not_go_by_the_clock(client, monkeypatch):
    client.transcript.finish(client.transcript.shell(task="bad"), "failed")
    assert failures() == ["bad"]
    set_clock(monkeypatch, 99 * HOUR)
    assert failures() == ["bad"]


@pytest.mark.slow
@pytest.mark.parametrize("has_focus", [True, False])
def test_without_a_bar_in_tmux_a_turn_that_ends_in_view_is_seen(sandbox, tmux_binary, monkeypatch, has_focus):
    server = Tmux(sandbox, tmux_binary, config="set -g focus-events on")
    monkeypatch.setenv("PATH", server.env["PATH"])
    monkeypatch.setattr("ccstatus.collect.windows._TIMEOUT_SECONDS", 60)
    terminal = server.attach()
    terminal.type("\x1b[I" if has_focus else "\x1b[O")
    wait_for(lambda: ("focused" in server("list-clients", "-F", "#{client_flags}")) == has_focus)
    client = sandbox.client("idle", pid=server.pane.pid)
    client.transcript.reply()
    assert only_session()["unseen"] != has_focus
    server("detach-client", "-s", "main")
    client.transcript.title("Another event")
    client.rename("renamed")
    assert only_session()["unseen"] != has_focus


@pytest.mark.slow
@pytest.mark.parametrize("focus_events", ["off", "on"])
def test_a_client_that_is_locked_or_tells_no_focus_sees_nothing(
    sandbox, tmux_binary, monkeypatch, focus_events
):
    config = f"set -g focus-events {focus_events}; set -g lock-command 'sleep 600'"
    server = Tmux(sandbox, tmux_binary, config=config)
    monkeypatch.setenv("PATH", server.env["PATH"])
    monkeypatch.setattr("ccstatus.collect.windows._TIMEOUT_SECONDS", 60)
    server.attach()
    wait_for(lambda: "focused" in server("list-clients", "-F", "#{client_flags}"))
    if focus_events == "on":
        server("lock-session", "-t", "main")
    sandbox.client("idle", pid=server.pane.pid).transcript.reply()
    assert (only_session()["window"], only_session()["need"]) == ("main:0", "done")


@pytest.mark.slow
def test_a_turn_that_ends_in_view_leaves_no_scan_for_the_next_refresh(sandbox):
    server = Tmux(sandbox)
    server.attach()
    client = sandbox.client("idle", pid=server.pane.pid)
    sandbox.line("--viewing", server.pane.id, env=server.env)
    client.transcript.reply()
    assert sandbox.line("--viewing", server.pane.id, env=server.env) == ""
    assert all(probes.probe(*question) == answer for question, answer in cache.load()["inputs"].items())
