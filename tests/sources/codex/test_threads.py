"""The Codex source, on made-up threads: locks and rollouts."""

import fcntl
import json
import os
import re
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest

from ccstatus import collect
from ccstatus.model import sessions
from ccstatus.reading import scan
from ccstatus.sources.codex import locks
from tests.support.codex_threads import Codex
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Codex is read on Linux only")


@pytest.fixture
def codex(sandbox):
    return Codex(sandbox)


@pytest.fixture
def thread(codex):
    working = codex.thread("Fix the cart")
    working.start_turn()
    return working


def found():
    snapshot = collect.result()["snapshot"]
    assert snapshot["problems"] == []
    return snapshot["sessions"]


def only():
    (session,) = found()
    return session


def settle(*paths):
    """Makes files old enough not to be looked at a second time."""
    for path in paths:
        os.utime(path, (time.time() - 60,) * 2)


def test_a_turn_works_and_then_is_done(sandbox, codex, thread):
    session = only()
    assert (session["agent"], session["id"], session["pid"]) == ("codex", thread.id, codex.process.pid)
    assert (session["name"], session["title"], session["version"]) == ("shop", "Fix the cart", "0.177.3")
    assert sandbox.line() == "1 working"
    thread.finish_turn()
    assert sandbox.line().startswith("✓ shop")


def test_a_thread_appears_with_its_first_prompt(codex):
    thread = codex.thread()
    settle(thread.lock)
    assert found() == []
    thread.start_turn()
    assert only()["state"] == "working"


def test_a_question_blocks_until_it_is_answered(sandbox, thread):
    call = thread.ask("Which colour?")
    assert sandbox.line() == "⚠ shop: Which colour?"
    assert only()["waits"][0]["kind"] == "question"
    thread.answer(call)
    assert only()["state"] == "working"


def test_an_interrupt_ends_the_question_and_is_not_news(thread):
    thread.ask("Which colour?")
    assert only()["state"] == "blocked"
    thread.interrupt()
    assert (only()["state"], only()["unseen"]) == ("idle", False)


def test_a_call_alone_is_no_prompt(thread):
    thread.call("exec_command", cmd="deploy", sandbox_permissions="require_escalated")
    assert only()["state"] == "working"


@pytest.mark.parametrize("message", ["Out of credit", json.dumps({"error": {"message": "Out of credit"}})])
def test_a_failed_turn_is_an_error_until_the_next(thread, message):
    thread.finish_turn(message=message)
    assert (only()["state"], only()["error"]) == ("error", "Out of credit")
    thread.start_turn()
    assert (only()["state"], only()["error"]) == ("working", None)


@pytest.mark.parametrize(("exit_code", "status"), [(0, "completed"), (3, "failed"), (143, "killed")])
def test_a_background_command_outlasts_its_turn(thread, exit_code, status):
    thread.start_shell("make site", "4711")
    thread.finish_turn()
    session = only()
    assert session["state"] == "idle"
    assert [(t["id"], t["kind"], t["command"]) for t in session["tasks"]] == [("4711", "shell", "make site")]
    thread.end_shell("4711", exit_code)
    assert only()["tasks"] == []
    assert [task["status"] for task in only()["ended_tasks"]] == [status]


def test_only_the_heading_of_a_fresh_command_starts_a_task(thread):
    running = "Process running with session ID 1\n"
    thread.answer(
        thread.call("exec_command", cmd="cat log"), f"Process exited with code 0\nOutput:\n{running}"
    )
    thread.answer(thread.call("write_stdin", session_id=1), running)
    thread.end_shell("2")
    thread.start_shell("true", "2")
    assert only()["tasks"] == []


RUNS = {"wall_time_seconds": 0.3, "session_id": 7, "output": ""}
EXITED = {"wall_time_seconds": 0.1, "exit_code": 0, "output": json.dumps(RUNS)}
MAKE = 'tools.exec_command({cmd: "make"})'
LS = 'tools.exec_command({cmd: "ls"})'
POLL = "tools.write_stdin({session_id: 7})"


@pytest.mark.parametrize(
    ("script", "printed", "tasks"),
    [
        pytest.param(MAKE, [RUNS], [("7", "make")], id="one"),
        pytest.param(MAKE, ["It began.", json.dumps(RUNS, indent=2)], [("7", "make")], id="indented"),
        pytest.param(f"{LS}; {MAKE}", [EXITED, RUNS], [("7", "make")], id="the second"),
        pytest.param(
            f"[{MAKE}, {LS}]", [[{"value": RUNS}, {"value": EXITED}]], [("7", "make")], id="settled"
        ),
        pytest.param(f"{LS}; {MAKE}", [RUNS], [("7", None)], id="which one is unknown"),
        pytest.param(
            f"for (;;) {MAKE}", [RUNS, RUNS | {"session_id": 8}], [("7", "make"), ("8", "make")], id="loop"
        ),
        pytest.param(MAKE, [EXITED], [], id="exited"),
        pytest.param(MAKE, ['{"session_id": 7}'], [], id="the command's own output"),
        pytest.param(POLL, [RUNS], [], id="only polled"),
        pytest.param(f"{POLL}; {LS}", [RUNS, EXITED], [], id="polled beside another"),
    ],
)
def test_a_script_leaves_running_what_it_prints_as_running(thread, script, printed, tasks):
    thread.print(thread.script(script), *printed)
    assert [(task["id"], task["command"]) for task in only()["tasks"]] == tasks


