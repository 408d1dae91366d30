"""Writes event files for Tabby's plugin `tabby-claude-status`, which takes them in order of their names."""

import os
import tempfile
from collections.abc import Iterator

from ccstatus import probes
from ccstatus.alerts import marks
from ccstatus.alerts.marks import Marks
from ccstatus.alerts.plan import Job, Plan
from ccstatus.model import fields
from ccstatus.model.schema import Json, Result
from ccstatus.reading import jsonl
from ccstatus.system import files, process

_EVENTS = {
    "working": "UserPromptSubmit",
    "blocked": "PermissionRequest",
    "error": "PostToolUseFailure",
    "done": "Stop",
    "idle": "SessionStart",
}
_OURS = "ccstatus"  # begins the random part of a file's name, since other programs write there too
_STALE_MS = 60_000  # the plugin ignores what is older than 10 s


def pending(plan: Plan) -> Iterator[Job]:
    wanted: Marks = {}
    if plan.settings["tabby"]["enabled"]:
        folder = plan.settings["tabby"]["folder"]
        for session, state, _ in marks.wanted(plan.sessions):
            place = f"{probes.digest(None, session['agent'], session['id'])[:8]} {folder}"  # as in version 1
            about = {"session": session["id"], "cwd": session["cwd"], "folder": folder}
            wanted[place] = {"state": state, "pid": session["pid"], **about}
    yield marks.job("tabby", wanted)


def send(job: Job, result: Result) -> None:
    # The plugin finds the tab by its shell's pid, which cannot be asked for after the session's end.
    located = {
        place: {**mark, "ancestors": process.ancestry(mark["pid"])} for place, mark in job.changes.items()
    }
    marks.change_each(job, located, _tell)


def _tell(before: Json, after: Json) -> None:
    if before.get("state") == after.get("state"):
        return
    mark = after or before
    folder = fields.text(mark, "folder") or f"{tempfile.gettempdir()}/tabby-claude-status.d"
    names = [_EVENTS[after["state"]] if after else "SessionEnd"]
    if (before.get("state"), after.get("state")) == ("blocked", "working"):
        names.insert(0, _EVENTS["idle"])  # the plugin does not let working replace a question
    now = probes.now_ms()
    about = {field: mark.get(field) for field in ("session", "cwd", "ancestors")}
    for moment, name in enumerate(names, start=now):
        path = f"{folder}/{moment}-{os.getpid()}-{_OURS}{os.urandom(4).hex()}.json"
        files.replace(path, jsonl.encode({"ts": moment, "event": name, **about}))
    for name in os.listdir(folder):
        written = name.partition("-")[0]
        if f"-{_OURS}" in name and written.isdecimal() and int(written) < now - _STALE_MS:
            files.remove(f"{folder}/{name}")
