"""Shows the line for made-up sessions, read by the real code.

examples:
  ccstatus demo --max-width 30
  ccstatus demo --format waybar
"""

import argparse
import os
import subprocess
import tempfile

from ccstatus import cache, probes, refresh, store
from ccstatus.commands import _options, report
from ccstatus.model.schema import Json
from ccstatus.render import words
from ccstatus.sources import validate

add_arguments = _options.add_arguments


def run(given: argparse.Namespace) -> int:
    options = _options.read(given)
    with (
        tempfile.TemporaryDirectory(prefix="ccstatus-demo-") as home,
        # The sessions' process. Our own would lend them the person's tmux pane.
        subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, env={}) as stand_in,
    ):
        os.environ.clear()  # hides the person's own sessions, settings and state
        os.environ["HOME"] = home
        store.first_run(probes.now_ms() - words.DAY_MS)
        for session in reports(stand_in.pid):
            report.publish(validate.Fields(session))
        refresh.write(refresh.line({"key": "demo", "options": options, "lines": {}}, cache.load()))
    return 0


def reports(pid: int) -> list[Json]:
    """An afternoon's work on a web shop, as `ccstatus report` takes it."""
    now = probes.now_ms()

    def ago(minutes: int) -> int:
        return now - minutes * words.MINUTE_MS

    def session(name: str, title: str, state: str, minutes: int, **more: object) -> Json:
        identity = {"id": name, "agent": "claude", "pid": pid, "name": name, "title": title}
        return {**identity, "state": state, "since": ago(minutes), **more}

    def task(kind: str, description: str, minutes: int) -> list[Json]:
        return [
            {"id": f"{kind}-{minutes}", "kind": kind, "description": description, "started_at": ago(minutes)}
        ]

    deploy = [{"kind": "permission", "label": "approve Bash: deploy staging"}]
    edit = [{"kind": "permission", "label": "approve Edit: db/schema.sql"}]
    server = task("shell", "Serve the shop", 25)
    question = "Should I delete the old aliases file?"
    result = "A query now takes 40 ms, down from 900. All 212 tests pass."
    return [
        session("login", "Fix the redirect after login", "blocked", 4, waits=deploy, tasks=server),
        session("billing", "Add VAT to invoices", "blocked", 2, waits=edit),
        session("dotfiles", "Tidy the shell config", "idle", 9, unseen=True, reply=question),
        session("search", "Speed up the search", "idle", 6, unseen=True, reply=result),
        session("checkout", "Find a flaky test", "working", 12, tasks=task("shell", "Run it 200 times", 12)),
        session("upgrade", "Move to Django 6", "working", 7, tasks=task("subagent", "Review the changes", 7)),
        session("emails", "Translate the emails", "working", 5, tasks=task("shell", "Build the previews", 5)),
    ]
