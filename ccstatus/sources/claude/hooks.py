"""Keeps the labels from the optional hooks, for prompts whose call is not in the transcript yet."""

from ccstatus import probes, store
from ccstatus.model import fields, text
from ccstatus.model.schema import Json, WaitKind
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude import registry
from ccstatus.sources.claude.registry import Entry
from ccstatus.sources.claude.transcript import labels

_FOLDER = "labels"
_EARLY_MS = 3000  # a hook can run just before the registry says `waiting`
_KEPT_MS = 7 * 24 * 3600_000


def save(scan: Scan, payload: Json) -> None:
    """Keeps a hook's label, tied to the wait that the registry shows now."""
    kind: WaitKind
    if payload.get("hook_event_name") == "PermissionRequest" and fields.text(payload, "tool_name"):
        kind, label = labels.describe(fields.text(payload, "tool_name"), fields.child(payload, "tool_input"))
    elif payload.get("hook_event_name") == "Elicitation" and fields.text(payload, "mcp_server_name"):
        server, message = fields.text(payload, "mcp_server_name"), fields.text(payload, "message")
        kind, label = "elicitation", labels.form(server, message)
    else:
        return
    session_id = fields.text(payload, "session_id")
    agent = text.label(fields.text(payload, "agent_id"))
    for root in registry.roots(scan):
        for pid, entry in registry.entries(scan, root):
            if entry and entry["session_id"] == session_id and not registry.why_left_out(scan, pid, entry):
                wait = entry["status_since"] if entry["status"] == "waiting" else None
                note = {"session": session_id, "agent": agent, "kind": kind, "label": label, "wait": wait}
                note["description"] = labels.description(fields.child(payload, "tool_input"))
                times = {"at": scan.now, "until": scan.now + _KEPT_MS}
                store.put(f"{_FOLDER}/{probes.digest(pid, agent, label)}", {**note, **times})


def of_waits(scan: Scan, entries: list[Entry]) -> dict[str, list[Json]]:
    """By session id, the labels that came during its present wait, oldest first. Removes the rest."""
    by_id = {entry["session_id"]: entry for entry in entries if entry["status"] == "waiting"}
    found: dict[str, list[Json]] = {}
    for name, note in store.current(scan, _FOLDER).items():
        entry, at = by_id.get(fields.text(note, "session")), fields.number(note, "at")
        if entry and _belongs(note, at, entry["status_since"]):
            found.setdefault(entry["session_id"], []).append(note)
        elif at < scan.now - _EARLY_MS:
            store.remove(name)
    return {id: sorted(some, key=lambda note: fields.number(note, "at")) for id, some in found.items()}


def _belongs(note: Json, at: int, wait_since: int) -> bool:
    return note.get("wait") == wait_since or (note.get("wait") is None and abs(wait_since - at) <= _EARLY_MS)
