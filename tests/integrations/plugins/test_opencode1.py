import pytest

from tests.support.plugins import CWD, Opencode1, now, shown

pytestmark = pytest.mark.slow

PERMISSION = {"id": "p", "permission": "bash", "patterns": ["make"], "metadata": {"command": "make -j"}}
QUESTION = {"id": "q", "questions": [{"question": "Which size?"}]}


@pytest.fixture
def opencode(sandbox):
    client = Opencode1(sandbox)
    client.begin(title="Fix the cart")
    return client


def test_a_turn_works_and_is_done(sandbox, opencode):
    shown(sandbox, {"agent": "opencode", "cwd": CWD, "title": "Fix the cart", "state": "working"})
    opencode.status("idle")
    shown(sandbox, {"state": "idle", "unseen": True})


@pytest.mark.parametrize(
    ("kind", "prompt", "label"),
    [
        ("permission", PERMISSION, "approve bash: make -j"),
        ("permission", {"id": "p", "permission": "edit", "patterns": ["cart.py"]}, "approve edit: cart.py"),
        ("question", QUESTION, "Which size?"),
    ],
)
def test_a_prompt_blocks_until_it_is_answered(sandbox, opencode, kind, prompt, label):
    opencode.emit(f"{kind}.asked", **prompt)
    shown(sandbox, {"state": "blocked", "waits": [{"kind": kind, "label": label}]})
    opencode.emit(f"{kind}.replied", requestID=prompt["id"], reply="once")
    shown(sandbox, {"state": "working"})


@pytest.mark.parametrize(
    ("event", "properties"),
    [
        ("session.error", {"error": {"name": "MessageAbortedError"}}),
        ("session.status", {"status": {"type": "retry"}}),
        ("permission.replied", {"requestID": "p", "reply": "reject"}),
        ("question.rejected", {"requestID": "q"}),
    ],
)
def test_an_interrupt_is_idle_but_not_done_and_leaves_no_prompt(sandbox, opencode, event, properties):
    opencode.emit("permission.asked", **PERMISSION)
    shown(sandbox, {"state": "blocked"})
    opencode.emit(event, **properties)
    opencode.status("idle")
    opencode.status("idle")
    shown(sandbox, {"state": "idle", "unseen": False})
    opencode.status("busy")
    shown(sandbox, {"state": "working"})


def test_a_retry_that_succeeds_is_done(sandbox, opencode):
    for status in ("retry", "busy", "idle"):
        opencode.status(status)
    shown(sandbox, {"state": "idle", "unseen": True})


def test_a_failure_stands_until_the_next_turn(sandbox, opencode):
    opencode.emit("session.error", error={"name": "APIError", "data": {"message": "Overloaded"}})
    opencode.status("idle")
    opencode.status("idle")
    shown(sandbox, {"state": "error", "error": "Overloaded"})
    opencode.status("busy")
    shown(sandbox, {"state": "working", "error": None})


def test_children_count_under_their_root(sandbox, opencode):
    opencode.begin("b", parentID="a", title="Find uses", agent="explore")
    opencode.status("idle")
    task = {"kind": "subagent", "description": "Find uses", "agent_type": "explore"}
    shown(sandbox, {"id": "a", "state": "idle", "tasks": [task]})
    opencode.begin("c", parentID="b")
    opencode.emit("question.asked", "c", **QUESTION)
    shown(sandbox, {"id": "a", "state": "blocked", "tasks": [{"id": "b"}, {"id": "c"}]})
    opencode.emit("session.error", "c", error={"name": "APIError"})
    opencode.status("idle", "c")
    opencode.status("idle", "b")
    shown(sandbox, {"id": "a", "state": "idle", "tasks": []})


def test_sessions_at_rest_go_when_another_begins(sandbox, opencode):
    opencode.begin("b")
    opencode.begin("child", parentID="b")
    opencode.status("idle", "b")
    opencode.begin("c")
    opencode.status("idle", "c")
    shown(sandbox, {"id": "a"}, {"id": "b"}, {"id": "c"})
    opencode.begin("d")
    shown(sandbox, {"id": "a"}, {"id": "b"}, {"id": "d"})


