"""What the first release stored opens whole. Each file here has the name and the fields that it wrote."""

import hashlib
import json
import os
import time

import pytest

from ccstatus import cache
from tests.support.in_process import only_session, snapshot

HOUR_MS = 3600_000
SETTINGS = """
roots = ["~/more"]
ignore = ["scratch-*"]
menu_alerts = true
show_idle = true
hide_labels = false
icons = "ascii"
colors = { blocked = "#fa0", error = "#d00", working = "#5fafff", done = "#0a0", idle = "#888" }
tabs = { title = true, progress = true, color = true }
tabby = { enabled = false, folder = "" }
[notify]
delay = 0
finished = true
failed_tasks = true
tmux = false
desktop = false
bell = true
command = ["sh", "-c", "cat >> $HOME/log"]
"""


def now():
    return int(time.time() * 1000)


def write(sandbox, name, /, **fields):
    path = sandbox.state_dir / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"version": 1, **fields}))


def hashed(*parts):
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def mark(sandbox, client, kind, **fields):
    about = {"host": None, "agent": "claude", "id": client.session_id, "pid": client.pid}
    name = hashed(repr((kind, None, "claude", client.session_id)))
    write(sandbox, f"marks/{name}", mark=kind, **about, machine="an old host name", **fields)


@pytest.fixture(autouse=True)
def first_ran_yesterday(sandbox):
    write(sandbox, "first-run", at=now() - 24 * HOUR_MS)


def test_every_setting(sandbox):
    sandbox.configure(SETTINGS)
    sandbox.client("waiting", "/home/dev/scratch-1")
    sandbox.client("waiting", root=sandbox.home / "more")
    assert (only_session()["name"], snapshot()["problems"]) == ("shop", [])
    assert sandbox.line().startswith("!! shop")


def test_the_first_run_and_a_seen_turn(sandbox):
    client = sandbox.client("idle")
    client.transcript.age = 60
    client.transcript.reply()
    session = only_session()
    assert session["unseen"]
    mark(sandbox, client, "seen", turn=session["since"], until=session["since"] + HOUR_MS // 2)
    assert not only_session()["unseen"]
    os.unlink(cache.file_path())
    assert not only_session()["unseen"]


def test_a_snooze_holds_follows_clear_and_can_be_ended(sandbox):
    client, until = sandbox.client("waiting"), now() + HOUR_MS
    mark(sandbox, client, "snooze", until=until)
    assert only_session()["snoozed_until"] == until
    client.clear()
    assert only_session()["snoozed_until"] == until
    sandbox.line("snooze", "--for", "0")
    assert only_session()["snoozed_until"] is None


def test_a_hooks_label(sandbox):
    client, label = sandbox.client("waiting"), "approve Bash: deploy staging"
    about = {"session": client.session_id, "agent": "", "wait": client.entry["statusUpdatedAt"]}
    times = {"at": now(), "until": now() + HOUR_MS}
    write(
        sandbox, f"labels/{hashed(client.pid, '', label)}", kind="permission", label=label, **about, **times
    )
    assert only_session()["waits"][0]["label"] == label


def test_a_report_shows_and_the_next_one_continues_it(sandbox):
    since = now() - 60_000
    report = {"id": "r", "agent": "deploy", "pid": os.getpid(), "state": "blocked", "name": "site"}
    task = {"id": "t", "kind": "shell", "description": "Build", "command": "make", "started_at": since}
    task |= {"agent_type": None, "output": None, "transcript": None}
    lists = {
        "waits": [{"kind": "question", "label": "Ship it?", "since": since}],
        "tasks": [task],
        "ended_tasks": [{**task, "id": "u", "status": "completed", "ended_at": since}],
    }
    empty = {"cwd": "", "title": None, "unseen": False, "error": None, "pane": None, "transcript": None}
    write(sandbox, f"reports/{hashed('deploy', 'r')}", **report, **lists, **empty, since=since)
    shown = only_session()
    assert (report | empty).items() <= shown.items()
    assert all(stored.items() <= shown[name][0].items() for name, (stored,) in lists.items())

    sandbox.output("ccstatus", "report", stdin=json.dumps(report))
    assert only_session()["since"] == since
    assert len(list(sandbox.state_dir.glob("reports/*"))) == 1
