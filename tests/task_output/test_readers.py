"""Reading a task's output file, and a subagent's or workflow's steps."""

import json
import os
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccstatus.model import sessions
from ccstatus.task_output.file import LINE_CHARACTERS, OutputFile, plain
from ccstatus.task_output.steps import Steps
from tests.support.transcript import Transcript


def task_with(output=None, transcript=None, kind="shell"):
    paths = {"output": output and str(output), "transcript": transcript and str(transcript)}
    return sessions.new_task("b1", kind, 0) | paths


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def read(reader, task, last=None):
    return [*reader.read(task, last), *filter(None, [reader.unfinished])]


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("\x1b[1;31mred\x1b[0m \x1b[38:2::1:2:3mtoo", "red too"),
        ("\x1b]0;title\atext", "text"),
        ("\x1b]8;;http://example.com\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("\x1bPtmux;\x1b\x1b]52;c;c2VjcmV0\a\x1b\\text", "text"),
        ("\x9b31m\x9d0;title\x9ctext", "text"),
        ("\x1b(B\x1b7\x1bc\x1b[?1049htext", "text"),
        ("half\x1b[3", "half"),
        ("half\x1b]0;tit", "half"),
        ("10%\r50%\r\x1b[K100%", "100%"),
        ("one\x1b[1G\x1b[0Ktwo", "two"),
        ("from windows\r", "from windows"),
        ("spin |\b/\b-\b\b\b\b\b\b\b\bdone", "done"),
        ("a\tb\a\0\u202e", "a\tb"),
    ],
)
def test_a_line_is_reduced_to_its_text(line, shown):
    assert plain(line) == shown


_PIECES = [b"word", b"\n", b"\r", b"\x1b[31m", b"\x1b]0;x\a", b"\x1b", b"\xff", b"\b", "é界\x9b".encode()]


@given(
    content=st.lists(st.sampled_from(_PIECES)).map(b"".join), size=st.integers(1, 5), last=st.integers(1, 5)
)
def test_any_series_of_reads_equals_one(tmp_path_factory, content, size, last):
    path = tmp_path_factory.mktemp("output") / "out"
    path.touch()
    task, reader, lines = task_with(path), OutputFile(), []
    for start in range(0, len(content), size):
        append(path, content[start : start + size])
        lines += reader.read(task)
    assert [*lines, *filter(None, [reader.unfinished])] == read(OutputFile(), task)
    assert "".join(lines).isprintable()

    append(path, b"\nend\n")
    assert read(OutputFile(), task, last) == read(OutputFile(), task)[-last:]


@pytest.mark.parametrize("last", [0, 1, 30_000, 99_999])
def test_the_last_lines_of_many(tmp_path, last):
    numbers = list(map(str, range(50_000)))
    (tmp_path / "out").write_text("\n".join(numbers))
    assert read(OutputFile(), task_with(tmp_path / "out"), last) == numbers[max(0, 50_000 - last) :]


def test_a_file_that_is_late_truncated_replaced_and_removed(tmp_path):
    path, reader = tmp_path / "out", OutputFile()
    task = task_with(path)
    assert read(reader, task, 10) == []
    path.write_text("first run\n")
    assert read(reader, task) == ["first run"]
    path.write_text("short\n")
    assert read(reader, task) == ["short"]
    (tmp_path / "new").write_text("another, longer file\n")
    (tmp_path / "new").replace(path)
    assert read(reader, task) == ["another, longer file"]
    path.unlink()
    assert read(reader, task) == []


def test_a_terabyte_on_one_line_is_read_from_its_end(tmp_path):
    path, reader = tmp_path / "out", OutputFile()
    path.touch()
    os.truncate(path, 1 << 40)
    append(path, b"." * 100_000 + b"end")
    tracemalloc.start()
    try:
        [line] = read(reader, task_with(path), 10)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert line == "…" + "." * (LINE_CHARACTERS - 4) + "end"
    assert peak < 1 << 20
    append(path, b"more")
    assert read(reader, task_with(path)) == ["more"]


def test_a_long_progress_bar_stays_one_line(tmp_path):
    (tmp_path / "out").write_text("fetching\n" + "".join(f"\r{n} of 50000" for n in range(50_001)))
    assert read(OutputFile(), task_with(tmp_path / "out"), 10) == ["fetching", "50000 of 50000"]


def test_a_slow_reader_skips_to_the_last_lines(tmp_path):
    path, reader = tmp_path / "out", OutputFile()
    path.write_text("a\nb")
    assert read(reader, task_with(path), 2) == ["a", "b"]
    append(path, b"c\n")
    assert read(reader, task_with(path), 2) == ["bc"]
    append(path, b"d\ne\nf\n")
    assert read(reader, task_with(path), 2) == ["e", "f"]


def agent_in(folder, id):
    return Transcript(folder / f"agent-{id}.jsonl", "session", "/shop", folder, id)


def steps(reader, task, last=None):
    return [line.partition(" ")[2] for line in reader.read(task, last)]


def test_a_subagents_steps_are_words(tmp_path):
    agent, reader = agent_in(tmp_path, "a1"), Steps()
    task = task_with(transcript=agent.path, kind="subagent")
    assert steps(reader, task, 10) == []
    agent.prompt("Review the cart")
    agent.say("First the\ntests.\a")
    agent.tool("Bash", {"command": "pytest"}, "Exit code 1", error=True)
    agent.raw(b'{"damaged\n[]\n{"type":"assistant","message":7}\n')
    agent.tool("mcp__tickets__find", {"query": "cart"})
    expected = ["First the tests.", "Bash: pytest", "failed: Exit code 1", "tickets/find: cart"]
    assert steps(reader, task, 10) == expected
    assert steps(Steps(), task, 2) == expected[-2:]
    assert steps(reader, task) == []


def test_no_step_comes_twice_after_none_were_asked_for_or_the_file_moved(tmp_path):
    agent, reader = agent_in(tmp_path, "a1"), Steps()
    agent.say("one")
    agent.say("two")
    assert steps(reader, task_with(transcript=agent.path), 0) == []
    agent.path = agent.path.rename(tmp_path / "agent-moved.jsonl")
    agent.say("three")
    assert steps(reader, task_with(transcript=agent.path)) == ["three"]


def test_a_workflows_agents_are_named_and_merged_by_time(tmp_path):
    east, west = agent_in(tmp_path, "a1"), agent_in(tmp_path, "a2")
    (tmp_path / "agent-a1.meta.json").write_text(json.dumps({"description": "Check east"}))
    (tmp_path / "result.output").write_text('{"result": "JSON"}\n')
    for age, agent, words in [(30, east, "one"), (20, west, "two"), (10, east, "three")]:
        agent.age = age
        agent.say(words)
    task = task_with(tmp_path / "result.output", tmp_path, "workflow")
    assert steps(Steps(), task, 10) == ["[Check east] one", "[agent-a2] two", "[Check east] three"]