def test_a_script_that_outlasts_its_call_can_still_start_a_command(sandbox, thread):
    thread.print(thread.script(MAKE), heading="Script running with cell ID 3")
    call = thread.call("wait", cell_id="3")
    assert re.search(r"working +\w+  make", sandbox.run("list").stdout)
    thread.print(call, RUNS)
    assert [task["command"] for task in only()["tasks"]] == ["make"]


def soon(seconds):
    return datetime.now(UTC) + timedelta(seconds=seconds)


def failures():
    return [task["command"] for task in sessions.failed_tasks(only())]


def test_failures_stay_however_many_succeed_until_the_next_prompt(sandbox, thread):
    sandbox.first_ran_yesterday()
    for number in range(30):
        thread.start_shell(f"job {number}", str(number))
    thread.finish_turn()
    for number in range(30):
        thread.end_shell(str(number), exit_code=int(number < 12))
    assert failures() == [f"job {number}" for number in range(12)]
    assert len(only()["ended_tasks"]) == 22
    thread.start_turn(soon(1))
    assert failures() == []


def test_a_failure_is_no_news_if_the_model_waits_for_it(sandbox, thread):
    sandbox.first_ran_yesterday()
    thread.start_shell("pytest", "7")
    thread.script(POLL)
    thread.end_shell("7", 1)
    assert (failures(), len(only()["ended_tasks"])) == ([], 1)


@pytest.mark.parametrize(("script", "command"), [(MAKE, "make"), (f"{LS}; {MAKE}", None)])
def test_codex_lists_the_commands_that_a_script_does_not_print(thread, script, command):
    thread.print(thread.script(script))
    thread.list_shells({"7": {"status": "Running"}, "8": {"status": "Exited"}, "9": {"status": "Running"}})
    thread.list_shells({"9": None})
    assert [(task["id"], task["command"]) for task in only()["tasks"]] == [("7", command)]
    thread.end_shell("7", command="make")
    assert [task["description"] for task in only()["ended_tasks"]] == ["make"]


def test_a_subagent_has_its_tasks_name_and_nothing_of_the_history_that_it_inherits(thread):
    child = thread.subagent("Euclid", agent_path="/root/find_uses", subagent_history_start_ordinal=3)
    child.start_shell("the parent's", "7")
    child.start_turn()
    assert [task["description"] for task in only()["tasks"]] == ["find_uses"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [("Built.\n\nShip it?", ("Ship it?", True)), ("Built.", ("Built.", False)), (None, (None, None))],
)
def test_a_finished_turn_has_the_end_of_its_reply(thread, reply, expected):
    thread.finish_turn(reply)
    assert (only()["reply"], only()["asks"]) == expected


@pytest.mark.parametrize(
    ("is_answered", "expected"), [(False, ("Keep it?", True)), (True, ("Built.", False))]
)
def test_a_question_that_held_nothing_up_is_asked_at_the_end(thread, is_answered, expected):
    call = thread.ask_aside("Keep it?")
    assert only()["state"] == "working"
    if is_answered:
        thread.answer_aside(call)
    thread.finish_turn("Built.")
    assert (only()["reply"], only()["asks"]) == expected


def local(*moment):
    return int(datetime(*moment).timestamp()) * 1000


@pytest.mark.parametrize(
    ("kind", "message", "error", "resets_at"),
    [
        (
            "usage_limit_exceeded",
            "or try again at Aug 1st, 2031 1:53 AM.",
            "usage limit",
            local(2031, 8, 1, 1, 53),
        ),
        ("usage_limit_exceeded", "Try again at 12:05 PM.", "usage limit", local(2030, 5, 4, 12, 5)),
        ("usage_limit_exceeded", "Try again later.", "usage limit", None),
        ("usage_limit_exceeded", "Quota exceeded. Check your plan.", "no credit", None),
        ({"response_too_many_failed_attempts": {"http_status_code": 429}}, "", "throttled", None),
        (
            {"http_connection_failed": {"http_status_code": 401}},
            "Refresh token expired",
            "login expired",
            None,
        ),
        ("usage_limit_exceeded", "You hit your spend cap.", "You hit your spend cap.", None),
        (
            {"http_connection_failed": {"http_status_code": 401}},
            "unexpected status 401 Unauthorized: Incorrect API key, url: https://a.example, request id: 1",
            "Incorrect API key",
            None,
        ),
        ("server_overloaded", "", "overloaded", None),
        ("context_window_exceeded", "", "prompt too long", None),
        ({"http_connection_failed": {"http_status_code": None}}, "No route", "No route", None),
    ],
)
def test_an_error_says_its_kind(thread, kind, message, error, resets_at):
    thread.finish_turn(at=datetime(2030, 5, 4, 9).astimezone(UTC), message=message, codex_error_info=kind)
    assert (only()["state"], only()["error"], only()["resets_at"]) == ("error", error, resets_at)


