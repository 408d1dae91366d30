"""How far along a session is, in `list`."""

import json

import pytest

from ccstatus.commands import _main
from tests.support.codex_threads import Codex


@pytest.fixture
def client(sandbox):
    client = sandbox.client("busy")
    client.transcript.prompt()
    return client


@pytest.fixture
def listed(capfd):
    def rows():
        """Those below the summary, with single spaces."""
        assert _main.main(["list", "--all"]) == 0
        return [" ".join(line.split()) for line in capfd.readouterr().out.splitlines()[1:] if line]

    return rows


def write_todos(client, *statuses, **in_hand):
    folder = client.root / "tasks" / client.session_id
    folder.mkdir(parents=True, exist_ok=True)
    for number, status in enumerate(statuses, 1):
        item = {"id": str(number), "subject": f"Step {number}", "status": status}
        (folder / f"{number}.json").write_text(json.dumps(item | in_hand))
    return folder


def reply(log, tokens, **fields):
    usage = {"input_tokens": 0, "cache_creation_input_tokens": tokens // 4, "output_tokens": 9000}
    usage["cache_read_input_tokens"] = tokens - tokens // 4
    log.record("assistant", message={"content": [], "usage": usage}, **fields)


@pytest.mark.parametrize(
    ("statuses", "rows"),
    [
        (["completed", "in_progress", "pending"], ["1/3 Step 2"]),
        (["completed"] * 8 + ["in_progress"] * 3, ["8/11 Step 9"]),
        (["pending", "pending"], ["0/2"]),
        (["completed", "completed"], []),
    ],
)
def test_the_to_do_files_give_the_count_and_the_item_in_hand(client, listed, statuses, rows):
    (write_todos(client, *statuses) / "20.json").write_text('{"half written')
    assert [row for row in listed() if row[0].isdigit()] == rows


def test_a_team_keeps_its_list_past_clear(client, listed):
    folder = write_todos(client, "in_progress")
    team = folder.rename(folder.with_name(f"session-{client.session_id[:8]}"))
    assert listed()[-1] == "0/1 Step 1"
    client.clear()
    client.transcript.prompt()
    pointer = team.with_name(f"session-{client.session_id[:8]}") / ".session-list"
    pointer.parent.mkdir()
    pointer.write_text(team.name)
    assert listed()[-1] == "0/1 Step 1"


def test_the_item_is_masked_and_hidden_like_any_label_and_stays_off_the_line(sandbox, client, listed):
    write_todos(client, "in_progress", activeForm="Trying \x1b[31mDB_PASSWORD=hunter2hunter2")
    reply(client.transcript, 84_400)
    assert listed() == ["▶ shop working 0s 84k tokens · /home/dev/shop", "0/1 Trying DB_PASSWORD=***"]
    assert sandbox.line() == "1 working"
    sandbox.configure("hide_labels = true")
    assert listed()[1:] == ["0/1"]


def test_an_older_client_has_its_list_in_its_last_todo_write(client, listed):
    def todo_write(*statuses, **fields):
        todos = [{"content": "Migrate", "activeForm": "Migrating", "status": status} for status in statuses]
        client.transcript.record("user", toolUseResult={"oldTodos": [], "newTodos": todos}, **fields)

    todo_write("in_progress", "pending")
    todo_write("completed", "in_progress")
    todo_write("pending", isSidechain=True)
    assert listed()[-1] == "1/2 Migrating"
    todo_write()
    assert len(listed()) == 1


def test_the_context_is_that_of_the_main_threads_last_real_reply(client, listed):
    log = client.transcript
    reply(log, 20_000)
    reply(log, 120_000)
    reply(log, 7000, isSidechain=True)
    log.record("user", toolUseResult={"status": "completed", "usage": {"input_tokens": 9000}})
    reply(log, 0, isApiErrorMessage=True)
    assert "120k tokens" in listed()[0]
    log.record("system", subtype="compact_boundary")
    assert "tokens" not in listed()[0]
    reply(log, 15_000)
    assert "15k tokens" in listed()[0]


def test_codex_has_a_plan_and_a_count_of_tokens(sandbox, listed):
    thread = Codex(sandbox).thread()
    thread.start_turn()
    plan = [{"step": "Read", "status": "completed"}, {"step": "Migrate", "status": "in_progress"}]
    thread.call("update_plan", plan=plan)
    usage = {"total_token_usage": {"total_tokens": 900_000}, "last_token_usage": {"total_tokens": 41_000}}
    thread.write("event_msg", type="token_count", info=usage)
    thread.write("event_msg", type="token_count", info=None)
    rows = listed()
    assert "41k tokens" in " ".join(rows)
    assert "1/2 Migrate" in rows
