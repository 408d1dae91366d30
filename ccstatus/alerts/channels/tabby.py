"""Event files for Tabby's plugin `tabby-claude-status`, which takes them in the order of their names."""

from __future__ import annotations

import os
import secrets
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from ccstatus import probes
from ccstatus.alerts.leases import private
from ccstatus.model import fields
from ccstatus.system import files, process

if TYPE_CHECKING:
    from ccstatus.alerts.mirrors import Marks
    from ccstatus.model.schema import Json

_EVENTS = {
    "working": "UserPromptSubmit",
    "blocked": "PermissionRequest",
    "error": "PostToolUseFailure",
    "done": "Stop",
    "idle": "SessionStart",
}
_OURS = "ccstatus"  # begins the random part of a name, since other programs write here too
_STALE_MS = 60_000  # the plugin ignores what is older than 10 s


def locate(wanted: Marks) -> Marks:
    """The plugin finds the tab by its shell's pid, which cannot be asked for after the session's end."""
    return {
        place: mark | {"ancestors": [mark["pid"], *process.ancestors(mark["pid"])]}
        for place, mark in wanted.items()
    }


def change(place: str, before: Json, after: Json) -> None:
    if before.get("state") == after.get("state"):
        return
    mark = after or before
    folder = Path(fields.text(mark, "folder") or Path(tempfile.gettempdir(), "tabby-claude-status.d"))
    folder.mkdir(0o700, parents=True, exist_ok=True)
    names = [_EVENTS[after["state"]] if after else "SessionEnd"]
    if (before.get("state"), after.get("state")) == ("blocked", "working"):
        names.insert(0, _EVENTS["idle"])  # the plugin does not let working replace a question
    now = probes.now_ms()
    about = {field: mark.get(field) for field in ("session", "cwd", "ancestors")}
    for moment, name in enumerate(names, start=now):
        _write(folder, {"ts": moment, "event": name, **about})
    _prune(folder, now)


def _write(folder: Path, event: Json) -> None:
    draft = folder / f"{event['ts']}-{os.getpid()}-{_OURS}{secrets.token_hex(4)}.tmp"
    with open(draft, "xb", opener=private) as file:
        file.write(orjson.dumps(event))
    draft.rename(draft.with_suffix(".json"))


def _prune(folder: Path, now: int) -> None:
    for file in folder.glob(f"*-*-{_OURS}*"):
        written = file.name.partition("-")[0]
        if written.isdecimal() and int(written) < now - _STALE_MS:
            files.remove(str(file))