def test_subagents_and_their_commands_and_questions_go_under_the_root(thread):
    child = thread.subagent("Euclid", agent_role="explorer")
    child.start_turn()
    child.write("session_meta", **thread.meta)  # as in a fork of the parent's history
    grandchild = child.subagent("Noether")
    grandchild.start_turn()
    grandchild.start_shell("make", "7")
    thread.finish_turn()
    assert only()["state"] == "idle"
    tasks = {(task["description"], task["kind"], task["agent_type"]) for task in only()["tasks"]}
    assert tasks == {
        ("Euclid", "subagent", "explorer"),
        ("Noether", "subagent", None),
        ("make", "shell", None),
    }
    grandchild.ask("Which one?")
    assert (only()["id"], only()["waits"][0]["label"]) == (thread.id, "Which one?")
    grandchild.interrupt()
    child.finish_turn()
    assert [task["description"] for task in only()["tasks"]] == ["make"]


def test_a_subagent_without_its_root_shows_only_while_it_works(thread):
    child = thread.subagent("Euclid")
    child.start_turn()
    thread.release()
    assert only()["id"] == child.id
    child.finish_turn()
    assert found() == []


@pytest.mark.parametrize("end", [lambda thread: thread.release(), lambda thread: thread.codex.kill()])
def test_a_thread_goes_with_its_lock_though_no_file_changes(sandbox, thread, end):
    thread.ask("Which colour?")
    settle(thread.lock)
    assert sandbox.line() == "⚠ shop: Which colour?"
    end(thread)
    assert sandbox.line() == "✗ shop: died mid-turn"


def test_other_locks_cost_no_rebuild_and_leftovers_no_search(sandbox, codex, thread, monkeypatch):
    leftover = codex.thread()
    leftover.start_turn()
    leftover.release()
    settle(thread.lock, leftover.lock)
    before = found()
    monkeypatch.setattr(locks, "find", None)
    with (sandbox.tmp / "other").open("w") as other, monkeypatch.context() as quiet:
        fcntl.flock(other, fcntl.LOCK_EX)
        quiet.setattr(collect, "rebuild", None)
        thread.write("event_msg", type="token_count")
        assert found() == before
    thread.finish_turn()
    assert only()["state"] == "idle"


def test_a_lock_on_a_file_of_the_same_number_elsewhere_is_not_the_threads(thread, monkeypatch):
    thread.release()
    monkeypatch.setattr(locks, "_holders", lambda table, inode: [thread.codex.process.pid])
    assert found() == []


def test_the_lock_table_is_read_without_its_devices_and_waiters():
    table = (
        b"1: POSIX  ADVISORY  WRITE 10 fe:00:77 0 EOF\n"
        b"2: FLOCK  ADVISORY  WRITE 11 00:2f:77 0 EOF\n"
        b"2: -> FLOCK  ADVISORY  WRITE 12 00:2f:77 0 EOF\n"
        b"3: FLOCK  ADVISORY  WRITE 13 00:2f:177 0 EOF\n"
    )
    assert locks._holders(table, 77) == [11]


def left_three_days_ago(codex):
    thread, earlier = codex.thread(), datetime.now(UTC) - timedelta(days=3)
    thread.path = codex.home / f"sessions/{earlier:%Y/%m/%d}" / thread.path.name
    thread.start_turn(earlier)
    thread.start_shell("make", "7", earlier)
    thread.call("request_user_input", earlier)
    os.utime(thread.path, (earlier.timestamp(),) * 2)
    return thread


@pytest.mark.parametrize(
    ("first_write", "state"),
    [(None, "idle"), ("thread_settings_applied", "idle"), ("task_started", "working")],
)
def test_a_resumed_thread_has_nothing_of_the_killed_process(codex, first_write, state):
    thread = left_three_days_ago(codex)
    if first_write:
        thread.write("event_msg", type=first_write)
    assert (only()["state"], only()["tasks"]) == (state, [])


