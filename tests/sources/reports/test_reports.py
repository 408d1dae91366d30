"""`ccstatus report`, and report files that are written directly."""

import contextlib
import json
import os
import time
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccstatus import probes
from ccstatus.model import sessions
from ccstatus.sources import validate
from ccstatus.sources.reports import file
from tests.support import in_process
from tests.support.transcript import Transcript

ASKS = {"kind": "question", "label": "Ship it?"}


class Agent:
    """A process that reports, through the command or else as a file."""

    def __init__(self, sandbox, directly=False, name="agent", env=None):
        self.sandbox, self.directly = sandbox, directly
        self.process = sandbox.start("sleep", "600", env=env)
        self.path = sandbox.state_dir / "reports" / f"{name}.json"
        self.required = {"id": "run-1", "agent": "deploy", "pid": self.process.pid, "state": "idle"}

    def send(self, state, **fields):
        report = {**self.required, "state": state, **fields}
        if self.directly:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_text(json.dumps({"version": 1, **report}))
        else:
            done = self.sandbox.run("report", stdin=json.dumps(report))
            assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

    def shown(self, state, **fields):
        self.send(state, **fields)
        snapshot = self.sandbox.snapshot()
        assert snapshot["problems"] == []
        (session,) = snapshot["sessions"]
        return session

    def end(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(params=[False, True], ids=["command", "file"])
def agent(sandbox, request):
    return Agent(sandbox, directly=request.param)


def test_a_report_shows_is_replaced_and_goes_with_its_process(sandbox, agent):
    agent.send("blocked", cwd="/home/dev/shop", waits=[ASKS], colour="unknown fields are ignored")
    assert sandbox.line() == "⚠ shop: Ship it?"
    assert agent.shown("working")["waits"] == []
    agent.end()
    assert sandbox.snapshot()["sessions"] == []
    assert list(agent.path.parent.iterdir()) == []


def test_omitted_times_hold_while_the_same_thing_goes_on(agent):
    first = agent.shown("blocked", waits=[ASKS], tasks=[{"id": "a"}], ended_tasks=[{"id": "z"}])
    more = {"waits": [ASKS, {"label": "And tag it?"}], "tasks": [{"id": "b"}, {"id": "a"}]}
    second = agent.shown("blocked", **more, ended_tasks=[{"id": "z"}])
    assert second["since"] == first["since"] == first["waits"][0]["since"]
    assert (second["waits"][:1], second["tasks"][:1]) == (first["waits"], first["tasks"])
    assert second["ended_tasks"] == first["ended_tasks"]
    assert second["waits"][1]["since"] == second["tasks"][1]["started_at"] > first["since"]


def test_a_wait_that_comes_again_has_a_new_time(agent):
    first = agent.shown("blocked", waits=[ASKS])
    agent.shown("working")
    assert agent.shown("blocked", waits=[ASKS])["waits"][0]["since"] > first["waits"][0]["since"]


@pytest.mark.parametrize(
    ("before", "after", "continued"),
    [
        pytest.param([], ["a"], [0], id="the general wait"),
        pytest.param(["a"], ["a, better"], [0], id="new label"),
        pytest.param(["a", "b"], ["a", "b, better"], [0, 1], id="new label of the second"),
        pytest.param(["a", "b"], ["b", "c"], [1, "new"], id="one answered and one added"),
        pytest.param(["a"], ["b", "a"], ["new", 0], id="one added in front"),
        pytest.param(["a", "a"], ["a", "a"], [0, 1], id="twins"),
    ],
)
def test_a_wait_whose_label_changes_is_the_same_wait(agent, before, after, continued):
    timed = [{"label": label, "since": 1_700_000_000_000 + place} for place, label in enumerate(before)]
    first = agent.shown("blocked", waits=timed)
    second = agent.shown("blocked", waits=[{"kind": "other", "label": label} for label in after])
    places = {wait["since"]: place for place, wait in enumerate(first["waits"])}
    assert [places.get(wait["since"], "new") for wait in second["waits"]] == continued
    assert second["since"] == first["since"]


def test_names_limits_and_descriptions_are_carried(agent):
    later = int(time.time() + 3600) * 1000
    about = {"short_name": "site", "branch": "fix/cart", "window": "main:3", "wakes_at": later}
    stopped = {"error": "usage limit", "error_seen": True, "resets_at": later}
    assert (about | stopped).items() <= agent.shown("error", **about, **stopped).items()
    wait = agent.shown("blocked", waits=[{**ASKS, "description": "Deploy the site"}])["waits"][0]
    assert wait["description"] == "Deploy the site"


@pytest.mark.parametrize(
    ("given", "reply", "asks"),
    [
        ({}, None, None),
        ({"reply": "Built.\n\nIt is ready. Ship it?"}, "Ship it?", True),
        ({"reply": "Built.\n\n```\nready?\n```"}, "Built.", False),
        ({"reply": "Say when. Or now?", "asks": False}, "Say when. Or now?", False),
        ({"reply": "Long ago. " * 50 + "\n\nSay when.", "asks": True}, "Say when.", True),
        ({"asks": True}, None, True),
    ],
)
def test_a_reply_is_summed_up(agent, given, reply, asks):
    session = agent.shown("idle", **given)
    assert (session["reply"], session["asks"]) == (reply, asks)


def test_the_command_stores_only_the_end_of_a_reply(sandbox):
    Agent(sandbox).send("idle", reply="The password is swordfish.\n\nDone.")
    (path,) = sandbox.state_dir.glob("reports/*")
    assert "swordfish" not in path.read_text()


def test_hide_labels_hides_replies_errors_and_descriptions(sandbox, agent):
    sandbox.configure("hide_labels = true")
    wait = {**ASKS, "description": "secret"}
    for state in ("idle", "error", "blocked"):
        assert "secret" not in str(agent.shown(state, reply="A secret?", error="secret", waits=[wait]))


def test_failed_tasks_are_news_however_many_succeed_after_them(sandbox, agent):
    sandbox.snapshot()  # what ends before the first run is no news
    failed = [{"id": f"bad{n}", "status": "failed"} for n in range(12)]
    others = [{"id": f"good{n}", "status": "completed", "unseen": True} for n in range(20)]
    others.append({"id": "known", "status": "failed", "unseen": False})
    session = agent.shown("idle", ended_tasks=failed + others)
    assert [task["id"] for task in sessions.failed_tasks(session)] == [task["id"] for task in failed]


@contextlib.contextmanager
def elsewhere(monkeypatch):
    """Makes this process a machine on which none of our pids runs."""
    with monkeypatch.context() as other:
        other.setattr(probes, "machine", lambda: "linux:other:pid:[1]")
        other.setitem(probes.PROBES, "process", lambda pid: None)
        yield


def test_a_run_on_another_machine_leaves_our_reports_alone(sandbox, agent, monkeypatch):
    sandbox.snapshot()
    agent.send("blocked")
    with elsewhere(monkeypatch):
        assert in_process.summary() == []
    assert in_process.summary() == ["blocked"]


@pytest.mark.parametrize("fields", [{}, {"process_start": "1"}, {"pid": 2**31 - 1, "state": "busy"}])
def test_another_machines_report_is_not_shown_and_stays_for_a_month(sandbox, monkeypatch, fields):
    agent = Agent(sandbox, directly=True)
    agent.send(**{"state": "blocked", "machine": "linux:other:pid:[1]"} | fields)
    assert (in_process.summary(), agent.path.exists()) == ([], True)
    in_process.set_clock(monkeypatch, 31 * 86_400)
    sandbox.configure("")  # which causes a scan
    assert (in_process.summary(), agent.path.exists()) == ([], False)


def test_two_machines_may_report_the_same_id(sandbox, monkeypatch):
    agent = Agent(sandbox)
    agent.send("blocked")
    with monkeypatch.context() as other:
        other.setattr(probes, "machine", lambda: "linux:other:pid:[1]")
        file.write(file.report(validate.Fields(agent.required), 1) | {"process_start": "1"})
    assert in_process.summary() == ["blocked"]


@pytest.mark.parametrize(
    ("before", "says", "unseen"),
    [
        ("working", {}, True),
        ("blocked", {}, True),
        ("working", {"unseen": False}, False),
        ("error", {}, False),
        ("idle", {}, False),
        ("idle", {"unseen": True}, True),
    ],
)
def test_which_reports_finish_a_turn(agent, before, says, unseen):
    agent.shown(before)
    first = agent.shown("idle", **says)
    again = agent.shown("idle", title="Still idle")
    assert (first["unseen"], again["unseen"], again["since"]) == (unseen, unseen, first["since"])


def test_the_command_sees_a_turn_that_no_refresh_saw(sandbox):
    agent = Agent(sandbox)
    agent.send("working")
    assert agent.shown("idle")["unseen"]


def test_another_process_does_not_finish_the_turn_of_the_one_before(sandbox):
    Agent(sandbox).send("working")
    assert not Agent(sandbox).shown("idle")["unseen"]


def test_a_session_from_our_own_json_is_valid(sandbox):
    client = sandbox.client()
    client.transcript.finish(client.transcript.shell())
    client.transcript.shell()
    client.ask("Bash", {"command": "deploy staging"})
    (ours,) = sandbox.snapshot()["sessions"]
    client.entry_path.unlink()
    sandbox.output("ccstatus", "report", stdin=json.dumps(ours))
    assert sandbox.snapshot()["sessions"] == [{**ours, "version": None, "key": mock.ANY}]


def test_the_pane_comes_from_the_process_unless_it_is_given(sandbox):
    agent = Agent(sandbox, env={"TMUX": "/tmp/socket,1,0", "TMUX_PANE": "%3"})
    assert agent.shown("idle")["pane"] == {"socket": "/tmp/socket", "id": "%3"}
    assert agent.shown("idle", pane={"id": "%4"})["pane"] == {"socket": None, "id": "%4"}


def test_the_file_is_private_and_knows_its_process(sandbox):
    agent = Agent(sandbox)
    agent.send("working")
    (path,) = agent.path.parent.iterdir()
    assert path.stat().st_mode & 0o777 == 0o600
    written = json.loads(path.read_text())
    path.write_text(json.dumps({**written, "process_start": f"{written['process_start']}0"}))
    assert (sandbox.snapshot()["sessions"], path.exists()) == ([], False)


def test_a_file_older_than_the_process_with_its_pid_is_removed(sandbox):
    agent = Agent(sandbox, directly=True)
    agent.send("blocked")
    os.utime(agent.path, (time.time() - 600,) * 2)
    assert (sandbox.snapshot()["sessions"], agent.path.exists()) == ([], False)


def test_the_newest_file_of_a_session_wins(sandbox):
    first, second = Agent(sandbox, True, "first"), Agent(sandbox, True, "second")
    first.send("working")
    sandbox.snapshot()
    assert second.shown("error")["pid"] == second.process.pid
    assert first.shown("working")["pid"] == first.process.pid
    first.end()
    assert sandbox.snapshot()["sessions"][0]["state"] == "error"


def test_a_higher_rank_wins_over_a_newer_file(sandbox):
    first, second = Agent(sandbox, True, "first"), Agent(sandbox, True, "second")
    first.send("working", rank=2)
    assert second.shown("working", rank=1)["pid"] == first.process.pid
    assert second.shown("working", rank=3)["pid"] == second.process.pid


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"state": "busy"}, "state: expected one of"),
        ({"version": 2}, "version: expected 1"),
        ({"title": "x" * 70_000}, "larger than 64 KiB"),
    ],
)
def test_an_invalid_file_costs_only_itself(sandbox, fields, words):
    Agent(sandbox).send("working")
    bad = Agent(sandbox, directly=True)
    bad.send(**{"state": "idle", "id": "bad"} | fields)
    snapshot = sandbox.snapshot()
    (problem,) = snapshot["problems"]
    assert problem.startswith(f"{bad.path}: {words}")
    assert [session["id"] for session in snapshot["sessions"]] == ["run-1"]


