"""What a blocked session is said to ask."""

import json
import os
import time

import pytest

from ccstatus.model import limits
from tests.support.in_process import only_session, set_clock, snapshot, summary

GENERAL = [("permission", "needs permission")]
DEPLOY = {"command": "deploy staging"}


def waits():
    return [(wait["kind"], wait["label"]) for wait in only_session()["waits"]]


@pytest.fixture
def client(sandbox):
    client = sandbox.client("busy")
    client.set_status("busy", age=60)
    client.transcript.age = 60
    client.transcript.prompt()
    client.transcript.age = 0
    return client


def reply_with_calls(log, *calls):
    """One reply that makes several calls, each in a record of its own."""
    for number, (tool, arguments) in enumerate(calls):
        block = {"type": "tool_use", "id": f"call{number}", "name": tool, "input": arguments}
        log.record("assistant", message={"id": "reply", "content": [block], "stop_reason": "tool_use"})


def answer(log, number):
    log.record("user", message={"content": [{"type": "tool_result", "tool_use_id": f"call{number}"}]})


@pytest.mark.parametrize(
    ("tool", "arguments", "wait"),
    [
        ("Bash", {"description": "Ship", **DEPLOY}, ("permission", "approve Bash: deploy staging")),
        (
            "Edit",
            {"file_path": "/src/cart.py", "new_string": "x"},
            ("permission", "approve Edit: /src/cart.py"),
        ),
        ("WebFetch", {"url": "https://a.example"}, ("permission", "approve WebFetch: https://a.example")),
        ("mcp__tickets__close", {}, ("permission", "approve tickets/close")),
        ("Bash", {"command": ["odd"]}, ("permission", "approve Bash")),
        ("Bash", {"command": "a\nb\x1b\u202e\ud83d"}, ("permission", "approve Bash: a ↵ b")),
        ("AskUserQuestion", {"questions": [{"question": "Which one?"}]}, ("question", "Which one?")),
        ("AskUserQuestion", {"questions": "?"}, ("question", "needs an answer")),
        ("ExitPlanMode", {"plan": "# New cart\n\n1. Build"}, ("plan", "approve plan: New cart")),
    ],
)
def test_the_label_says_what_is_asked(client, tool, arguments, wait):
    client.ask(tool, arguments)
    assert waits() == [wait]


@pytest.mark.parametrize(
    ("reason", "wait"),
    [
        ("sandbox request", ("permission", "sandbox request")),
        ("approve Write", ("permission", "approve Write")),
        ("input needed", ("question", "needs an answer")),
        ("a new kind of dialog", ("other", "a new kind of dialog")),
    ],
)
def test_with_no_call_on_disk_the_registry_gives_the_label(client, reason, wait):
    client.set_status("waiting", reason)
    assert waits() == [wait]


def test_a_form_names_its_server(client):
    client.transcript.call("mcp__tickets__file", {}, started=True)
    client.set_status("waiting", "input needed")
    assert waits() == [("elicitation", "fill in a form for tickets")]


def test_a_wait_has_its_age_and_clears_while_the_command_runs(client):
    client.ask("Bash", DEPLOY, age=30)
    assert only_session()["waits"][0]["since"] == client.entry["statusUpdatedAt"]
    client.set_status("busy")
    assert summary() == ["working"]


def test_a_long_label_is_shortened_even_in_the_state_file(sandbox, client):
    client.ask("Bash", {"command": "x" * 5000 + "SECRET"})
    assert len(waits()[0][1]) == limits.LABEL_CHARACTERS
    assert not any(b"SECRET" in path.read_bytes() for path in sandbox.state_dir.iterdir())


def test_a_missing_call_never_borrows_an_earlier_label(client):
    log = client.transcript
    log.result(log.call("Bash", {"command": "earlier"}))
    client.set_status("waiting")
    assert waits() == GENERAL
    log.call("Bash", DEPLOY)
    assert waits() == [("permission", "approve Bash: deploy staging")]


def test_commands_ask_one_after_the_other(client):
    reply_with_calls(client.transcript, ("Bash", {"command": "eu"}), ("Bash", {"command": "us"}))
    client.set_status("waiting")
    assert waits() == [("permission", "approve Bash: eu")]
    answer(client.transcript, 0)
    assert waits() == [("permission", "approve Bash: us")]


def test_reads_ask_together(client):
    reply_with_calls(client.transcript, ("Read", {"file_path": "a"}), ("Read", {"file_path": "b"}))
    client.set_status("waiting")
    assert waits() == [("permission", "approve Read: a"), ("permission", "approve Read: b")]
    answer(client.transcript, 1)
    assert waits() == [("permission", "approve Read: a")]


def test_a_subagent_asks_while_the_main_command_runs(client):
    agent = client.transcript.agent(client.transcript.subagent())
    client.transcript.call("Bash", {"command": "approved"}, started=True)
    client.set_status("waiting")
    assert waits() == GENERAL
    agent.call("Bash", DEPLOY)
    assert waits() == [("permission", "approve Bash: deploy staging")]