def test_records_count_although_the_file_system_s_clock_is_ahead_of_theirs(codex):
    left_three_days_ago(codex).path.touch()
    assert (only()["state"], len(only()["tasks"])) == ("blocked", 1)


@pytest.mark.parametrize(
    ("last", "state"),
    [
        (lambda thread: thread.ask("Which colour?"), "blocked"),
        (lambda thread: thread.finish_turn(), "idle"),
        (lambda thread: None, "working"),
    ],
)
def test_a_backlog_hides_neither_the_thread_nor_its_question(thread, monkeypatch, last, state):
    thread.ask("An old question?")
    for _ in range(40):
        thread.write("response_item", type="message", content="x" * 50_000)
    thread.interrupt()
    thread.start_turn()
    last(thread)
    monkeypatch.setattr(scan, "BUDGET", 0)
    early = collect.result()["snapshot"]
    assert early["catching_up"]
    assert [session["state"] for session in early["sessions"]] == [state]
    wait_for(lambda: not collect.result()["snapshot"]["catching_up"])
    assert found() == early["sessions"]


def test_a_leftover_lock_that_is_taken_over_shows_with_the_next_prompt(sandbox, codex, thread):
    thread.start_shell("make", "7")
    settle(thread.lock)
    codex.kill()
    assert found() == []
    successor = Codex(sandbox)
    successor.toggle_lock(thread.lock)
    thread.start_turn(datetime.now(UTC) + timedelta(seconds=1))
    assert (only()["state"], only()["pid"], only()["tasks"]) == ("working", successor.process.pid, [])


def test_a_revert_goes_on_in_a_newer_rollout(thread):
    thread.finish_turn()
    assert only()["state"] == "idle"
    thread.release()
    thread.lock.rename(thread.codex.home / "old")  # so that the new one has another inode
    thread.codex.toggle_lock(thread.lock)
    thread.path = thread.path.with_stem(f"{thread.path.stem}_second")
    thread.start_turn()
    wait_for(lambda: [session["state"] for session in found()] == ["working"])


def test_rewritten_files_are_read_again(codex, thread):
    thread.ask("Which colour?")
    assert only()["state"] == "blocked"
    thread.path.unlink()
    thread.finish_turn()
    (codex.home / "session_index.jsonl").unlink()
    thread.rename("Paint it")
    assert (only()["state"], only()["title"]) == ("idle", "Paint it")


def test_odd_records_are_passed_over(thread):
    with thread.path.open("ab") as file:
        file.write(b'{"type": "task_complete"\n["task_complete"]\n{"payload": "task_complete"}\n')
    thread.write("response_item", type="function_call", name=["x"], arguments=7, call_id=None)
    thread.write("response_item", type="function_call_output", output=[{}], call_id=None)
    thread.write("event_msg", type="item_completed", item={"process_id": {}})
    thread.write("response_item", type="message", content=["task_complete"])
    assert only()["state"] == "working"


def test_codex_home_names_the_folder(sandbox):
    Codex(sandbox, home=sandbox.home / "elsewhere").thread().start_turn()
    assert sandbox.line() == ""
    assert sandbox.line(env={"CODEX_HOME": sandbox.home / "elsewhere"}) == "1 working"


def test_an_exit_or_a_kill_between_turns_is_no_death(codex, thread):
    resting = codex.thread()
    resting.start_turn()
    assert len(found()) == 2
    thread.lock.unlink()
    resting.finish_turn()
    codex.kill()
    assert (found(), collect.result()["snapshot"]["died"]) == ([], [])


def test_every_home_is_read_once(sandbox, thread):
    other = Codex(sandbox, home=sandbox.home / ".codex-work").thread()
    other.start_turn()
    (sandbox.home / ".codex-link").symlink_to(".codex")
    assert sorted(session["id"] for session in found()) == sorted([thread.id, other.id])


def test_a_question_is_owed_until_the_person_starts_a_turn(thread):
    thread.finish_turn("Shall I merge it?")
    thread.write("event_msg", type="task_started", turn_attribution={"turn_trigger": "goal"})
    assert (only()["state"], only()["question"]) == ("working", "Shall I merge it?")
    thread.finish_turn("The build is green.")
    assert only()["question"] == "Shall I merge it?"
    thread.start_turn()
    assert only()["question"] is None


def test_a_family_is_silent_once_none_of_it_has_written_for_ten_minutes(codex):
    def minutes_ago(minutes):
        return datetime.now(UTC) - timedelta(minutes=minutes)

    root = codex.thread()
    child = root.subagent("Ada")
    root.start_turn(minutes_ago(20))
    child.start_turn(began := minutes_ago(11))
    assert (only()["held_up"], only()["held_up_since"]) == (
        "silent",
        pytest.approx(began.timestamp() * 1000, abs=1),
    )
    child.write("event_msg", type="token_count")
    assert only()["held_up"] is None
