"""What one transcript record says about background tasks. Pure."""

from __future__ import annotations

import zlib

from ccstatus.model import fields, limits, text
from ccstatus.reading import cursors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Literal, TypedDict

    from ccstatus.model.schema import Json, TaskKind

    class Start(TypedDict):
        event: Literal["start"]
        id: str
        kind: TaskKind
        at: int
        resumed: bool
        call_id: str
        description: str
        output: str
        timeout: int
        run_id: str
        run_folder: str

    # `queued` and `delivered` are two copies of one notification. `typed` is the person's quote of one.
    Carrier = Literal["result", "queued", "delivered", "typed"]

    class End(TypedDict):
        event: Literal["end"]
        id: str
        status: str
        at: int
        carrier: Carrier
        checksum: int  # of a notification's text


UNEXPLAINED = "ended"  # the status of a task that is over, when nothing says how
NOTICE = "<task-notification>"
_MOVED_MCP_CALL = "moved to the background as task "
# Inside a JSON string a quote is escaped, so what a tool printed cannot pass for one of the quoted words.
MARKERS = cursors.any_of(NOTICE.encode()) + cursors.followed_by(
    b'"toolUseResult"',
    anywhere=(b'"backgroundTaskId"', b'"async_launched"', b'"resumedAgentId"', b'"task_id"', b'"shell_id"'),
    near=(b'"timeoutMs"', b'"shellId"', _MOVED_MCP_CALL.encode(), b" found with ID: ", b" is not running"),
)

# The results of workflow agents have no `toolUseResult`: only these words tell of a start.
_STARTS_IN_WORDS: dict[str, TaskKind] = {
    "Command running in background with ID: ": "shell",
    "moved to the background (ID: ": "shell",
    "Monitor started (task ": "monitor",
}
WORKFLOW_AGENT_MARKERS = MARKERS + cursors.any_of(*map(str.encode, _STARTS_IN_WORDS))

_UNFINISHED = ("", "running", "pending", "async_launched", "teammate_spawned")
_STILL_RUNNING = "__orphan_summary_live__:"


def in_record(record: Json, at: int, *, in_workflow: bool) -> Iterator[Start | End]:
    kind = record.get("type")
    if kind == "queue-operation" and record.get("operation") == "enqueue":
        content = fields.text(record, "content")
        # Typed text is queued with the same fields. A bare quote gives itself away by its shape.
        if content.startswith(f"{NOTICE}\n") or "<summary>" in content:
            yield from _in_notice(content, at, "queued")
    elif kind == "attachment":
        attachment = fields.child(record, "attachment")
        if attachment.get("type") == "queued_command":
            typed = _is_human(attachment) or attachment.get("commandMode") == "prompt"
            for content in texts(attachment.get("prompt")):
                yield from _in_notice(content, at, "typed" if typed else "delivered")
    elif kind == "user":
        message = fields.child(record, "message")
        for content in texts(message.get("content")):
            sent = fields.number(record, "sentAtMs") or at
            yield from _in_notice(content, sent, "typed" if _is_human(record) else "delivered")
        if "toolUseResult" in record or in_workflow:
            results = [b for b in fields.children(message, "content") if b.get("type") == "tool_result"]
            yield from _in_result(record.get("toolUseResult"), results[0] if results else {}, at)


def texts(content: object) -> list[str]:
    """The text of a message, which is either a string or a list of blocks."""
    if isinstance(content, str):
        return [content]
    blocks = fields.children({"content": content}, "content")
    return [fields.text(block, "text") for block in blocks if block.get("type") == "text"]


def _is_human(record: Json) -> bool:
    return fields.child(record, "origin").get("kind") == "human"


def _in_notice(content: str, at: int, carrier: Carrier) -> Iterator[End]:
    if not content.startswith(NOTICE):
        return
    # What follows the head quotes the task's own words, unescaped in older clients.
    head = content.partition("<summary>")[0].partition("<event>")[0].partition("<result>")[0]
    status = _between(head, "<status>", "</status>")
    last_event_line = _between(content, "<event>", "</event>").rstrip().rpartition("\n")[2]
    if not status and last_event_line.startswith(("[Monitor expired after ", "[Monitor timed out")):
        status = "expired"
    if status in _UNFINISHED:
        return
    checksum = zlib.crc32(content.strip().encode(errors="replace"))
    ids = dict.fromkeys(part.partition("</task-id>")[0].strip() for part in head.split("<task-id>")[1:])
    for id in ids:
        if not id.startswith("__") and _STILL_RUNNING + id not in ids:
            yield _end(id, status, at, carrier, checksum)


