"""How far along a session is: its to-do list, and the size of its context."""

import functools
from pathlib import Path
from typing import NamedTuple

from ccstatus import probes
from ccstatus.model import fields, limits, text
from ccstatus.model.schema import Json, Session
from ccstatus.probes import Stamp
from ccstatus.reading import jsonl

_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_ITEM_WORDS = ("activeForm", "subject", "content", "step")  # the first that an item has


class SessionProgress(NamedTuple):
    done: str = ""  # such as `3/7`; empty if nothing is left to do
    in_hand: str = ""
    context: str = ""  # such as `84k tokens`


def read(session: Session, transcript: str) -> SessionProgress:
    """Reads a session's progress from its transcript and its to-do files. Raises OSError."""
    from_transcript = _of_codex if session["agent"] == "codex" else _of_claude
    items, tokens = from_transcript(transcript, probes.stamp(transcript))
    if session["agent"] == "claude":
        items = _todo_files(Path(transcript).parent.parent.parent / "tasks", session["id"]) or items
    done = sum(item.get("status") == "completed" for item in items)
    begun = (item for item in items if item.get("status") == "in_progress")
    in_hand = next((fields.text(item, key) for item in begun for key in _ITEM_WORDS if item.get(key)), "")
    return SessionProgress(
        f"{done}/{len(items)}" if done < len(items) else "",
        text.label(in_hand),
        f"{round(tokens / 1000)}k tokens" if tokens >= 1000 else "",
    )


def _todo_files(lists: Path, session_id: str) -> list[Json]:
    """With teams on, the list has the name of the first session, and later sessions point to it."""
    team = f"session-{session_id[:8]}"
    if (pointer := lists / team / ".session-list").is_file():
        team = pointer.read_text().strip()
    files = [*lists.joinpath(session_id).glob("*.json"), *lists.joinpath(team).glob("*.json")]
    files.sort(key=lambda file: (len(file.name), file.name))  # they are numbered
    return list(filter(None, (jsonl.read_file(str(file)) for file in files)))


@functools.lru_cache(limits.SESSIONS)  # the panel asks every few seconds
def _of_claude(path: str, stamp: Stamp) -> tuple[list[Json], int]:
    """The list of an older client's last TodoWrite, and the tokens that the last reply was sent."""
    own = (record for record in jsonl.backward(path, b'"newTodos"') if not record.get("isSidechain"))
    results = (fields.child(record, "toolUseResult") for record in own)
    items = next((fields.children(result, "newTodos") for result in results if "newTodos" in result), [])
    for record in jsonl.backward(path):
        if record.get("isSidechain"):
            continue
        if record.get("subtype") == "compact_boundary":
            break  # only the next reply tells the new size
        usage = fields.child(fields.child(record, "message"), "usage")
        if tokens := sum(fields.number(usage, kind) for kind in _INPUT_TOKENS):  # a synthetic reply has none
            return items, tokens
    return items, 0


@functools.lru_cache(limits.SESSIONS)
def _of_codex(path: str, stamp: Stamp) -> tuple[list[Json], int]:
    """The last plan, and the last count of tokens."""
    calls = (fields.child(record, "payload") for record in jsonl.backward(path, b'"update_plan"'))
    arguments = next(
        (fields.text(call, "arguments") for call in calls if call.get("name") == "update_plan"), ""
    )
    plan = next(iter(jsonl.parse(arguments.encode(errors="replace"))), {})
    events = (fields.child(record, "payload") for record in jsonl.backward(path, b'"token_count"'))
    counts = (fields.child(fields.child(event, "info"), "last_token_usage") for event in events)
    return fields.children(plan, "plan"), fields.number(next(filter(None, counts), {}), "total_tokens")
