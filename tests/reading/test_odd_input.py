"""Odd input for the readers of records, notifications, registry entries and the state file."""

import json
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ccstatus import cache
from ccstatus.reading import jsonl
from ccstatus.sources.claude.transcript import task_events
from tests.support.client_files import encode
from tests.support.in_process import snapshot, summary

with_sandbox = settings(suppress_health_check=list(HealthCheck))

KEYS = """
    type message content toolUseResult backgroundTaskId backgroundOutputPath status agentId taskId
    timeoutMs resumedAgentId runId transcriptDir task task_id shell_id attachment prompt operation origin
    kind timestamp name input id tool_use_id text subtype stop_reason isApiErrorMessage apiErrorStatus
    session_id command questions
"""
WORDS = """
    user assistant attachment queue-operation enqueue call-started tool_use tool_result text
    async_launched queued_command completed human turn_duration AskUserQuestion mcp__ waiting busy bg /
    .. 0001-01-01 9999-12-31T23:59Z
"""
TEXT = st.sampled_from(WORDS.split()) | st.text(st.characters(exclude_categories=()), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
    max_leaves=12,
)


def forget_earlier_examples(sandbox):
    for folder in (sandbox.state_dir, sandbox.claude_dir):
        shutil.rmtree(folder, ignore_errors=True)


def places(value):
    """Each container in a JSON value, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def spoil(value, data):
    for container, key in data.draw(st.lists(st.sampled_from(list(places(value))), max_size=8)):
        container[key] = data.draw(VALUES)


@with_sandbox
@given(st.sampled_from(["waiting", "busy", "idle", None]), st.lists(VALUES, max_size=3), st.data())
def test_odd_records_cost_only_themselves(sandbox, status, extra, data):
    forget_earlier_examples(sandbox)
    with sandbox.client(status, version="2.1.100") as client:
        log = client.transcript
        log.prompt()
        log.finish(log.shell(), delivery="mid_turn")
        for start in (log.monitor, log.subagent, log.workflow, log.mcp_task):
            start()
        log.call("AskUserQuestion", {"questions": [{"question": "Which?"}]})
        written = [json.loads(line) for line in log.path.read_bytes().splitlines()]
        spoil(written, data)
        log.path.write_bytes(b"".join(encode(record) + b"\n" for record in [*written, *extra]))
        log.shell(task="survivor")
        (shown,) = summary()
        client.exit()
    assert "survivor" in shown


@with_sandbox
@given(st.data())
def test_an_odd_registry_entry_costs_only_itself(sandbox, data):
    forget_earlier_examples(sandbox)
    with (
        sandbox.client("waiting", "/good") as good,
        sandbox.client("waiting", tmux="a:@1.%1", jobId="j") as odd,
    ):
        odd.transcript.shell()
        entry = odd.entry | {"sessionSince": 1, "promptedAt": 1, "hostSessionId": "h"}
        spoil(entry, data)
        odd.entry_path.write_bytes(encode(entry))
        found = snapshot()
        good.exit()
        odd.exit()
    assert not found["degraded"], found["problems"]
    assert "good" in [session["name"] for session in found["sessions"]]
    json.dumps(found, ensure_ascii=False).encode()


TAGS = [f"<{end}{tag}>" for tag in ("task-id", "status", "summary", "event", "result") for end in ("", "/")]


@given(st.lists(st.sampled_from([*TAGS, task_events.NOTICE, "\n", "other", "killed"]) | TEXT).map("".join))
def test_what_follows_a_notifications_head_names_no_other_task(quoted):
    content = f"{task_events.NOTICE}\n<task-id>b1</task-id>\n<status>failed</status>\n<summary>{quoted}"
    record = {"type": "queue-operation", "operation": "enqueue", "content": content}
    assert [(end["id"], end["status"]) for end in task_events.in_record(record, 1)] == [("b1", "failed")]


@pytest.mark.parametrize("parse", [jsonl.parse, jsonl.parse_in_bulk])
@given(st.dictionaries(st.sampled_from(KEYS.split()), VALUES, min_size=1), st.binary(max_size=20), st.data())
def test_a_whole_record_is_recovered_from_behind_damage(parse, other, junk, data):
    record = {"parentUuid": None, "message": {"content": [{"text": 'half \ud83d of {"it"'}]}}
    cut = encode(other)[: data.draw(st.integers(0, len(encode(other))))]
    assert parse(junk + cut + encode(record))[-1] == record
    assert parse(b'{"a":1}{"b":{"c":2}}') == [{"a": 1}, {"b": {"c": 2}}]
    assert [parse(line) for line in (b'{"a":1}\n', b"[1]", b"[" * 100_000)] == [[{"a": 1}], [], []]


@with_sandbox
@given(
    st.lists(st.binary(max_size=40_000).map(lambda line: line.replace(b"\n", b"") * 900), max_size=6),
    st.binary(),
)
def test_lines_come_back_whole_and_last_first(sandbox, lines, unfinished):
    content = b"".join(line + b"\n" for line in lines) + unfinished.replace(b"\n", b"")
    (sandbox.tmp / "lines").write_bytes(content)
    assert list(jsonl.lines_backward(str(sandbox.tmp / "lines"), len(content))) == lines[::-1]


@with_sandbox
@given(st.integers(0, 4000), st.integers(0, 40), st.binary(max_size=8))
def test_any_damage_to_the_state_file_costs_time_only(sandbox, place, removed, inserted):
    if not sandbox.claude_dir.exists():
        sandbox.client("waiting").transcript.shell(task="b1")
    snapshot()
    with open(cache.file_path(), "r+b") as file:
        content = file.read()
        file.seek(0)
        file.write(content[:place] + inserted + content[place + removed :])
        file.truncate()
    assert summary() == ["blocked b1"]
