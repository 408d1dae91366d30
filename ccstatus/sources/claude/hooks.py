"""Keeps the labels from the optional hooks, for prompts whose call is not in the transcript yet."""

from ccstatus import probes, store
from ccstatus.model import fields, text
from ccstatus.model.schema import Json, WaitKind
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude import locate, registry
from ccstatus.sources.claude.registry import Entry
from ccstatus.sources.claude.transcript import tool_calls

_EARLY_MS = 3000  # a hook can run just before the registry says `waiting`
_KEPT_MS = 7 * 24 * 3600_000


def save(scan: Scan, payload: Json) -> None:
    """Keeps a hook's label, tied to the wait that the registry shows now."""
    event, arguments = payload.get("hook_event_name"), fields.child(payload, "tool_input")
    kind: WaitKind
    if event == "PermissionRequest" and (tool := fields.text(payload, "tool_name")):
        kind, label = tool_calls.describe(tool, arguments)
    elif event == "Elicitation" and (server := fields.text(payload, "mcp_server_name")):
        kind, label = "elicitation", tool_calls.form(server, fields.text(payload, "message"))
    else:
        return
    session_id = fields.text(payload, "session_id")
    agent = text.label(fields.text(payload, "agent_id"))
    for root in registry.roots(scan):
        for pid, entry in registry.entries(scan, root):
            if entry and entry.session_id == session_id and not registry.why_left_out(scan, entry):
                wait = entry.status_since if entry.status == "waiting" else None
                note = {"session": session_id, "agent": agent, "kind": kind, "label": label, "wait": wait}
                note["description"] = tool_calls.description(arguments)
                times = {"at": scan.now, "until": scan.now + _KEPT_MS}
                store.put(f"{locate.HOOK_LABELS}/{probes.digest(pid, agent, label)}", {**note, **times})


def of_waits(scan: Scan, notes: dict[str, Json], entries: list[Entry]) -> dict[str, list[Json]]:
    """By session id, the labels that came during its present wait, oldest first. Removes the rest."""
    by_id = {entry.session_id: entry for entry in entries if entry.status == "waiting"}
    found: dict[str, list[Json]] = {}
    for name, note in notes.items():
        entry, at = by_id.get(fields.text(note, "session")), fields.number(note, "at")
        if entry and _belongs(note, at, entry.status_since):
            found.setdefault(entry.session_id, []).append(note)
        elif at < scan.now - _EARLY_MS:
            store.remove(name)
    return {id: sorted(some, key=lambda note: fields.number(note, "at")) for id, some in found.items()}


def _belongs(note: Json, at: int, wait_since: int) -> bool:
    return note.get("wait") == wait_since or (note.get("wait") is None and abs(wait_since - at) <= _EARLY_MS)