def test_a_session_that_ends_off_screen_or_with_a_question_stays_when_another_begins(sandbox, opencode):
    opencode.begin("b")
    opencode.status("idle")
    part = {"type": "text", "sessionID": "b", "text": "Shall I push?", "time": {"start": 1, "end": 2}}
    opencode.emit("message.part.updated", part=part)
    opencode.status("idle", "b")
    opencode.begin("c")
    shown(sandbox, {"id": "a", "need": "done"}, {"id": "b", "question": "Shall I push?"}, {"id": "c"})


def test_a_deleted_session_goes_and_a_renamed_one_does_not_come(sandbox, opencode):
    shown(sandbox, {"id": "a"})
    opencode.emit("session.updated", "old", info={"id": "old", "title": "Renamed"})
    opencode.emit("session.deleted", info={"id": "a"})
    shown(sandbox)


def test_odd_events_change_nothing_else(sandbox, opencode):
    for event in (None, 7, {}, {"type": "constructor"}, {"type": "session.status", "properties": None}):
        opencode.step("emit", event)
    opencode.emit("session.error", None, error={"name": "UnknownError"})
    opencode.status("dozing")
    opencode.begin(7)
    opencode.emit("session.updated", info={"id": "a", "directory": "shop", "title": ["x"]})
    opencode.emit("permission.asked", id="p", permission={}, patterns=3)
    shown(sandbox, {"id": "a", "cwd": "", "title": None, "waits": [{"label": "needs permission"}]})


@pytest.mark.parametrize(
    ("text", "reply", "asks"),
    [
        ("Tidied up. " * 500 + "\n\nShall I push?", "Shall I push?", True),
        ("Here is the test.\n\n```\n" + "Is it ready?\n" * 500 + "```", "Here is the test.", False),
    ],
    ids=["a long reply", "a long code block"],
)
def test_a_finished_turn_gives_the_end_of_its_reply(sandbox, opencode, text, reply, asks):
    part = {"type": "text", "sessionID": "a"}
    opencode.emit("message.part.updated", part=part | {"text": text, "time": {"start": 1, "end": 2}})
    opencode.emit("message.part.updated", part=part | {"text": "Is this the person's own?"})
    opencode.status("idle")
    shown(sandbox, {"reply": reply, "asks": asks})
    assert all(path.stat().st_size < 2000 for path in sandbox.state_dir.glob("reports/*.json"))
    opencode.status("busy")
    opencode.status("idle")
    shown(sandbox, {"state": "idle", "reply": None})


def test_retries_show_after_a_minute_and_silence_after_ten(sandbox, opencode):
    opencode.emit("session.status", status={"type": "retry", "next": now() + 2000})
    opencode.status("busy")
    shown(sandbox, {"state": "working", "held_up": None})
    opencode.step("advanceClock", 61_000)
    shown(sandbox, {"state": "working", "held_up": "retrying"})
    opencode.emit("message.part.updated", part={"type": "step-start", "sessionID": "a"})
    shown(sandbox, {"held_up": None})
    opencode.step("advanceClock", 600_000)
    shown(sandbox, {"held_up": "silent"})


def test_a_long_wait_for_a_quota_is_an_error_until_it_resets(sandbox, opencode):
    resets_at = now() + 3600_000
    opencode.emit("session.status", status={"type": "retry", "next": resets_at})
    shown(sandbox, {"state": "error", "error": "usage limit", "resets_at": resets_at})
    opencode.step("advanceClock", 3600_000)
    shown(sandbox, {"state": "working", "held_up": None})


def test_a_kill_in_a_turn_is_a_death(sandbox, opencode):
    shown(sandbox, {"state": "working"})
    opencode.process.kill()
    opencode.process.wait()
    assert [session["id"] for session in sandbox.snapshot()["died"]] == ["a"]
