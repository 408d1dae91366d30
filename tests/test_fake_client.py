"""The made-up sessions that the other tests rely on are like real ones."""

import json
import shlex
import stat
import subprocess
import sys

import psutil
import pytest

from tests.support.client_files import project_folder
from tests.support.sandbox import REPOSITORY, has_ended, wait_for


def records(transcript):
    return [json.loads(line) for line in transcript.path.read_bytes().splitlines()]


def write_one_of_everything(log):
    log.title("Fix the cart")
    log.prompt("Get the shop ready")
    log.say("Starting everything.")
    shell, monitor, agent = log.shell(), log.monitor(), log.subagent()
    log.agent(agent).shell()
    log.event(monitor, "GET /cart 200")
    log.stop(log.workflow())
    log.mcp_task()
    log.api_error()
    log.prompt("Deploy it")
    log.call("Bash", {"command": "deploy staging"})
    log.interrupt()
    log.finish(shell)
    log.reply("The site is built.")


def test_records_form_one_chain(sandbox):
    log = sandbox.client().transcript
    write_one_of_everything(log)
    chain = [record for record in records(log) if "uuid" in record]
    assert [record["parentUuid"] for record in chain] == [None, *(record["uuid"] for record in chain[:-1])]


def test_every_file_is_private(sandbox):
    write_one_of_everything(sandbox.client().transcript)
    files = [path for path in sandbox.root.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".jsonl", ".output"}
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}


def test_an_existing_transcript_is_left_alone(sandbox):
    first = sandbox.client()
    first.transcript.raw(b"mine\n")
    with pytest.raises(FileExistsError):
        sandbox.client(sessionId=first.session_id).transcript.prompt()
    assert first.transcript.path.read_bytes() == b"mine\n"


def test_json_is_compact_and_escapes_only_lone_surrogates(sandbox):
    log = sandbox.client().transcript
    log.write({"text": "<é> \ud83d", "list": [1, 2]})
    assert log.path.read_text("utf-8") == '{"text":"<é> \\ud83d","list":[1,2]}\n'


def test_timestamps_follow_the_clock_and_the_age(sandbox):
    log = sandbox.client().transcript
    log.clock, log.age = lambda: 86400.5, 60
    log.prompt()
    assert records(log)[0]["timestamp"] == "1970-01-01T23:59:00.500Z"


@pytest.mark.parametrize(
    ("delivery", "expected"),
    [
        ("idle", ["enqueue", "dequeue", "user"]),
        ("mid_turn", ["enqueue", "remove", "attachment"]),
        ("queued", ["enqueue"]),
    ],
)
def test_notifications_are_queued_and_then_delivered(sandbox, delivery, expected):
    log = sandbox.client().transcript
    log.finish("b1", delivery=delivery)
    assert [record.get("operation", record["type"]) for record in records(log)] == expected


def test_nested_subagents_share_the_sessions_folder(sandbox):
    client = sandbox.client()
    outer = client.transcript.agent(client.transcript.subagent(task="a1"))
    inner = outer.agent(outer.subagent(task="a2"))
    assert inner.path == client.transcript.path.parent / client.session_id / "subagents/agent-a2.jsonl"
    assert json.loads(inner.path.with_suffix(".meta.json").read_text())["parentAgentId"] == "a1"
    assert client.transcript.output("a2").resolve() == inner.path


def test_an_answered_prompt_leaves_nothing_in_the_entry(sandbox):
    client = sandbox.client("waiting")
    assert json.loads(client.entry_path.read_text())["waitingFor"] == "permission prompt"
    client.set_status("busy")
    assert "waitingFor" not in json.loads(client.entry_path.read_text())


def test_clear_changes_the_transcript_but_not_the_output_folder(sandbox):
    client = sandbox.client()
    before = client.transcript
    client.clear()
    assert json.loads(client.entry_path.read_text())["sessionId"] == client.transcript.path.stem
    assert client.transcript.path != before.path
    assert client.transcript.outputs == before.outputs


def test_an_emoji_takes_two_dashes_in_a_folder_name():
    assert project_folder("/home/dev/é 🛒.x") == "-home-dev------x"


def test_the_stand_in_ends_when_its_parent_is_killed(sandbox):
    script = (
        "import pathlib, tests.support.fake_client\n"
        "client = tests.support.fake_client.Client(pathlib.Path.home())\n"
        "print(client.pid, flush=True)\n"
        "input()"
    )
    parent = sandbox.start(
        sys.executable, "-c", script, cwd=REPOSITORY, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    stand_in = psutil.Process(int(parent.stdout.readline()))
    parent.kill()
    wait_for(lambda: has_ended(stand_in))


@pytest.mark.slow
@pytest.mark.parametrize("project", ["shop", "é🛒" + "x" * 200], ids=["plain", "long-name"])
def test_the_real_client_resumes_a_transcript(sandbox, claude, project):
    written = sandbox.client(cwd=str(sandbox.home / project))
    write_one_of_everything(written.transcript)
    written.exit()

    pane = claude.start("--resume", written.session_id, project=project)
    pane.wait_for_text("The site is built.")
    claude.submit(pane, "What next?", "Nothing more.")
    pane.wait_for_text("Nothing more.")

    assert any("Get the shop ready" in json.dumps(request) for request in claude.api.requests)
    wait_for(lambda: b"Nothing more." in written.transcript.path.read_bytes())
    assert list(sandbox.claude_dir.glob("projects/*")) == [written.transcript.path.parent]


@pytest.mark.slow
def test_the_real_client_resumes_the_scenes_monitor_events(sandbox, claude):
    commands = sandbox.output(sys.executable, "-m", "tests.support.scene", sandbox.claude_dir).splitlines()
    _, cwd, *_, session_id = shlex.split(commands[-1])
    assert list(sandbox.claude_dir.glob("sessions/*")) == []

    pane = claude.start("--resume", session_id, project=cwd)
    pane.wait_for_text("I will tell you what it finds.")
    claude.submit(pane, "What next?", "Mend them.")
    pane.wait_for_text("Mend them.")
    assert any("<event>3 broken links</event>" in json.dumps(request) for request in claude.api.requests)


@pytest.mark.slow
def test_an_entry_names_its_process_as_the_real_client_does(sandbox, claude):
    pane = claude.start()
    script = f"import json, tests.support.fake_client as c; print(json.dumps(c.process_identity({pane.pid})))"
    identity = json.loads(sandbox.output(sys.executable, "-c", script))
    assert identity.items() <= claude.entry(pane).items()


def test_a_stand_in_shows_its_environment_at_once(sandbox):
    for _ in range(200):
        with sandbox.client(env={"TMUX_PANE": "%1"}) as client:
            assert psutil.Process(client.pid).environ()["TMUX_PANE"] == "%1"
