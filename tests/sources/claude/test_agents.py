"""Agents and commands that their own files tell of, whatever the session's transcript says."""

import json
import os

import pytest

from ccstatus import cache
from tests.support.fake_client import now_ms
from tests.support.in_process import only_session, set_clock, summary

TEAMMATE = "alice@session-1a2b3c4d"


@pytest.fixture
def client(sandbox):
    """Busy for a minute. What a test writes is `log.age` seconds old, and it lowers that as time passes."""
    client = sandbox.client("busy")
    client.set_status("busy", age=60)
    client.transcript.age = 50
    client.transcript.prompt()
    return client


@pytest.fixture(params=["watched", "from cold"])
def meanwhile(request):
    """Checks a step on the way, but only for a bar that runs all along."""

    def check(*expected):
        if request.param == "watched":
            assert summary() == list(expected)

    return check


def write_meta(agent, **fields):
    """The client replaces the file as a whole."""
    meta = {"agentType": "general-purpose", "description": "Audit the shop", "requestShape": "background"}
    agent.path.parent.mkdir(parents=True, exist_ok=True)
    draft = agent.path.with_suffix(".tmp")
    draft.write_text(json.dumps(meta | fields))
    os.utime(draft, (agent.clock() - agent.age,) * 2)
    draft.replace(agent.path.with_suffix(".meta.json"))


def tell(log, text, **fields):
    log.record("user", message={"role": "user", "content": text}, **fields)


def begin_unannounced(log, id, **meta):
    agent = log.agent(id)
    write_meta(agent, **meta)
    tell(agent, "Audit the shop")
    return agent


def tasks():
    return [(task["kind"], task["description"], task["command"]) for task in only_session()["tasks"]]


def test_an_agent_that_no_record_starts_is_a_task_and_no_turn(log, meanwhile):
    """As with a forked skill, /subtask, and whatever a later client adds."""
    log.reply()
    agent = begin_unannounced(log, "a1", agentType="fork")
    meanwhile("idle a1")
    agent.call("Bash", {"command": "make audit"})
    assert summary() == ["idle a1"]
    assert (tasks(), only_session()["tasks"][0]["agent_type"]) == (
        [("subagent", "Audit the shop", None)],
        "fork",
    )
    agent.age = 0
    agent.reply()
    assert [(task["id"], task["status"]) for task in only_session()["ended_tasks"]] == [("a1", "completed")]


def test_an_agent_in_the_foreground_is_part_of_the_turn(log):
    log.call("Agent", {"description": "Audit the shop"})
    begin_unannounced(log, "a1", requestShape="foreground")
    assert summary() == ["working"]


def test_an_agent_of_an_earlier_process_is_over(client, log):
    agent = begin_unannounced(log, "a1")
    os.utime(agent.path, (0, 0))
    assert summary() == ["working"]


def test_a_subagent_wakes_when_its_own_shell_ends(client, log, meanwhile):
    agent = log.agent(log.subagent(task="a1"))
    log.reply()
    agent.age = log.age = 40
    agent.shell(task="b1")
    agent.reply()
    write_meta(agent, finished=True)
    log.finish("a1")
    log.reply()
    client.set_status("shell", age=39)
    meanwhile("idle b1")

    agent.age = log.age = 0
    log.finish("b1", delivery="queued")
    write_meta(agent)
    tell(agent, "Your shell has ended")
    client.set_status("busy")
    assert summary() == ["idle a1"]


def test_a_subagent_that_waits_for_its_own_subagent_still_runs(log, meanwhile):
    parent = log.agent(log.subagent(task="a1"))
    log.reply()
    parent.subagent(task="a2")
    meanwhile("idle a1 a2")
    parent.reply()
    assert summary() == ["idle a1 a2"]


def test_a_stopped_subagent_takes_its_monitor_along(log, meanwhile):
    log.agent(log.subagent(task="a1")).monitor(task="b1")
    meanwhile("working a1 b1")
    log.age = 0
    log.stop("a1")
    log.output("b1").write_text("\n[killed]\n")
    assert summary() == ["working"]


@pytest.mark.parametrize(("tool", "kind"), [("Bash", "shell"), ("Monitor", "monitor")])
def test_a_command_shows_before_its_result_is_written(log, meanwhile, tool, kind):
    meanwhile("working")
    log.age = 0
    arguments = {"command": "make site", "description": "Build", "run_in_background": tool == "Bash"}
    log.call_started("toolu_1", tool, arguments)
    log.outputs.mkdir(parents=True)
    log.output("b1").touch()
    assert tasks() == [(kind, "Build", "make site")]


def test_a_command_in_the_foreground_is_no_task(log):
    log.call("Bash", {"command": "make site"}, started=True)
    log.outputs.mkdir(parents=True)
    log.output("b1").touch()
    assert summary() == ["working"]


