"""Two processes that began with the same session: one left it with /clear, and the other resumed it."""

import json
import os
from functools import partial

import pytest

from tests.support.fake_client import now_ms
from tests.support.in_process import set_clock, snapshot


def ago(seconds):
    return now_ms() - seconds * 1000


def tasks_of(client):
    session = next(session for session in snapshot()["sessions"] if session["pid"] == client.pid)
    return sorted(task["id"] for task in session["tasks"])


@pytest.fixture(params=["watched", "from cold"])
def look(request):
    """A refresh on the way, but only for a bar that runs all along."""
    return snapshot if request.param == "watched" else lambda: None


def name_writer(transcript, first_id):
    """The client puts the id that its process began with into replies and results."""
    transcript.record = partial(transcript.record, session_id=first_id)


def begin(sandbox, status):
    """A client, its first id, and its transcript as of 100 seconds ago."""
    client = sandbox.client(status)
    name_writer(client.transcript, client.session_id)
    client.transcript.age = 100
    return client, client.session_id, client.transcript


def clear(client, first_id, age):
    client.clear()
    client.update(sessionSince=ago(age))
    name_writer(client.transcript, first_id)
    client.transcript.age = age
    client.transcript.say("Starting afresh")


@pytest.fixture
def pair(sandbox, look):
    """The first has had a shell since before it left. The second has just started a subagent and a shell."""
    first, first_id, shared = begin(sandbox, "busy")
    shared.shell(task="b1")
    clear(first, first_id, age=90)
    look()
    second = sandbox.client("busy", sessionId=first_id, startedAt=ago(80))
    second.transcript = shared
    shared.age = 70
    shared.subagent(task="a2")
    shared.shell(task="b2")
    look()
    return first, second


def test_each_has_its_own_tasks(pair):
    first, second = pair
    assert (tasks_of(first), tasks_of(second)) == (["b1"], ["a2", "b2"])


def test_the_others_subagent_does_not_explain_why_this_one_is_busy(pair):
    first, second = pair
    first.set_status("busy")  # as for a `!` command, which writes nothing until it ends
    snapshot()
    second.transcript.age = 0
    second.transcript.subagent(task="a3")
    assert {session["pid"]: session["state"] for session in snapshot()["sessions"]}[first.pid] == "working"


@pytest.mark.parametrize("status", ["busy", "shell"])
def test_the_tasks_of_the_one_that_is_killed_go_with_it(pair, status):
    first, second = pair
    second.kill()
    first.set_status(status)
    assert tasks_of(first) == ["b1"]


def test_they_stay_gone_after_another_clear(pair, look):
    first, second = pair
    second.kill()
    look()
    clear(first, second.session_id, age=0)
    assert tasks_of(first) == ["b1"]


def test_they_stay_gone_when_the_first_comes_back_and_starts_more(pair, look):
    first, second = pair
    second.kill()
    look()
    first.update(sessionId=second.session_id, sessionSince=ago(30))
    second.transcript.age = 20
    second.transcript.shell(task="b3")
    assert tasks_of(first) == ["b1", "b3"]


def test_the_second_does_not_take_what_the_first_starts_elsewhere(pair, look):
    first, second = pair
    first_id = second.session_id
    first.transcript.age = 60
    first.transcript.shell(task="b3")
    look()
    clear(second, first_id, age=10)
    assert (tasks_of(first), tasks_of(second)) == (["b1", "b3"], ["a2", "b2"])


def test_an_entry_that_a_killed_process_left_long_ago_takes_nothing(sandbox, look):
    killed = sandbox.client("idle", startedAt=ago(9000))
    killed.set_status("idle", age=8000)
    killed.kill()
    client = sandbox.client("busy", sessionId=killed.session_id)
    client.transcript.age = 100
    client.transcript.shell(task="b1")
    look()
    clear(client, killed.session_id, age=50)
    assert tasks_of(client) == ["b1"]


def test_the_commands_of_a_subagent_that_outlived_clear_stay_with_its_process(sandbox, look):
    """Both processes write to one `tasks` folder, and resuming declares the subagent stopped."""
    first, first_id, shared = begin(sandbox, "busy")
    shared.subagent(task="a1")
    look()
    clear(first, first_id, age=90)
    second = sandbox.client("idle", sessionId=first_id, startedAt=ago(80))
    shared.age = 79
    shared.finish("a1", "stopped")
    look()
    first.transcript.agent("a1").call("Bash", {"command": "make audit"})
    shared.output("b1").touch()  # in the foreground, so no record names it
    shared.age = 20
    shared.shell(task="b2")
    shared.reply()
    second.set_status("shell", age=10)
    assert (tasks_of(first), tasks_of(second)) == (["a1"], ["b2"])


def test_a_command_that_was_guessed_from_the_others_file_gives_way_to_the_result(pair):
    first, second = pair
    log = second.transcript
    log.age = 0
    call = log.call("Bash", {"command": "make site", "run_in_background": True}, started=True)
    log.output("bforeground").touch()
    snapshot()
    log.output("b3").touch()
    log.result(call, {"backgroundTaskId": "b3"})
    assert (tasks_of(first), tasks_of(second)) == (["b1"], ["a2", "b2", "b3"])


def move(sandbox, client, command, age, began_age):
    """Leaves the session as the client does: with a line in the history and a record without a time."""
    typed = {"display": command, "timestamp": ago(age) - 100, "sessionId": client.session_id}
    with (sandbox.claude_dir / "history.jsonl").open("a") as history:
        print(json.dumps(typed), file=history)
    left = client.transcript
    left.write({"type": "cost-state", "sessionId": client.session_id, "startTime": ago(began_age)})
    client.clear()
    client.update(sessionSince=ago(age))
    client.transcript.age = age - 1
    if command == "/branch":
        client.transcript.raw(left.path.read_bytes())


def test_shells_are_traced_past_branch_and_clear_though_another_resumed_the_original(
    sandbox, look, monkeypatch
):
    first, first_id, original = begin(sandbox, "shell")
    original.shell(task="b1")
    set_clock(monkeypatch, -95)
    look()
    set_clock(monkeypatch, 0)
    move(sandbox, first, "/branch", age=90, began_age=3601)
    second = sandbox.client("shell", sessionId=first_id, startedAt=ago(80))
    second.transcript = original
    original.age = 70
    original.shell(task="b2")
    name_writer(first.transcript, first_id)
    first.transcript.age = 60
    first.transcript.shell(task="b3")
    move(sandbox, second, "/branch", age=50, began_age=3601)
    move(sandbox, first, "/clear", age=40, began_age=90)
    assert (tasks_of(first), tasks_of(second)) == (["b1", "b3"], ["b2"])


def test_a_command_shows_before_its_result_in_the_folder_of_a_resumed_session(sandbox):
    """The first session's folder is an earlier process's, since this one needed none before it moved."""
    client = sandbox.client("busy")
    client.transcript.outputs.mkdir(parents=True)
    os.utime(client.transcript.outputs, (ago(9000) / 1000,) * 2)
    snapshot()
    client.clear()
    log = client.transcript
    log.outputs = log.outputs.parents[1] / client.session_id / "tasks"
    log.call("Bash", {"command": "make site", "run_in_background": True}, started=True)
    log.outputs.mkdir(parents=True)
    log.output("b1").touch()
    assert tasks_of(client) == ["b1"]
