"""Finished turns that nobody has seen, and what is stored about them."""

import json
import os
import time

import pytest

from ccstatus import cache, probes
from ccstatus.store import marks
from tests.support.in_process import only_session, set_clock, snapshot

SERVER = {"TMUX": "/tmp/one,1,0"}


@pytest.fixture
def finished(sandbox):
    snapshot()
    client = sandbox.client("idle", env={**SERVER, "TMUX_PANE": "%3"})
    client.transcript.reply()
    assert only_session()["unseen"]
    return client


def test_a_turn_from_before_the_first_run_is_seen(sandbox):
    log = sandbox.client("idle").transcript
    log.age = 1
    log.reply()
    assert not only_session()["unseen"]


def test_an_interrupted_turn_and_a_new_session_are_not_news(sandbox):
    snapshot()
    sandbox.client("idle").transcript.interrupt()
    sandbox.client("idle")
    assert snapshot()["counts"]["unseen"] == 0


def test_after_half_an_hour_it_is_only_counted(sandbox, finished, monkeypatch):
    set_clock(monkeypatch, 29 * 60)
    assert (only_session()["need"], only_session()["aged"]) == ("done", False)
    set_clock(monkeypatch, 31 * 60)
    assert (only_session()["need"], only_session()["aged"]) == ("done", True)


def test_a_mark_of_a_later_release_is_left_alone(sandbox, finished):
    marks.see(only_session())
    (path,) = (sandbox.state_dir / "marks").iterdir()
    later = json.dumps(json.loads(path.read_text()) | {"version": 4, "until": 1})
    path.write_text(later)
    assert (only_session()["need"], path.read_text()) == ("done", later)


def test_a_question_that_version_2_had_seen_is_unanswered(sandbox, finished):
    finished.transcript.reply("Shall I?")
    session = only_session()
    stored = {
        "version": 1,
        "mark": "seen",
        "turn": session["since"],
        "tasks_until": 0,
        "at": session["since"],
    }
    stored |= {"until": session["since"] + 3600_000, "owner": None}
    path = sandbox.state_dir / f"marks/{session['key']}-seen.json"
    path.parent.mkdir()
    path.write_text(json.dumps(stored))
    assert only_session()["need"] == "unanswered"
    assert json.loads(path.read_text())["version"] == 3


def test_it_is_seen_when_the_person_prompts_again(finished):
    finished.set_status("busy")
    assert not only_session()["unseen"]


def test_it_is_seen_in_its_own_pane_on_its_own_server(sandbox, finished):
    assert sandbox.line("--viewing", "%4", env=SERVER).startswith("✓ shop")
    assert sandbox.line("--viewing", "%3", env={"TMUX": "/tmp/two,2,0"}).startswith("✓ shop")
    assert sandbox.line("--viewing", "%3", env=SERVER) == ""
    os.unlink(cache.file_path())
    assert sandbox.line() == ""
    finished.transcript.reply()
    assert sandbox.line().startswith("✓ shop")


def test_marks_go_with_their_process(sandbox, finished):
    marks.see(only_session())
    finished.kill()
    snapshot()
    assert list((sandbox.state_dir / "marks").iterdir()) == []


def test_a_snooze_as_version_1_stores_it(sandbox, monkeypatch):
    client, until = sandbox.client("waiting"), int(time.time() * 1000) + 60_000
    (sandbox.state_dir / "marks").mkdir(parents=True)
    stored = {"version": 1, "mark": "snooze", "host": None, "agent": "claude", "id": client.session_id}
    stored |= {"pid": client.pid, "machine": os.uname().nodename, "until": until}
    (sandbox.state_dir / "marks/any.json").write_text(json.dumps(stored))
    assert (only_session()["state"], only_session()["snoozed_until"]) == ("blocked", until)
    set_clock(monkeypatch, 61)
    assert only_session()["snoozed_until"] is None


def test_a_snooze_follows_its_process_across_clear(sandbox):
    client = sandbox.client("waiting")
    sandbox.run("snooze")
    client.clear()
    assert only_session()["snoozed_until"]


def test_a_snooze_spares_another_process_with_the_same_id(sandbox):
    first = sandbox.client("waiting")
    sandbox.client("waiting", sessionId=first.session_id)
    sandbox.run("snooze", str(first.pid))
    assert [session["pid"] for session in snapshot()["sessions"] if session["snoozed_until"]] == [first.pid]


def test_a_run_from_another_machine_or_sandbox_leaves_a_snooze(sandbox, monkeypatch):
    sandbox.client("waiting")
    sandbox.run("snooze")
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(probes, "machine", lambda: "linux:another:pid:[1]")
        elsewhere.setitem(probes.PROBES, "process", lambda pid: None)
        assert only_session()["state"] == "unknown"
    assert only_session()["snoozed_until"]


def test_a_snooze_outlasts_a_change_of_host_name(sandbox, monkeypatch):
    sandbox.client("waiting")
    sandbox.run("snooze")
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(("Linux", "cafe-wifi", "", "", "")))
    assert only_session()["snoozed_until"]