def test_a_subagents_approved_command_is_not_the_next_prompt(client):
    agent = client.transcript.agent(client.transcript.subagent())
    agent.age = 2
    agent.call("Bash", {"command": "approved"})
    client.set_status("busy", age=1)
    snapshot()
    client.set_status("waiting")
    assert waits() == GENERAL


@pytest.fixture
def approve_first(client):
    """Two subagents ask, one after the other."""
    log = client.transcript
    log.age = 9
    east, west = log.agent(log.subagent(task="a1")), log.agent(log.subagent(task="a2"))
    os.utime(log.outputs, (0, 0))
    east.age, west.age = 5, 1
    east.call("Bash", {"command": "east"})
    west.call("Bash", {"command": "west"})
    client.set_status("waiting", age=4.9)
    return log.output("b-approved").touch


def test_of_two_subagents_the_first_is_named_only_until_a_command_begins(approve_first):
    assert waits() == [("permission", "approve Bash: east")]
    approve_first()
    assert waits() == GENERAL


def test_with_hooks_the_second_subagent_is_named_then(sandbox, client, approve_first):
    for agent, command in [("a1", "east"), ("a2", "west")]:
        hook(sandbox, client, agent_id=agent, tool_name="Bash", tool_input={"command": command})
    assert [label for _, label in waits()] == ["approve Bash: east", "approve Bash: west"]
    approve_first()
    assert [label for _, label in waits()] == ["approve Bash: west"]


def test_earlier_calls_of_the_same_millisecond_hide_no_label(client):
    now = time.time()
    client.transcript.clock = lambda: now
    client.transcript.shell()
    client.transcript.subagent()
    client.ask("Bash", DEPLOY)
    assert waits() == [("permission", "approve Bash: deploy staging")]


def test_a_foreground_subagent_asks(client):
    client.transcript.call("Agent", {"description": "Review"})
    client.transcript.agent("a1").call("Bash", DEPLOY)
    client.set_status("waiting")
    assert waits() == [("permission", "approve Bash: deploy staging")]


def hook(sandbox, client, event="PermissionRequest", **fields):
    payload = {"hook_event_name": event, "session_id": client.session_id, **fields}
    done = sandbox.run("hook", stdin=json.dumps(payload))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_hook_labels_its_own_wait_only(sandbox, client, monkeypatch):
    client.set_status("waiting", age=1)
    assert waits() == GENERAL
    hook(sandbox, client, tool_name="Bash", tool_input=DEPLOY)
    assert waits() == [("permission", "approve Bash: deploy staging")]
    client.set_status("waiting")
    assert waits() == GENERAL
    client.set_status("idle")
    set_clock(monkeypatch, 10)
    snapshot()
    assert list((sandbox.state_dir / "labels").iterdir()) == []


def test_a_hook_that_runs_first_adds_a_label_but_no_state(sandbox, client):
    hook(sandbox, client, "Elicitation", mcp_server_name="tickets", message="Which queue?")
    assert summary() == ["working"]
    (note,) = (sandbox.state_dir / "labels").iterdir()
    client.set_status("waiting", "input needed", statusUpdatedAt=json.loads(note.read_text())["at"] + 20)
    assert waits() == [("elicitation", "tickets asks: Which queue?")]


@pytest.mark.parametrize(
    "stdin", [b"", b"\xff{", b"[]", b'{"hook_event_name":"PermissionRequest","tool_name":3}']
)
@pytest.mark.parametrize("arguments", [(), ("--from-a-later-plugin",)])
def test_the_hook_is_silent_whatever_it_gets(sandbox, stdin, arguments):
    done = sandbox.run("hook", *arguments, stdin=stdin)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_an_approved_call_that_still_runs_is_not_the_next_prompt(client):
    client.ask("WebFetch", {"url": "https://a.example"}, age=5)
    snapshot()
    client.set_status("busy", age=2)
    snapshot()
    client.set_status("waiting")
    assert waits() == GENERAL


@pytest.fixture
def command_of_subagent(client):
    """A subagent's command began two seconds ago and runs on. Its transcript does not say so."""
    log = client.transcript
    log.age = 9
    agent = log.agent(log.subagent(task="a1"))
    agent.age = 2
    agent.call("Bash", {"command": "allowed long ago"})
    log.output("b-running").touch()
    os.utime(log.outputs, (0, 0))
    log.age = 0


def test_a_subagents_running_command_is_not_named_while_an_unwritten_call_asks(client, command_of_subagent):
    client.set_status("waiting")
    assert waits() == GENERAL
    client.transcript.call("Bash", DEPLOY)
    assert waits() == [("permission", "approve Bash: deploy staging")]


def test_nor_while_another_subagent_asks(client, command_of_subagent):
    log = client.transcript
    log.agent(log.subagent(task="a2")).call("Write", {"file_path": "cart.py"})
    log.reply()
    client.set_status("waiting")
    assert waits() == [("permission", "approve Write: cart.py")]
