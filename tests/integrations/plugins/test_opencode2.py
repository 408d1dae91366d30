import pytest

from tests.support.plugins import CWD, Opencode2, now, shown
from tests.support.sandbox import CCSTATUS, wait_for

pytestmark = pytest.mark.slow

PERMISSION = {"id": "p", "sessionID": "a", "action": "shell", "resources": ["make", "ls"]}
FORM = {"id": "f", "sessionID": "a", "title": "Sign in", "fields": [{"description": "Which size?"}]}


@pytest.fixture
def opencode(sandbox):
    return Opencode2(sandbox)


def shell(id, **fields):
    started = {"status": "running", "metadata": {"sessionID": "a"}, "time": {"started": now()}}
    return {"id": id, "command": f"make {id}", **started, **fields}


def test_a_turn_has_the_times_of_its_events(sandbox, opencode):
    began = opencode.begin(title="Fix the cart")
    shown(sandbox, {"cwd": CWD, "title": "Fix the cart", "state": "working", "since": began})
    ended = opencode.end()
    shown(sandbox, {"agent": "opencode", "state": "idle", "unseen": True, "since": ended})


def test_a_permission_blocks_until_it_is_answered(sandbox, opencode):
    opencode.begin()
    shown(sandbox, {"state": "working"})
    asked = opencode.emit("permission.asked", PERMISSION, permissions=[PERMISSION])
    wait = {"kind": "permission", "label": "approve shell: make, ls", "since": asked}
    shown(sandbox, {"state": "blocked", "since": asked, "waits": [wait]})
    opencode.emit("permission.replied", {"sessionID": "a", "requestID": "p"}, permissions=[])
    shown(sandbox, {"state": "working"})


@pytest.mark.parametrize(
    ("metadata", "kind", "label"),
    [({"kind": "question"}, "question", "Which size?"), (None, "elicitation", "Sign in")],
)
def test_a_form_blocks_until_it_is_answered(sandbox, opencode, metadata, kind, label):
    opencode.begin()
    form = FORM | {"metadata": metadata}
    opencode.emit("form.created", {"form": form}, forms=[form])
    shown(sandbox, {"state": "blocked", "waits": [{"kind": kind, "label": label}]})
    opencode.emit("form.replied", {"id": "f", "sessionID": "a"}, forms=[])
    shown(sandbox, {"state": "working"})


def test_an_interrupt_is_not_done_and_its_leftover_prompt_blocks_nothing(sandbox, opencode):
    opencode.begin()
    opencode.emit("permission.asked", PERMISSION, permissions=[PERMISSION])
    shown(sandbox, {"state": "blocked"})
    opencode.end("interrupted")
    shown(sandbox, {"state": "idle", "unseen": False})
    opencode.begin()
    shown(sandbox, {"state": "working"})


def test_a_failure_stands_until_a_later_turn_even_one_without_events(sandbox, opencode):
    opencode.begin()
    failed = opencode.end("failed", error={"message": "Overloaded"})
    shown(sandbox, {"state": "error", "error": "Overloaded"})
    opencode.store["sessions"]["a"]["time"]["idle"] = failed + 1
    opencode.change()
    shown(sandbox, {"state": "idle", "unseen": False})


def test_a_background_shell_is_a_task_with_output(sandbox, opencode):
    output = sandbox.tmp / "site.out"
    output.write_text("built\n")
    opencode.begin()
    shells = [shell("site", file=str(output)), shell("foreground")]
    opencode.emit("session.tool.success", {"metadata": {"shellID": "site"}}, shells=shells)
    shown(sandbox, {"state": "working", "tasks": [{"kind": "shell", "command": "make site"}]})
    assert sandbox.output(CCSTATUS, "tail") == "built\n"
    opencode.emit("shell.exited", {"id": "foreground", "exit": 1}, shells=shells[:1])
    opencode.end()
    shown(sandbox, {"state": "idle", "tasks": [{"id": "site"}], "ended_tasks": []})
    opencode.change(shells=[])
    shown(sandbox, {"tasks": []})


