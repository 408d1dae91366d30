"""Every way for a background task to start, end, or seem to."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

from ccstatus.model import limits
from ccstatus.reading import scan
from tests.support.in_process import only_session, set_clock, snapshot, summary
from tests.support.transcript import Transcript


@pytest.fixture
def client(sandbox):
    client = sandbox.client("busy")
    client.transcript.prompt()
    return client


def running():
    return sorted(task["id"] for session in snapshot()["sessions"] for task in session["tasks"])


def notice(*ids, status="completed", rest=""):
    tags = "".join(f"<task-id>{id}</task-id>\n" for id in ids)
    tags += f"<status>{status}</status>\n<summary>Over</summary>\n"
    return f"<task-notification>\n{tags}{rest}</task-notification>"


def enqueue(log, text):
    log.record("queue-operation", operation="enqueue", content=text)


def resume(log, agent):
    log.tool("SendMessage", {"to": agent}, {"success": True, "message": "Resuming", "resumedAgentId": agent})


def test_each_kind_starts_with_its_details(log):
    log.shell("Build the site", "make site", task="b1")
    log.monitor("Watch the log", "tail -f log", task="b2")
    log.subagent("Review the cart", task="a1")
    log.workflow("Audit the shop", task="w1")
    log.mcp_task("tickets", "export", task="k1")
    fields = ("kind", "description", "command", "agent_type", "output")
    assert {task["id"]: tuple(task[field] for field in fields) for task in only_session()["tasks"]} == {
        "b1": ("shell", "Build the site", "make site", None, str(log.output("b1"))),
        "b2": ("monitor", "Watch the log", "tail -f log", None, str(log.output("b2"))),
        "a1": ("subagent", "Review the cart", None, "general-purpose", str(log.output("a1"))),
        "w1": ("workflow", "Audit the shop", None, None, str(log.output("w1"))),
        "k1": ("task", "tickets/export", None, None, None),
    }


def test_a_lone_monitor_has_its_output_where_the_client_puts_it(log):
    task = log.monitor()
    assert only_session()["tasks"][0]["output"] == str(log.output(task))


@pytest.mark.parametrize(
    "result",
    [
        {"success": True, "taskId": "3"},
        {"status": "forked", "agentId": "a1", "background": False},
        {"status": "completed", "agentId": "a1"},
        {"scheduledFor": 1790000000000},
        {"stdout": '{"backgroundTaskId":"b1"} moved to the background as task k1 '},
        [{"type": "text", "text": "The log says: moved to the background as task k1 "}],
        {"backgroundTaskId": 7, "timeoutMs": [], "resumedAgentId": None},
    ],
)
def test_what_is_no_task(log, result):
    log.tool("Tool", {}, result)
    assert summary() == ["working"]


ENDS = {
    "queued": lambda log: log.finish("b1", "failed", delivery="queued"),
    "a message alone": lambda log: log.record("user", message={"content": notice("b1")}),
    "text blocks": lambda log: log.record(
        "user", message={"content": [{"type": "text", "text": notice("b1")}]}
    ),
    "an attachment alone": lambda log: log.record(
        "attachment", attachment={"type": "queued_command", "prompt": notice("b1")}
    ),
    "one of many": lambda log: enqueue(
        log, notice("b0", "b1", "b2", "__orphan_summary_live__:b2", status="stopped")
    ),
    "TaskStop": lambda log: log.stop("b1"),
    "KillShell": lambda log: log.tool("KillShell", {}, {"success": True, "message": "ok", "shell_id": "b1"}),
    "TaskOutput": lambda log: log.tool("TaskOutput", {}, {"task": {"task_id": "b1", "status": "completed"}}),
    "BashOutput": lambda log: log.tool("BashOutput", {}, {"shellId": "b1", "status": "killed"}),
    "unknown id": lambda log: log.tool("TaskStop", {}, "Error: No task found with ID: b1", error=True),
    "already over": lambda log: log.tool("KillShell", {}, "Error: Shell b1 is not running (status: failed)"),
}


@pytest.mark.parametrize("end", ENDS)
def test_ways_to_end(log, end):
    log.shell(task="b1")
    log.shell(task="b2")
    assert running() == ["b1", "b2"]
    ENDS[end](log)
    assert running() == ["b2"]


NOT_ENDS = {
    "an event": lambda log: log.event("b1", "<status>completed</status> [Monitor expired soon]"),
    "tool output": lambda log: log.tool("Bash", {}, {"stdout": notice("b1")}, text=notice("b1")),
    "a failing command": lambda log: log.tool("Bash", {}, "Error: Exit code 1\nNo task found with ID: b1"),
    "the assistant": lambda log: log.say(notice("b1")),
    "the person": lambda log: log.prompt(notice("b1")),
    "a bare quote in the queue": lambda log: enqueue(
        log, "<task-notification><task-id>b1</task-id><status>completed</status></task-notification>"
    ),
    "a whole quote in the queue": lambda log: (
        enqueue(log, notice("b1")),
        snapshot(),
        log.prompt(notice("b1")),
    ),
    "another task's result": lambda log: enqueue(log, notice("a9", rest=f"<result>{notice('b1')}</result>")),
    "a poll": lambda log: log.tool("TaskOutput", {}, {"task": {"task_id": "b1", "status": "running"}}),
}


@pytest.mark.parametrize("quote", NOT_ENDS)
def test_what_ends_nothing(log, quote):
    log.monitor(task="b1")
    NOT_ENDS[quote](log)
    assert running() == ["b1"]


def test_quoting_a_real_end_does_not_undo_it(log):
    log.shell(task="b1")
    enqueue(log, notice("b1"))
    log.record("user", message={"content": notice("b1")}, origin={"kind": "task-notification"})
    enqueue(log, notice("b1"))
    log.prompt(notice("b1"))
    assert running() == []


@pytest.mark.parametrize(
    "words", ["[Monitor expired after 30m with 1 event delivered.]", "[Monitor timed out]"]
)
def test_a_monitor_expires_in_words(log, words):
    log.event(log.monitor(), words)
    assert [task["status"] for task in only_session()["ended_tasks"]] == ["expired"]
    assert running() == []


def test_a_monitor_expires_though_no_file_changed(log, monkeypatch):
    log.monitor(timeout_ms=60_000, task="b1")
    log.monitor(timeout_ms=0, task="b2")
    set_clock(monkeypatch, 30)
    assert running() == ["b1", "b2"]
    set_clock(monkeypatch, 61)
    assert running() == ["b2"]
    assert [(task["id"], task["status"]) for task in only_session()["ended_tasks"]] == [("b1", "expired")]


def test_an_end_may_come_before_its_start(log):
    enqueue(log, notice("a1"))
    assert running() == []
    log.age = 1
    log.subagent(task="a1")
    assert running() == []
    assert [task["status"] for task in only_session()["ended_tasks"]] == ["completed"]


def test_a_resumed_agent_outlives_the_late_copy_of_its_first_end(log):
    log.subagent("Review the cart", task="a1")
    log.finish("a1", delivery="queued")
    resume(log, "a1")
    log.record("user", message={"content": notice("a1")})
    assert [(task["id"], task["description"]) for task in only_session()["tasks"]] == [
        ("a1", "Review the cart")
    ]
    log.finish("a1")
    assert running() == []


def test_tasks_of_an_earlier_process_and_their_ends_are_over(log):
    log.age = 7200
    log.shell(task="b1")
    enqueue(log, notice("bash_1"))
    log.age = 0
    log.shell(task="bash_1")
    assert running() == ["bash_1"]


def test_a_status_says_nothing_of_a_later_task(client, log):
    client.set_status("idle", age=1)
    log.shell(task="b1")
    assert running() == ["b1"]


def test_the_status_gives_away_an_end_that_was_never_written(client, log):
    log.age = 1
    log.shell(task="b1")
    log.subagent(task="a1")
    log.mcp_task(task="k1")
    for status, left in [("shell", ["b1", "k1"]), ("idle", ["k1"]), ("busy", ["k1"])]:
        client.set_status(status)
        assert running() == left
    log.finish("b1", "failed")
    assert {task["id"]: task["status"] for task in only_session()["ended_tasks"]} == {
        "a1": "ended",
        "b1": "failed",
    }


def test_a_shell_whose_output_says_that_it_exited_never_shows(log):
    log.output(log.shell()).write_text("made\n\n[exited with code 2]\n")
    session = only_session()
    assert (session["tasks"], session["ended_tasks"][0]["status"]) == ([], "failed")


def test_colour_codes_leave_a_description(log):
    log.shell("\x1b[32mBuild\x1b[0m")
    assert only_session()["tasks"][0]["description"] == "Build"


def test_an_old_clients_status_says_nothing_of_tasks(client, log):
    log.age = 1
    log.shell(task="b1")
    client.set_status("idle", version="2.1.150")
    assert running() == ["b1"]


def test_tasks_that_subagents_start(log):
    outer = log.agent(log.subagent(task="a1"))
    assert running() == ["a1"]
    outer.agent(outer.subagent(task="a2")).shell(task="b1")
    outer.shell(task="b2")
    assert running() == ["a1", "a2", "b1", "b2"]
    for task in ("a1", "a2", "b1"):
        log.finish(task)
    assert running() == ["b2"]
    log.output("b2").write_text("served\n\n[exited with code 0]\n")
    assert running() == []


def test_the_shell_of_a_finished_subagent_is_found_from_cold(log, monkeypatch):
    log.agent(log.subagent(task="a1")).shell(task="b1")
    log.finish("a1")
    set_clock(monkeypatch, 60)
    assert running() == ["b1"]


def test_a_workflow_agents_shell_dies_when_it_answers(log):
    log.workflow(task="w1")
    folder = Path(only_session()["tasks"][0]["transcript"])
    for agent, shell in [("a1", "b1"), ("a2", "b2")]:
        words = (
            f"Command running in background with ID: {shell}. Output is being written to: /no/{shell}.output."
        )
        writer = Transcript(folder / f"agent-{agent}.jsonl", log.session_id, log.cwd, log.outputs, agent)
        writer.record("user", message={"content": [{"type": "tool_result", "content": words}]})
    assert running() == ["b1", "b2", "w1"]
    (folder / "journal.jsonl").write_text(
        '{"type":"started","agentId":"a2"}\n{"type":"result","agentId":"a1"}\n'
    )
    assert running() == ["b2", "w1"]
    log.finish("w1")
    assert running() == []


def test_tasks_survive_clear_even_if_the_start_was_not_read_yet(client):
    client.transcript.shell(task="b1")
    assert running() == ["b1"]
    client.transcript.shell(task="b2")
    client.clear()
    assert running() == ["b1", "b2"]
    client.transcript.finish("b1")
    assert running() == ["b2"]


def test_from_cold_the_first_reply_leads_back_past_clear(client):
    first_id = client.session_id
    client.transcript.shell(task="b1")
    os.utime(client.transcript.path, (0, 0))  # so that its time does not give it away
    client.clear()
    client.transcript.prompt()
    assert running() == []
    client.transcript.record("assistant", message={"stop_reason": "end_turn"}, session_id=first_id)
    client.transcript.prompt()
    assert running() == ["b1"]


def test_what_began_and_ended_between_two_clears_while_no_bar_ran(client, log):
    first_id = client.session_id
    log.shell(task="b1")
    log.shell(task="b2")
    assert running() == ["b1", "b2"]
    client.clear()
    between = client.transcript
    between.shell("Serve the site", task="b3")
    between.finish("b1", "failed")
    between.record("assistant", message={"stop_reason": "end_turn"}, session_id=first_id)
    client.clear()
    assert running() == ["b2", "b3"]
    assert only_session()["tasks"][1]["description"] == "Serve the site"
    assert [(task["id"], task["status"]) for task in only_session()["ended_tasks"]] == [("b1", "failed")]


def test_from_cold_a_shell_is_found_before_the_first_reply_after_clear(client, log):
    log.shell("Serve the site", task="b1")
    client.clear()
    client.set_status("shell")
    assert [task["description"] for task in only_session()["tasks"]] == ["Serve the site"]


def test_coming_back_to_a_session_does_not_rewrite_how_its_subagent_ended(client, log):
    first_id = client.session_id
    log.age = 10
    log.subagent(task="a1")
    assert running() == ["a1"]
    client.clear()
    client.transcript.finish("a1", "failed")
    assert running() == []
    client.update(sessionId=first_id, sessionSince=int(time.time() * 1000))
    log.age = 0
    log.finish("a1", "stopped")  # the client declares it so, as this transcript has no end
    assert [task["status"] for task in only_session()["ended_tasks"]] == ["failed"]


def test_the_title_does_not_survive_clear(client):
    client.update(name="Fix the cart", nameSource="auto", nameSince=int(time.time() * 1000) - 1000)
    assert only_session()["title"] == "Fix the cart"
    client.clear()
    assert only_session()["title"] is None


def test_a_branch_copies_history_and_revives_nothing(client, log):
    log.shell(task="b1")
    log.shell(task="b2")
    history = log.path.read_bytes()
    log.finish("b1", delivery="queued")
    assert running() == ["b2"]
    client.clear()
    client.transcript.raw(history)
    assert running() == ["b2"]


def test_resuming_another_session_does_not_take_its_dead_tasks(sandbox, client, log):
    other = sandbox.client("busy")
    other.transcript.age = 60
    other.transcript.shell(task="dead")
    other.exit()
    log.shell(task="b1")
    assert running() == ["b1"]
    client.update(sessionId=other.session_id, sessionSince=int(time.time() * 1000))
    assert running() == ["b1"]


@pytest.mark.parametrize("watched", [True, False], ids=["warm", "cold"])
def test_a_shell_follows_its_session_into_the_background(sandbox, client, log, watched):
    log.age = 60
    log.shell(task="b1")
    log.mcp_task(task="k1")
    if watched:
        assert running() == ["b1", "k1"]
    client.exit()
    if watched:
        assert running() == []
    job = sandbox.client("idle", kind="bg", startedAt=int(time.time() * 1000))
    log.write({"type": "continued-in", "continuedInSessionId": job.session_id})
    snapshot()
    job.set_status("shell")
    assert running() == ["b1"]
    job.transcript.finish("b1")
    assert running() == []


def test_a_moved_transcript_is_followed(client, log):
    log.shell(task="b1")
    log.shell(task="b2")
    assert running() == ["b1", "b2"]
    client.move("/home/dev/shop/.claude/worktrees/fix")
    log.finish("b1")
    assert running() == ["b2"]


def test_a_transcript_is_found_in_any_folder_and_past_a_stub(sandbox, client, log):
    assert running() == []
    stub, log.path = log.path, sandbox.claude_dir / "projects/unguessable" / log.path.name
    log.path.parent.mkdir()
    shutil.copy(stub, log.path)
    log.shell(task="b1")
    assert (running(), only_session()["transcript"]) == (["b1"], str(log.path))


def test_two_processes_on_one_transcript_count_a_task_once(sandbox, client, log):
    sandbox.client("busy", sessionId=client.session_id)
    sandbox.client("busy").transcript.shell(task="bash_1")
    log.age = 5
    log.shell(task="bash_1")
    assert running() == ["bash_1", "bash_1"]


def test_a_replaced_transcript_is_read_again(log):
    log.shell(task="b1")
    assert running() == ["b1"]
    log.path.write_bytes(log.path.read_bytes().replace(b"b1", b"b2"))
    assert running() == ["b2"]


def test_spaces_key_order_and_line_ends_do_not_matter(log):
    log.shell("Größe", task="b1")
    log.finish(log.subagent())
    log.mcp_task(task="k1")
    log.monitor(task="b2")
    lines = [json.dumps(json.loads(line), sort_keys=True) for line in log.path.read_bytes().splitlines()]
    log.path.write_bytes("\r\n".join([*lines, ""]).encode("utf-8-sig"))
    assert running() == ["b1", "b2", "k1"]
    assert only_session()["tasks"][0]["description"] == "Größe"


def test_past_the_task_limit_tasks_are_skipped_and_named(log, monkeypatch):
    monkeypatch.setattr(limits, "TASKS_PER_SESSION", 2)
    for task in ("b1", "b2", "b3"):
        log.shell(task=task)
    assert running() == ["b1", "b2"]
    assert "limit of 2" in snapshot()["problems"][0]


def test_a_line_past_the_limit_costs_that_line_and_no_marker(log):
    log.tool("Bash", {}, {"stdout": "x" * limits.LINE_BYTES, "backgroundTaskId": "lost"})
    log.tool("Bash", {}, {"stdout": "x" * (limits.LINE_BYTES - 2000), "backgroundTaskId": "b1"})
    assert summary() == ["working b1"]
    assert snapshot()["problems"] == [f"{log.path}: skipped a line of more than 16 MiB"]


def test_another_ending_is_not_taken_for_the_late_copy(log):
    log.finish(log.subagent(task="a1"), delivery="queued")
    resume(log, "a1")
    log.record("user", message={"content": notice("a1", status="killed")})
    assert running() == []


def test_a_shell_is_not_given_to_an_idle_process_on_the_same_transcript(sandbox, client, log):
    sandbox.client("idle", sessionId=client.session_id).set_status("idle", age=60)
    log.shell()
    assert [session["pid"] for session in snapshot()["sessions"] if session["tasks"]] == [client.pid]


def test_a_start_without_a_time_is_counted_once(sandbox, client, log, monkeypatch):
    log.write({"type": "user", "toolUseResult": {"status": "async_launched", "agentId": "a1"}})
    assert summary() == ["working a1"]
    sandbox.client("busy", sessionId=client.session_id)
    set_clock(monkeypatch, 1)
    assert running() == ["a1"]


def test_a_task_from_before_a_clear_follows_into_the_background_and_can_end_unrecorded(sandbox, client, log):
    log.age = 120
    log.shell(task="b1")
    assert running() == ["b1"]
    client.clear()
    assert running() == ["b1"]
    job = sandbox.client("shell", kind="bg", startedAt=int((time.time() - 30) * 1000))
    client.transcript.write({"type": "continued-in", "continuedInSessionId": job.session_id})
    client.exit()
    assert running() == ["b1"]
    for status in ("idle", "busy"):
        job.set_status(status)
        assert running() == []


def test_a_copy_that_looks_like_a_transcript_does_not_hide_the_larger_one(sandbox, log):
    log.say("x" * 5000)
    copy, log.path = log.path, sandbox.claude_dir / "projects/unguessable" / log.path.name
    log.path.parent.mkdir()
    shutil.copy(copy, log.path)
    log.shell(task="b1")
    assert running() == ["b1"]


def test_a_short_transcript_moves_unannounced_into_an_old_folder(sandbox, log):
    (folder := sandbox.claude_dir / "projects/old").mkdir()
    os.utime(folder.parent, (0, 0))
    assert running() == []
    log.path = log.path.rename(folder / log.path.name)
    log.shell(task="b1")
    assert running() == ["b1"]


def test_a_record_after_a_cut_one_is_saved_though_its_text_ends_in_a_brace(log):
    log.raw(b'{"parentUuid":"cut')
    log.record("user", toolUseResult={"stdout": "if (ready) {", "backgroundTaskId": "b1"})
    assert running() == ["b1"]


@pytest.mark.parametrize(("budget", "description"), [(scan.BUDGET, "Far back"), (0, "shell")])
def test_a_distant_call_is_looked_for_only_while_there_is_budget(log, monkeypatch, budget, description):
    call = log.call("Bash", {"description": "Far back"})
    log.record("progress", data="x" * limits.MIB)
    log.result(call, {"backgroundTaskId": "b1"})
    monkeypatch.setattr(scan, "BUDGET", budget)
    assert only_session()["tasks"][0]["description"] == description
