"""However a transcript is cut into appends and runs, the result equals one full read."""

import shutil
from unittest import mock

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ccstatus import probes
from ccstatus.model import limits
from ccstatus.reading import cursors, scan
from tests.support.in_process import only_session, snapshot

TASKS = st.sampled_from(["1", "2", "3"])
STEPS = st.one_of(
    st.tuples(st.sampled_from(["shell", "monitor", "agent", "resume", "stop", "event"]), TASKS),
    st.tuples(st.sampled_from(["idle", "mid_turn", "queued"]), TASKS),
    st.tuples(st.sampled_from(["prompt", "reply", "error", "interrupt", "noise", "damage"]), st.just("")),
)
RESULTS = {
    "shell": lambda id: {"backgroundTaskId": id},
    "monitor": lambda id: {"taskId": id, "timeoutMs": 600_000},
    "agent": lambda id: {"status": "async_launched", "agentId": id},
    "resume": lambda id: {"resumedAgentId": id},
}


def write(log, step, task):
    if step in RESULTS:
        log.tool("Tool", {"description": f"größe {step}"}, RESULTS[step](task))
    elif step in ("idle", "mid_turn", "queued"):
        log.finish(task, delivery=step)
    else:
        {
            "stop": lambda: log.stop(task),
            "event": lambda: log.event(task, "a line"),
            "prompt": log.prompt,
            "reply": log.reply,
            "error": log.api_error,
            "interrupt": log.interrupt,
            "noise": lambda: log.tool("Read", {}, {"stdout": "x" * 3000}),
            "damage": lambda: log.raw(b'\0\0{"parentUuid":"cut'),
        }[step]()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.lists(STEPS, max_size=15), st.sampled_from(["busy", None]), st.sampled_from([700, 4096]), st.data())
def test_any_cuts_equal_one_read(sandbox, steps, status, chunk_bytes, data):
    with sandbox.client(status) as client:
        log = client.transcript
        log.prompt()
        for step in steps:
            write(log, *step)
        whole = log.path.read_bytes()
        expected = only_session()

        shutil.rmtree(sandbox.state_dir)
        log.path.write_bytes(b"")
        cuts = sorted(data.draw(st.lists(st.integers(0, len(whole)), max_size=8)))
        with (
            mock.patch.object(cursors, "_CHUNK_BYTES", chunk_bytes),
            mock.patch.object(scan, "BUDGET", 0),
        ):
            for start, end in zip([0, *cuts], [*cuts, len(whole)], strict=True):
                log.raw(whole[start:end])
                snapshot()
            found = only_session()
        client.exit()
    fields = ("state", "error", "tasks", "ended_tasks")
    assert [found[field] for field in fields] == [expected[field] for field in fields]


LINES = st.lists(st.lists(st.sampled_from([b"MARK", b"late", b"x", b"y" * 40]), max_size=6).map(b"".join))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(LINES, st.integers(4, 90), st.lists(st.integers(1, 150), max_size=10))
def test_a_cursor_yields_each_marked_line_once(sandbox, lines, chunk_bytes, appends):
    path, rest = sandbox.tmp / "lines", b"".join(line + b"\n" for line in lines)
    path.write_bytes(b"")
    cursor, found = cursors.new_cursor(str(path), cursors.followed_by(b"MARK", anywhere=(b"late",))), []
    with (
        mock.patch.object(cursors, "_CHUNK_BYTES", chunk_bytes),
        mock.patch.object(limits, "LINE_BYTES", 100),
    ):
        for size in [*appends, len(rest)]:
            with path.open("ab") as file:
                file.write(rest[:size])
            rest = rest[size:]
            while cursor["behind"] or cursor["stamp"] != probes.stamp(path):
                found += [line for _, line in cursors.read_marked(cursor, lambda _: False)]
    assert found == [line for line in lines if b"late" in line.partition(b"MARK")[2] and len(line) < 100]
    assert cursor["long_lines"] == sum(len(line) >= 100 for line in lines)