@pytest.mark.parametrize(
    ("exited", "status"),
    [({"exit": 0}, "completed"), ({"exit": 2}, "failed"), ({"status": "killed"}, "killed")],
)
def test_a_background_shell_ends_with_its_status(sandbox, opencode, exited, status):
    opencode.know("a")
    opencode.change(shells=[shell("site")])
    shown(sandbox, {"tasks": [{"id": "site"}]})
    opencode.begin()
    opencode.emit("shell.exited", {"id": "site", "status": "exited"} | exited, shells=[])
    shown(sandbox, {"tasks": [], "ended_tasks": [{"description": "make site", "status": status}]})


def test_a_child_counts_under_its_root_even_on_screen(sandbox, opencode):
    opencode.begin()
    opencode.begin("b", parentID="a", title="Find uses")
    opencode.end()
    shown(sandbox, {"id": "a", "state": "idle", "tasks": [{"kind": "subagent", "description": "Find uses"}]})
    asked = PERMISSION | {"sessionID": "b"}
    opencode.emit("permission.asked", asked, permissions=[asked], screen="b", tabs=[])
    shown(sandbox, {"id": "a", "state": "blocked"})
    opencode.end(id="b")
    shown(sandbox, {"id": "a", "state": "idle", "tasks": []})


def test_restored_tabs_count_only_if_busy_or_opened_and_closed_ones_go(sandbox, opencode):
    for id in "abc":
        opencode.know(id, outcome="succeeded")
    opencode.change(running=["a"], permissions=[PERMISSION], screen="b")
    shown(sandbox, {"id": "a", "state": "blocked"}, {"id": "b", "state": "idle", "unseen": False})
    opencode.change(tabs=["b", "c"], screen="c")
    shown(sandbox, {"id": "b"}, {"id": "c"})


def test_a_shared_tab_counts_once_for_the_client_that_shows_it(sandbox):
    left, right = (Opencode2(sandbox, {"TMUX_PANE": pane}) for pane in ("%1", "%2"))
    in_left, in_right = {"pid": left.pid, "pane": {"id": "%1"}}, {"pid": right.pid, "pane": {"id": "%2"}}
    left.begin("a")
    right.begin("b")
    shown(sandbox, in_left, in_right)
    left.begin("b", on_screen=False)
    right.begin("a", on_screen=False)
    wait_for(lambda: len(list(sandbox.state_dir.glob("reports/*.json"))) == 4)
    shown(sandbox, in_left, in_right)

    left.change(screen="b")
    shown(sandbox, in_left, in_left)
    left.change(screen="a")
    shown(sandbox, in_left, in_right)
    right.process.kill()
    shown(sandbox, in_left, in_left)


def test_odd_events_are_ignored_and_an_unreadable_store_shows_nothing_stale(sandbox, opencode):
    opencode.begin()
    for event in (None, 7, {}, {"type": "permission.asked"}, {"type": "shell.exited", "data": {}}):
        opencode.step("change", {}, event)
    opencode.emit("permission.asked", PERMISSION, permissions=[PERMISSION | {"resources": 3}])
    shown(sandbox, {"waits": [{"label": "approve shell"}]})
    opencode.change(tabs=None)
    shown(sandbox)
    opencode.change(tabs=[])
    shown(sandbox, {"state": "blocked"})


def test_a_finished_turn_gives_the_end_of_its_reply(sandbox, opencode):
    opencode.begin()
    opencode.emit("session.text.ended", {"sessionID": "a", "text": "Tidied up.\n\nShall I push?"})
    opencode.end()
    shown(sandbox, {"reply": "Shall I push?", "asks": True})
    opencode.begin()
    opencode.end()
    shown(sandbox, {"state": "idle", "reply": None})


def test_retries_last_until_the_model_answers(sandbox):
    client = Opencode2(sandbox)
    began = client.begin()
    client.emit("session.retry.scheduled", {"sessionID": "a", "at": began + 2000})
    client.emit("session.step.started", {"sessionID": "a"})
    client.step("advanceClock", 61_000)
    shown(sandbox, {"held_up": "retrying"})
    client.emit("session.text.started", {"sessionID": "a"})
    shown(sandbox, {"state": "working", "held_up": None})
    client.emit("session.retry.scheduled", {"sessionID": "a", "at": began + 3600_000})
    shown(sandbox, {"state": "error", "resets_at": began + 3600_000})
