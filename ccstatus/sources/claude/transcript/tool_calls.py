"""Finds the calls of a transcript's last reply, and puts a call into a few words."""

import itertools
from collections.abc import Iterator
from typing import TypedDict

from ccstatus import probes
from ccstatus.model import fields, text
from ccstatus.model.schema import Json, WaitKind
from ccstatus.probes import Stamp
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude.transcript.last_turn import records, turn_after
from ccstatus.sources.claude.transcript.task_events import blocks


class Call(TypedDict):
    id: str
    tool: str
    kind: WaitKind
    label: str  # what the person is asked, if it needs them
    step: str  # the tool and its subject
    description: str
    command: str
    in_background: bool
    is_recorded: bool  # False if only its `call-started` is written yet
    allowed_at: int  # 0 while it may still be asking
    answered_at: int  # 0 while it has no result


AGENT_TOOLS = ("Agent", "Task")  # their `description` names the subagent
_SUBJECTS = ("command", "file_path", "notebook_path", "url", "pattern", "query", "path", "skill")
_RECORDS_BEFORE_REPLY = 40  # `call-started` can be written ahead of a whole batch of messages
_CALLS = 50


def of_last_reply(scan: Scan, path: str, stamp: Stamp | None, *, of_agent: bool = False) -> list[Call]:
    """The calls of the last reply, in order. Empty if the turn is over."""
    if not stamp:
        return []
    size = stamp[probes.SIZE]
    return scan.memo(("calls", path), stamp, lambda: _calls(records(path, size, of_agent), of_agent))


def open_calls(path: str) -> list[Call]:
    """The calls in progress in a session's transcript, for use outside a scan. Raises OSError."""
    last_first = records(path, probes.stamp(path)[probes.SIZE], of_agent=False)
    return [call for call in _calls(last_first, of_agent=False) if not call["answered_at"]]


def describe(tool: str, arguments: Json) -> tuple[WaitKind, str]:
    """What the person is asked when this call needs them."""
    if tool == "AskUserQuestion":
        questions = fields.children(arguments, "questions")
        return "question", text.label(fields.text(questions[0], "question")) if questions else ""
    if tool == "ExitPlanMode":
        heading = fields.text(arguments, "plan").lstrip("# \n").partition("\n")[0]
        return "plan", text.label(_joined("approve plan", heading))
    return "permission", text.label(f"approve {step(tool, arguments)}")


def step(tool: str, arguments: Json) -> str:
    """The tool and its command, file or URL. What the model says of a call never stands in for those."""
    keys = ("description",) if tool in AGENT_TOOLS else _SUBJECTS
    subject = next(filter(None, (fields.text(arguments, key).strip() for key in keys)), "")
    return _joined(tool.removeprefix("mcp__").replace("__", "/"), subject)


def description(arguments: Json) -> str:
    """A command's own account of itself, or nothing."""
    return text.label(fields.text(arguments, "description")) if "command" in arguments else ""


def form(server: str, message: str = "") -> str:
    return text.label(f"{server} asks: {message}" if message else f"fill in a form for {server}")


def mcp_server(tool: str) -> str:
    return tool.split("__")[1] if tool.startswith("mcp__") else ""


def _joined(action: str, subject: str) -> str:
    return f"{action}: {subject}" if subject else action


def _calls(last_first: Iterator[Json], of_agent: bool) -> list[Call]:
    asked: dict[str, Json] = {}
    started: dict[str, Json] = {}
    answered: dict[str, int] = {}
    reply_ids = set()
    reply_start = 0
    for record in last_first:
        at = fields.timestamp(record) or 1
        if results := blocks(record, "tool_result"):
            answered |= {fields.text(block, "tool_use_id"): at for block in results}
        elif record.get("type") == "call-started":
            started[fields.text(record, "toolUseId")] = record
        elif record.get("type") == "declined-call":
            answered[fields.text(fields.child(record, "call"), "id")] = at
        elif turn := turn_after(record, of_agent):
            reply_ids.add(fields.text(fields.child(record, "message"), "id"))
            if record["type"] != "assistant" or turn != "open" or len(reply_ids) > 1 or len(asked) > _CALLS:
                reply_start = at
                break
            asked |= {fields.text(use, "id"): use for use in reversed(blocks(record, "tool_use"))}
    for record in itertools.islice(last_first, 0 if of_agent else _RECORDS_BEFORE_REPLY):
        id = fields.text(record, "toolUseId")
        if record.get("type") == "call-started" and (id in asked or fields.timestamp(record) > reply_start):
            started[id] = record
    return [
        _call(id, use, id in asked, started.get(id), answered.get(id, 0))
        for id, use in reversed((asked | started).items())
    ]


def _call(id: str, use: Json, is_recorded: bool, started: Json | None, answered_at: int) -> Call:
    tool = text.label(fields.text(use, "name"))
    arguments = fields.child(use, "input")
    kind, label = describe(tool, arguments)
    return {
        "id": text.label(id),
        "tool": tool,
        "kind": kind,
        "label": label,
        "step": text.label(step(tool, arguments)),
        "description": description(arguments),
        "command": text.label(fields.text(arguments, "command")),
        "in_background": tool == "Monitor" or arguments.get("run_in_background") is True,
        "is_recorded": is_recorded,
        "allowed_at": (fields.timestamp(started) or 1) if started else 0,
        "answered_at": answered_at,
    }
