import json

import pytest

from ccstatus.commands import setup
from ccstatus.system import installation
from tests.support.plugins import CWD, Dsh, now, shown
from tests.support.sandbox import require

pytestmark = pytest.mark.slow


@pytest.fixture
def dsh(sandbox):
    server = Dsh(sandbox)
    server.begin()
    return server


def call(name, arguments):
    return {"callId": "c", "name": name, "arguments": arguments}


def job(id, kind="bash", **fields):
    started = {"ownerSession": "a", "status": "running", "startedAt": now()}
    return {"id": id, "kind": kind, "label": f"make {id}", **started, **fields}


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ({"kind": "completed"}, {"state": "idle", "unseen": True}),
        ({"kind": "aborted"}, {"state": "idle", "unseen": False}),
        ({"kind": "error", "error": {"message": "Overloaded"}}, {"state": "error", "error": "Overloaded"}),
    ],
)
def test_a_turn_ends_as_its_record_says(sandbox, dsh, reason, expected):
    dsh.record("session/title", {"title": "Fix the cart"})
    shown(sandbox, {"agent": "dsh", "cwd": CWD, "title": "Fix the cart", "state": "working"})
    dsh.end(**reason)
    shown(sandbox, expected)


def test_an_approval_names_its_command(sandbox, dsh):
    dsh.record("tool/call", call("bash", json.dumps({"command": "make"})))
    dsh.record("approval/asked", {"id": "p", "toolName": "bash", "callId": "c", "reason": "May I?"})
    shown(sandbox, {"state": "blocked", "waits": [{"kind": "permission", "label": "approve bash: make"}]})
    dsh.record("approval/decided", {"id": "p"})
    shown(sandbox, {"state": "working"})


@pytest.mark.parametrize(
    ("tool", "arguments", "kind", "label"),
    [
        ("ask_user_question", '{"questions": [{"question": "Which size?"}]}', "question", "Which size?"),
        ("ask_user_question", '{"questions', "question", "needs an answer"),
        ("exit_plan_mode", "{}", "plan", "approve plan"),
    ],
)
def test_a_tool_that_asks_blocks_until_its_result(sandbox, dsh, tool, arguments, kind, label):
    dsh.record("tool/call", call(tool, arguments))
    shown(sandbox, {"state": "blocked", "waits": [{"kind": kind, "label": label}]})
    dsh.record("tool/result", {"message": {"source": {"callId": "c"}}})
    shown(sandbox, {"state": "working"})


def test_jobs_are_tasks_until_they_end(sandbox, dsh):
    dsh.jobs(job("site"), job("watch", "custom"), job("unowned", ownerSession=None))
    dsh.end()
    tasks = [{"kind": "shell", "command": "make site", "output": None}, {"kind": "task", "command": None}]
    shown(sandbox, {"state": "idle", "tasks": tasks})
    over = {"status": "completed", "finishedAt": now()}
    dsh.jobs(job("site", detail="exit code: 2", **over), job("docs", detail="exit code: 0", **over))
    shown(sandbox, {"tasks": [], "ended_tasks": [{"status": "failed"}, {"status": "completed"}]})


def test_a_subagent_counts_once_under_its_root_but_a_fork_stands_alone(sandbox, dsh):
    label = {"type": "subagent/descriptor", "data": {"label": "Find uses"}}
    dsh.begin("b", [label], parentSession="a", origin="subagent")
    dsh.record("session/title", {"title": "Its whole prompt"}, "b")
    dsh.jobs(job("subagent-1", "subagent"))
    dsh.begin("c", [{"type": "session/title", "data": {"title": "Fix the cart"}}], parentSession="a")
    tasks = [{"kind": "subagent", "description": "Find uses"}]
    shown(sandbox, {"id": "a", "tasks": tasks}, {"id": "c", "title": "Fix the cart"})


def test_sessions_go_when_disposed_archived_or_crowded_out(sandbox, dsh):
    dsh.jobs(job("site"))
    dsh.end()
    for id in "bcd":
        dsh.begin(id)
        dsh.end(id=id)
    shown(sandbox, *({"id": id} for id in "abcd"))
    dsh.step("emit", "session/disposed", dsh.sessions["d"])
    dsh.step("archive", "c")
    shown(sandbox, {"id": "a"}, {"id": "b"})
    dsh.step("advanceClock", 24 * 3600_000)
    later = [f"later{number:02}" for number in range(20)]
    for id in later[:-1]:
        dsh.begin(id)
        dsh.end(id=id)
    shown(sandbox, *({"id": id} for id in ("a", "b", *later[:-1])))
    dsh.begin(later[-1])
    dsh.end(id=later[-1])
    shown(sandbox, *({"id": id} for id in ("a", *later)))


def test_odd_events_change_nothing_else(sandbox, dsh):
    for name in ("agent/status", "session/event", "session/disposed", "jobs"):
        dsh.step("emit", name)
        dsh.step("emit", name, {}, {"type": "turn/end"})
    dsh.record("tool/result", None)
    dsh.record("approval/asked", {"id": "p", "toolName": "bash", "callId": "unheard", "reason": "May I?"})
    shown(sandbox, {"id": "a", "waits": [{"label": "approve bash", "description": "May I?"}]})


@pytest.mark.parametrize("is_there", [True, False])
def test_the_entry_is_disabled_only_when_the_plugin_has_gone(sandbox, monkeypatch, is_there):
    plugin = sandbox.tmp / 'it\'s "#1" 50%/dsh/ccstatus.mjs'
    plugin.parent.mkdir(parents=True)
    if is_there:
        plugin.touch()
    monkeypatch.setattr(installation, "integrations", lambda: plugin.parents[1])
    expression = json.loads(setup.TARGETS["dsh"]().partition("disabled: !!js ")[2])
    assert json.loads(sandbox.output(require("node"), "--print", expression)) is not is_there


def test_a_finished_turn_gives_the_end_of_its_reply(sandbox, dsh):
    content = [{"type": "text", "text": "Tidied up.\n\nShall I push?"}]
    dsh.record("assistant/message", {"message": {"content": content}})
    dsh.end()
    shown(sandbox, {"reply": "Shall I push?", "asks": True})