def _in_result(result: object, block: Json, at: int) -> Iterator[Start | End]:
    said = "".join(texts(block.get("content")))[:2000]
    output_stem = _between(said, "Output is being written to: ", ".output")
    start: Start = {
        "event": "start",
        "id": "",
        "kind": "shell",
        "at": at,
        "resumed": False,
        "call_id": text.label(fields.text(block, "tool_use_id")),
        "description": "",
        "output": f"{output_stem}.output" if output_stem else "",
        "timeout": 0,
        "run_id": "",
        "run_folder": "",
    }
    if isinstance(result, dict):
        _fill_start(start, result)
        if not start["id"]:
            yield from _ends_in_object(result, at)
    elif isinstance(result, str):
        yield from _ends_in_refusal(result, at)
    elif isinstance(result, list):
        words = "".join(texts(result))[:500]
        if words.startswith("MCP tool "):
            start["id"], start["kind"] = _id_after(words, _MOVED_MCP_CALL), "task"
            start["description"] = _between(words, '"', '"')
    elif said.startswith(("Command ", "Monitor ")):
        for words, kind in _STARTS_IN_WORDS.items():
            if id := _id_after(said.partition("\n")[0], words):
                start["id"], start["kind"] = id, kind
    if start["id"]:
        start["id"], start["description"] = text.label(start["id"]), text.label(start["description"])
        start["output"] = text.label(start["output"], limits.PATH_CHARACTERS)
        yield start


def _fill_start(start: Start, result: Json) -> None:
    launched = result.get("status") == "async_launched"
    if id := fields.text(result, "backgroundTaskId"):
        start["output"] = fields.text(result, "backgroundOutputPath") or start["output"]
    elif id := fields.text(result, "resumedAgentId"):
        start["kind"], start["resumed"] = "subagent", True
    elif launched and (id := fields.text(result, "agentId")):
        start["kind"], start["output"] = "subagent", fields.text(result, "outputFile")
        start["description"] = fields.text(result, "description")
    elif launched and (id := fields.text(result, "taskId")):
        start["run_id"] = text.label(fields.text(result, "runId"))
        start["run_folder"] = text.label(fields.text(result, "transcriptDir"), limits.PATH_CHARACTERS)
        start["kind"] = "workflow" if result.get("taskType") in ("local_workflow", None) else "task"
        start["description"] = fields.text(result, "summary") or fields.text(result, "workflowName")
    elif "timeoutMs" in result and (id := fields.text(result, "taskId")):  # to-do items have a taskId too
        start["kind"] = "monitor"
        start["timeout"] = 0 if result.get("persistent") else fields.number(result, "timeoutMs")
    start["id"] = id


def _ends_in_object(result: Json, at: int) -> Iterator[End]:
    polled = fields.child(result, "task")  # TaskOutput
    finished = (
        (fields.text(polled, "task_id"), polled),
        (fields.text(result, "shellId"), result),  # BashOutput
    )
    for id, about in finished:
        if id and (status := fields.text(about, "status")) not in _UNFINISHED:
            yield _end(id, status, at)
    stopped = fields.text(result, "task_id") or fields.text(result, "shell_id")  # TaskStop, KillShell
    if stopped and "message" in result and result.get("success") is not False:
        yield _end(stopped, "stopped", at)


def _ends_in_refusal(error: str, at: int) -> Iterator[End]:
    """A failed attempt to stop a task says that it was over already."""
    error = error[:300].removeprefix("Error: ")
    if error.startswith(("No task found with ID: ", "No shell found with ID: ")):
        yield _end(_id_after(error, "ID: "), UNEXPLAINED, at)
    elif error.startswith(("Task ", "Shell ")) and error.split(" ", 2)[-1].startswith("is not running"):
        yield _end(_id_after(error, " "), _between(error, "status: ", ")") or UNEXPLAINED, at)


def _end(id: str, status: str, at: int, carrier: Carrier = "result", checksum: int = 0) -> End:
    id, status = text.label(id), text.label(status)
    return {"event": "end", "id": id, "status": status, "at": at, "carrier": carrier, "checksum": checksum}


def _between(whole: str, opening: str, closing: str) -> str:
    inside, closed, _ = whole.partition(opening)[2].partition(closing)
    return inside if closed else ""


def _id_after(whole: str, words: str) -> str:
    return whole.partition(words)[2].partition(" ")[0].rstrip(".,)\n")
