"""A question is owed until the person's own next prompt."""

import os

import pytest

import ccstatus
from ccstatus import cache
from ccstatus.model import limits
from ccstatus.reading import scan
from tests.support.fake_client import now_ms
from tests.support.in_process import only_session

QUESTION = "Shall I merge it?"


@pytest.fixture
def client(sandbox):
    asking = sandbox.client("idle")
    asking.transcript.age = 60
    asking.transcript.prompt()
    asking.transcript.reply(f"It works.\n\n{QUESTION}")
    asking.transcript.age = 0
    only_session()
    return asking


def owed():
    """The question, which a cold cache must find too."""
    warm = only_session()
    os.remove(cache.file_path())
    cold = only_session()
    assert (warm["question"], warm["asked_at"]) == (cold["question"], cold["asked_at"])
    return warm["question"]


def user(log, words, **fields):
    log.record("user", message={"role": "user", "content": words}, **fields)


@pytest.mark.parametrize(
    ("words", "fields"),
    [
        ("<task-notification>", {"origin": {"kind": "task-notification"}}),
        ("<task-notification>", {}),
        ('<teammate-message teammate_id="tester">', {}),
        ("Check the build", {"isMeta": True, "turnOrigin": "scheduled", "scheduledTaskId": "c1"}),
        ("Go on", {"isMeta": True, "origin": {"kind": "auto-continuation"}}),
        ("<command-name>/model</command-name>", {}),
    ],
)
def test_a_turn_that_the_person_did_not_start_leaves_it(client, log, words, fields):
    asked_at = only_session()["asked_at"]
    user(log, words, **fields)
    client.set_status("busy")
    log.tool("Bash", {"command": "make"})
    assert (owed(), only_session()["state"]) == (QUESTION, "working")
    log.reply("The build is green.")
    client.set_status("idle")
    assert (owed(), only_session()["asked_at"]) == (QUESTION, asked_at)


@pytest.mark.parametrize(
    "answer",
    [
        lambda client: client.transcript.prompt("Yes"),
        lambda client: client.transcript.prompt("<task-notification>, what is that?"),
        lambda client: client.transcript.prompt("tool_result"),
        lambda client: user(client.transcript, "Yes"),
        lambda client: client.update(promptedAt=now_ms()),
        lambda client: client.transcript.record(
            "attachment", attachment={"type": "queued_command", "prompt": "Yes", "commandMode": "prompt"}
        ),
        lambda client: client.clear(),
    ],
    ids=["typed", "quoting", "a key word", "older client", "not written yet", "queued", "cleared"],
)
def test_the_persons_prompt_ends_it(client, answer):
    client.set_status("busy")
    assert owed() == QUESTION
    answer(client)
    assert owed() is None


def test_a_later_question_takes_its_place(log):
    log.finish(log.shell())
    log.reply("The build failed. Shall I revert?")
    assert owed() == "Shall I revert?"


def test_a_stop_hook_takes_away_only_the_question_of_the_reply_that_it_rejects(log):
    def reject(reply):
        log.finish(log.shell())
        log.reply(reply)
        only_session()
        user(log, "Stop hook feedback: go on", isMeta=True, hookFeedback={"event": "Stop"})
        log.reply("All done.")

    reject("Done.")
    assert owed() == QUESTION
    reject("Shall I stop?")
    assert owed() is None


def test_once_read_it_outlasts_the_look_back(log):
    log.finish(log.shell())
    for _ in range(5):
        log.say("x" * (limits.LOOK_BACK_BYTES // 4))
    log.reply()
    assert only_session()["question"] == QUESTION


def test_one_from_before_the_process_began_is_not_asked_again(client):
    client.update(startedAt=now_ms())
    assert owed() is None


def test_one_that_was_half_written_during_a_backlog_is_found(client, log, monkeypatch):
    client.set_status("busy")
    for _ in range(8):
        log.say("x" * 200_000)
    log.reply("Shall I revert?")
    whole = log.path.read_bytes()
    cut = whole.index(b"revert")
    log.path.write_bytes(whole[:cut])
    monkeypatch.setattr(scan, "BUDGET", limits.MIB)
    assert ccstatus.snapshot()["catching_up"]
    log.raw(whole[cut:])
    assert only_session()["question"] == "Shall I revert?"


def test_it_goes_when_the_transcript_is_rewritten_without_it(log):
    log.path.write_text(log.path.read_text().replace(QUESTION, "It is merged, and the build is green."))
    assert owed() is None