def test_an_invalid_file_goes_with_its_process(sandbox):
    agent = Agent(sandbox, directly=True)
    agent.send("busy")
    assert sandbox.snapshot()["degraded"]
    agent.end()
    assert (sandbox.snapshot()["degraded"], agent.path.exists()) == (False, False)


def test_a_transcripts_tasks_are_followed_but_not_those_before_the_process(sandbox, agent):
    transcript = Transcript(sandbox.root / "log.jsonl", "run-1", "/home/dev/shop", sandbox.tmp)
    transcript.age = 600
    transcript.shell("Of an earlier process")
    transcript.age = 0
    task = transcript.shell("Build the site")
    session = agent.shown("idle", transcript=str(transcript.path))
    assert [(task["description"], task["output"]) for task in session["tasks"]] == [
        ("Build the site", str(transcript.output(task)))
    ]
    transcript.finish(task, "failed")
    (session,) = sandbox.snapshot()["sessions"]
    assert (session["tasks"], session["ended_tasks"][0]["status"]) == ([], "failed")


def test_an_unreadable_transcript_costs_only_its_tasks(sandbox):
    Agent(sandbox).send("working", transcript=str(sandbox.home))
    snapshot = sandbox.snapshot()
    assert (snapshot["counts"]["working"], snapshot["problems"]) == (1, [f"{sandbox.home}: Is a directory"])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"id": None}, "id: missing"),
        ({"agent": ""}, "agent: expected text"),
        ({"id": "a\nb"}, "id: expected text"),
        ({"pid": "12"}, 'pid: expected a process id, as a number, not "12"'),
        ({"pid": True}, "pid: expected a process id"),
        ({"pid": 2**31 - 1}, "pid: expected a process that is running"),
        ({"state": ["idle"]}, "state: expected one of blocked, error, working, idle, unknown, not a list"),
        ({"since": 1_798_199_721}, "since: expected milliseconds"),
        ({"waits": ["approve"]}, "waits[0]: expected an object"),
        ({"tasks": [{"id": "a"}, {"id": "a"}]}, "tasks[1].id: expected an id that no other task has"),
        ({"tasks": [{"id": "a", "output": "build.log"}]}, "tasks[0].output: expected an absolute path"),
        ({"tasks": [{"id": str(n)} for n in range(900)]}, "tasks: makes the report larger than 64 KiB"),
    ],
)
def test_invalid_input_exits_2_and_names_the_field(sandbox, fields, words):
    done = sandbox.run("report", stdin=json.dumps(Agent(sandbox).required | fields))
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"ccstatus report: {words}")
    assert sandbox.snapshot()["sessions"] == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"\n", "empty"),
        (b"[]", "one JSON object"),
        (b"{} {}", "Extra data"),
        (b"[" * 50_000, "not valid JSON"),
    ],
    ids=["empty", "list", "two", "deep"],
)
def test_what_is_not_one_object_is_refused(content, words):
    with pytest.raises(validate.Invalid, match=words):
        validate.document(content, 1 << 16)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_as_scripts_really_send_it(sandbox, encoding):
    report = Agent(sandbox).required | {"name": "\x1b[32mCafé\x1b[0m", "title": "cut \ud83d"}
    sandbox.output("ccstatus", "report", stdin=json.dumps(report, indent=2).encode(encoding))
    (session,) = sandbox.snapshot()["sessions"]
    assert (session["name"], session["title"]) == ("Café", "cut")