@pytest.mark.parametrize(
    "words",
    [
        "Command was manually backgrounded by user with ID: b1.",
        "Command did not complete in time and was moved to the background (ID: b1).",
    ],
)
def test_a_typed_command_goes_to_the_background(log, words):
    tell(log, "<bash-input>make site</bash-input>")
    where = f"Output is being written to: {log.output('b1')}."
    tell(log, f"<bash-stdout>cc -c cart.c\n{words} {where}</bash-stdout>")
    assert tasks() == [("shell", "make site", "make site")]


def test_failures_outlast_later_successes(log):
    for number in range(12):
        log.finish(log.shell(task=f"bf{number}"), "failed")
    for _ in range(12):
        log.finish(log.shell())
    assert sum(task["status"] == "failed" for task in only_session()["ended_tasks"]) == 12


def typed(sandbox, client, words):
    entry = {"display": words, "timestamp": now_ms(), "sessionId": client.session_id}
    with (sandbox.claude_dir / "history.jsonl").open("a") as history:
        print(json.dumps(entry), file=history)


def test_a_typed_command_beside_a_subagent_is_work_while_it_has_a_file(sandbox, client, log, meanwhile):
    log.subagent(task="a1")
    log.reply()
    meanwhile("idle a1")
    typed(sandbox, client, "!make SECRET")
    log.output("b1").touch()
    assert summary() == ["working a1"]
    assert not any(b"SECRET" in path.read_bytes() for path in sandbox.state_dir.glob("cache-*"))
    log.output("b1").unlink()
    assert summary() == ["idle a1"]


def test_compacting_beside_a_subagent_is_work_until_it_is_answered(sandbox, client, log):
    agent = log.agent(log.subagent(task="a1"))
    log.reply()
    typed(sandbox, client, "/compact")
    calls = agent.path.parent / "model-calls/calls.jsonl.record"
    calls.parent.mkdir()
    for step, expected in [("sent", "working a1"), ("received", "idle a1")]:
        with calls.open("a") as file:
            print(json.dumps({"attachment": {"type": "model_call", "source": "compact", step: 1}}), file=file)
        assert summary() == [expected]


def spawn(log, id):
    result = {"status": "teammate_spawned", "agentId": id, "name": "alice", "team_name": "session-1a2b3c4d"}
    log.tool("Agent", {"name": "alice", "description": "Audit the shop"}, result)


def comes_to_rest(log):
    tell(log, '<teammate-message teammate_id="alice">\n{"type":"idle_notification"}\n</teammate-message>')


def test_a_teammate_in_the_leads_process_is_a_task_only_while_it_works(client, log, meanwhile):
    spawn(log, "aalice-1")
    alice = begin_unannounced(log, "aalice-1", taskKind="in_process_teammate")
    log.reply()
    meanwhile("idle aalice-1")
    alice.age = log.age = 30
    alice.reply()
    comes_to_rest(log)
    log.reply()
    client.set_status("idle", age=29)
    meanwhile("idle")
    alice.age = 0
    tell(alice, "One more thing")
    client.set_status("busy")
    assert summary() == ["idle aalice-1"]


@pytest.fixture
def set_active(sandbox, log):
    """Gives the session a teammate in a pane. Returns what changes its entry in the team's file."""
    spawn(log, TEAMMATE)
    alice = type(log)(log.path.with_name("alice.jsonl"), "alice", log.cwd, log.outputs)
    alice.age = log.age
    tell(alice, "Audit the shop", teamName="session-1a2b3c4d", agentName="alice")
    team = sandbox.claude_dir / "teams/session-1a2b3c4d/config.json"
    team.parent.mkdir(parents=True)

    def write(is_active):
        team.write_text(json.dumps({"members": [{"agentId": TEAMMATE, "isActive": is_active}]}))

    write(True)
    return write


@pytest.mark.parametrize(("end_turn", "state"), [("reply", "idle"), ("api_error", "error")])
def test_a_teammate_in_a_pane_that_rests_keeps_nothing_busy(log, set_active, meanwhile, end_turn, state):
    getattr(log, end_turn)()
    meanwhile(f"{state} {TEAMMATE}")
    set_active(False)
    assert summary() == [state]


def test_a_finished_subagent_is_not_followed_for_long(log, monkeypatch):
    agent = log.agent(log.subagent(task="a1"))
    agent.reply()
    log.finish("a1")
    for seconds in (0, 5, 10):
        set_clock(monkeypatch, seconds)
        assert summary() == ["working"]
    agent.path.unlink()
    agent.path.symlink_to(agent.path)  # any look at it would now be a fault
    assert summary() == ["working"]


def test_a_subagents_end_needs_no_second_look(log, monkeypatch):
    log.age = 0
    log.say("padding " * 200)  # a smaller file may be a stub, and is sought again
    agent = log.subagent()
    set_clock(monkeypatch, 3)  # the folders have settled
    assert summary() == [f"working {agent}"]
    log.age = -3
    log.finish(agent)
    assert summary() == ["working"]
    set_clock(monkeypatch, 10)
    assert cache.check(cache.load()) == "current"
