"""What becomes of a remote's output."""

import json

import pytest

from ccstatus.model import sessions
from ccstatus.sources import validate
from ccstatus.sources.remotes import parse
from tests.support.remotes import BLOCKED, NOW, output


def read(printed):
    found, _, problems = parse.read(printed, "box")
    return found, problems


def test_an_invalid_session_costs_only_itself():
    found, problems = read(output({**BLOCKED, "pane": {"id": "; rm"}}, BLOCKED))
    assert [session["host"] for session in found] == ["box"]
    assert problems == [
        ('sessions[0].pane.id: expected a tmux pane id such as "%3"', "fault", ', not "; rm"')
    ]


def test_a_host_with_the_first_release_is_told_to_upgrade():
    with pytest.raises(validate.Invalid, match="too old; upgrade it there"):
        read(output(BLOCKED, problems=[], degraded=False))


def test_a_remotes_problems_keep_their_levels_and_a_fault_is_not_crowded_out():
    details = [("remotes", "fault"), *[("claude", "note")] * 6, ("settings", "fault")]
    given = output(
        problems=[f"problem {number}" for number in range(8)],
        problem_details=[{"source": source, "level": level} for source, level in details],
    )
    notes = [("", "note", f"problem {number}") for number in range(1, 5)]
    assert read(given)[1] == [("", "fault", "problem 7"), *notes]


def test_every_field_of_a_session_is_carried():
    task = sessions.new_task("b1", "shell", NOW, "Build")
    session = {
        **sessions.new_session("0" * 16, "claude", "1", 7, "/shop", "idle", NOW),
        **dict.fromkeys(("name", "short_name", "title", "branch", "window", "reply", "error"), "# Done. Ok?"),
        **dict.fromkeys(("version", "job_id", "desktop_id", "transcript"), "/x"),
        **dict.fromkeys(("unseen", "asks", "error_seen", "aged", "may_be_blocked"), True),
        "need": "asks",
        "held_up": "silent",
        "held_up_since": NOW,
        "question": "Ok?",
        "asked_at": NOW,
        **dict.fromkeys(("wakes_at", "resets_at", "snoozed_until"), NOW),
        "waits": [{"kind": "permission", "label": "approve", "since": NOW, "description": "Deploy"}],
        "tasks": [task],
        "ended_tasks": [sessions.ended(task, "failed", NOW) | {"unseen": seen} for seen in (True, False)],
        "pane": {"socket": "/tmp/socket", "id": "%1"},
    }
    assert [field for field, value in session.items() if not value] == ["host"]
    assert read(output(session)) == ([session | {"host": "box"}], [])


def test_deaths_and_leftovers_are_carried_by_our_clock():
    dead = {"id": "1", "agent": "claude", "short_name": "api", "cwd": "/api", "since": NOW}
    left = {"pid": 7, "command": "serve", "started_at": NOW, "short_name": "api", "session_ended": True}
    contents = parse.read(output(died=[dead], leftovers=[left, left | {"host": "further"}]), "box")
    parse.move_times(contents, 60_000, NOW, {})
    assert [(s["need"], s["short_name"], s["since"]) for s in contents.sessions] == [
        ("died", "api", NOW - 60_000)
    ]
    (carried,) = contents.leftovers
    assert carried.items() >= (left | {"host": "box", "started_at": NOW - 60_000}).items()


def test_a_wake_up_follows_the_remotes_clock_and_a_reset_does_not():
    found, _ = read(output({**BLOCKED, "wakes_at": NOW, "resets_at": NOW}))
    parse.move_times(parse.Contents(found, [], []), 60_000, NOW, {})
    assert (found[0]["wakes_at"], found[0]["resets_at"]) == (NOW - 60_000, NOW)


@pytest.mark.parametrize(
    ("ahead", "earlier", "skew"), [(1, 0, 0), (60, 0, 60_500), (61, 60_500, 60_500), (0, 60_500, 0)]
)
def test_the_skew_changes_only_when_it_is_clearly_wrong(ahead, earlier, skew):
    assert parse.skew(NOW // 1000 + ahead, NOW, earlier) == skew


def test_output_may_be_reformatted():
    pretty = json.dumps(json.loads(output(BLOCKED, counts={"blocked": 1})), indent=2, sort_keys=True)
    assert read(pretty.replace("\n", "\r\n").encode()) == read(output(BLOCKED))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (output(schema=2), "schema: expected 1"),
        (b'{"schema": 1}', "sessions: missing"),
        (output(*[BLOCKED] * 501), "sessions: more than 500"),
        (output(BLOCKED)[:-5], "expected the output of"),
        (b'{"a":' * 100_000, "expected the output of"),
    ],
    ids=["newer", "no sessions", "too many", "cut off", "deep"],
)
def test_what_is_no_snapshot_is_refused(given, words):
    with pytest.raises(validate.Invalid, match=words):
        read(given)


def test_a_time_stays_where_it_was_put_although_the_measured_skew_varies():
    times = {}
    seen = []
    for ahead in (60_000, 60_700):
        found, _ = read(output(BLOCKED))
        times = parse.move_times(parse.Contents(found, [], []), ahead, NOW, times)
        seen.append(found[0]["since"])
    assert seen == [BLOCKED["since"] - 60_000] * 2