FIELDS = st.sampled_from([*sessions.new_session("", "", "", 1, "", "idle", 0), "kind", "label", "started_at"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner, max_size=3),
)


@given(FIELDS, VALUES)
def test_any_value_is_taken_or_named(field, value):
    fields = validate.Fields({"id": "1", "agent": "deploy", "pid": 1, "state": "blocked", field: value})
    try:
        outcome = sessions.tidy(validate.session(fields, "here"), hide_labels=False)["name"] and field
    except validate.Invalid as fault:
        outcome = str(fault)
    assert outcome.startswith(field)


def test_a_question_and_a_stall_keep_their_times_while_they_last(agent):
    first = agent.shown("working", question="Ship it?", held_up="retrying")
    assert first["asked_at"] == first["held_up_since"] == first["since"]
    again = agent.shown("working", question="Ship it?", held_up="retrying", title="Later")
    assert again == first | {"title": "Later"}
    assert agent.shown("idle", held_up="retrying")["held_up"] is None


@pytest.mark.parametrize(
    ("state", "fields", "deaths"),
    [("working", {"removed_at_exit": True}, 1), ("idle", {"removed_at_exit": True}, 0), ("working", {}, 0)],
)
def test_a_file_left_in_a_turn_is_a_death_only_if_an_exit_would_remove_it(sandbox, state, fields, deaths):
    agent = Agent(sandbox, directly=True)
    agent.shown(state, **fields)
    agent.end()
    assert len(in_process.snapshot()["died"]) == deaths


@pytest.mark.parametrize(
    ("content", "age"),
    [(b"", 61), (b"\0" * 300, 61), (b'{"version": 1, "id', 10**9)],
    ids=["empty", "zeros", "cut"],
)
def test_a_file_that_a_power_cut_has_damaged_goes(sandbox, content, age):
    path = sandbox.state_dir / "reports/damaged.json"
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    os.utime(path, (time.time() - age,) * 2)
    assert (in_process.snapshot()["problems"], path.exists()) == ([], False)
