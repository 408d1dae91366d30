"""A secret from any source reaches no view and no stored file, but `tail` shows what was asked for."""

import json

import pytest

from ccstatus import cache
from tests.support.sandbox import CCSTATUS
from tests.support.secrets import SECRET

COMMAND = f"PGPASSWORD={SECRET} psql"


def prompt(sandbox):
    sandbox.client("busy").ask("Bash", {"command": COMMAND, "description": f"Run {COMMAND}"})


def hook(sandbox):
    client = sandbox.client("waiting")
    payload = {
        "hook_event_name": "PermissionRequest",
        "tool_name": "Bash",
        "tool_input": {"command": COMMAND},
    }
    sandbox.output(CCSTATUS, "hook", stdin=json.dumps(payload | {"session_id": client.session_id}))


def task(sandbox):
    sandbox.client("shell").transcript.shell(f"Run {COMMAND}", COMMAND)


def call_in_progress(sandbox):
    sandbox.client("busy").transcript.call("Bash", {"command": COMMAND})


def subagent_step(sandbox):
    log = sandbox.client("busy").transcript
    log.agent(log.subagent()).call("Bash", {"command": COMMAND})


def title(sandbox):
    sandbox.client("busy", name=COMMAND, nameSource="auto")


def reply(sandbox):
    sandbox.first_ran_yesterday()
    sandbox.client("idle").transcript.reply(f"Shall I run `{COMMAND}`?")


def error(sandbox):
    sandbox.client("idle").transcript.api_error(400, f"API Error: 400 Refused: {COMMAND}")


def report(sandbox):
    session = {"id": "1", "agent": "deploy", "pid": sandbox.client().pid, "state": "blocked"}
    sandbox.output(CCSTATUS, "report", stdin=json.dumps(session | {"waits": [{"label": COMMAND}]}))


@pytest.mark.parametrize(
    "source", [prompt, hook, task, call_in_progress, subagent_step, title, reply, error, report]
)
def test_a_secret_is_neither_shown_nor_stored(sandbox, source):
    source(sandbox)
    listed = sandbox.output(CCSTATUS, "list", "--all")
    assert "PGPASSWORD=*** psql" in listed
    stored = [path.read_bytes() for path in sandbox.state_dir.rglob("*") if path.is_file()]
    assert SECRET not in repr([listed, sandbox.snapshot(), stored, cache.result_of(cache.load())])


def test_tail_is_not_masked(sandbox):
    subagent_step(sandbox)
    assert COMMAND in sandbox.output(CCSTATUS, "tail")


@pytest.mark.parametrize(("icons", "mark"), [("default", "↵"), ("ascii", ";")])
@pytest.mark.parametrize("width", ["40", "120"])
def test_two_lines_never_read_as_one(sandbox, icons, mark, width):
    sandbox.configure(f'icons = "{icons}"')
    sandbox.client("busy").ask("Bash", {"command": "cd src\nrm -rf build && ls"})
    assert f"cd src {mark} rm -rf build" in sandbox.line("--max-width", width)
