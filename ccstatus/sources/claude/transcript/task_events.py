"""Finds the starts and ends of background tasks, and the scheduled jobs, in one transcript record. Pure."""

import zlib
from collections.abc import Iterator
from typing import Literal, NotRequired, TypedDict

from ccstatus.model import fields, limits, text
from ccstatus.model.schema import Json, TaskKind
from ccstatus.reading import cursors


class Start(TypedDict):
    event: Literal["start"]
    id: str
    kind: TaskKind
    at: int
    description: str
    owner: NotRequired[str]  # the agent that started it, if not the main thread
    workflow: NotRequired[str]  # that the owner works for
    place: NotRequired[tuple[str, int]]  # the file and offset of its record, until its call is looked up
    output: NotRequired[str]
    call_id: NotRequired[str]
    resumed: NotRequired[bool]  # an agent works again under the same id
    inferred: NotRequired[bool]  # from other files; a record of the start may still come
    timeout: NotRequired[int]  # of a monitor
    run_id: NotRequired[str]  # of a workflow
    run_folder: NotRequired[str]
    name: NotRequired[str]  # of a teammate
    team: NotRequired[str]
    command: NotRequired[str]  # these three are added when it is first shown
    agent_type: NotRequired[str]
    transcript: NotRequired[str]


# `queued` and `delivered` are two copies of one notification, and `typed` is the person's quote of one.
# `inferred` ends come from other files, and a later record may know the status better.
Carrier = Literal["result", "queued", "delivered", "typed", "inferred"]


class End(TypedDict):
    event: Literal["end"]
    id: str  # or a teammate's name
    status: str
    at: int
    carrier: Carrier
    checksum: int  # of a notification's text


class Job(TypedDict):
    event: Literal["job"]
    id: str
    at: int
    due: int  # its first run; 0 cancels it
    until: int  # when a recurring one expires, or 0
    recurs: bool
    call_id: str
    cron: str  # filled in from its call


UNEXPLAINED = "ended"  # the status of a task that is over, when nothing says how
NOTICE = "<task-notification>"
_SHELL_OUTPUT = "<bash-stdout>"
_TEAMMATE_MESSAGE = "<teammate-message "
_MOVED_MCP_CALL = "moved to the background as task "
_WAKE_UP = "wake-up"  # the id of that job; a session has one at most

# Each leading marker costs a pass over every byte, and a single character is found fastest.
_TAGS = tuple(tag.encode() for tag in (NOTICE, _SHELL_OUTPUT, _TEAMMATE_MESSAGE))
# Inside a JSON string a quote is escaped, so what a tool printed cannot pass for one of the quoted words.
MARKERS = cursors.followed_by(b"<", anywhere=_TAGS) + cursors.followed_by(
    b'"toolUseResult"',
    anywhere=(
        *(b'"backgroundTaskId"', b'"async_launched"', b'"resumedAgentId"', b'"teammate_spawned"'),
        *(b'"task_id"', b'"shell_id"'),
    ),
    near=(
        *(b'"timeoutMs"', b'"shellId"', b'"forked"', b'"scheduledFor"', b'{"id"', b'"nextFireAt"'),
        *(_MOVED_MCP_CALL.encode(), b" found with ID: ", b" is not running"),
    ),
)

# A `!` command and the calls of workflow agents have no `toolUseResult`: only these words tell of a start.
_STARTS_IN_WORDS: dict[str, TaskKind] = {
    "Command running in background with ID: ": "shell",
    "backgrounded by user with ID: ": "shell",
    "moved to the background (ID: ": "shell",
    "Monitor started (task ": "monitor",
}
WORDED_MARKERS = MARKERS + cursors.any_of(*map(str.encode, _STARTS_IN_WORDS))

_UNFINISHED = ("", "running", "pending", "async_launched", "teammate_spawned")
_STILL_RUNNING = "__orphan_summary_live__:"


def in_record(record: Json, at: int) -> Iterator[Start | End | Job]:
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
        sent_at = fields.number(record, "sentAtMs") or at
        for content in message_texts(record):
            yield from _in_notice(content, sent_at, "typed" if _is_human(record) else "delivered")
            if content.startswith(_SHELL_OUTPUT):
                last_line = _between(content, _SHELL_OUTPUT, "</bash-stdout>").rstrip().rpartition("\n")[2]
                yield from _in_words(last_line, {}, at)
            elif not _is_human(record):
                yield from _in_teammate_messages(content, sent_at)
        yield from _in_result(record.get("toolUseResult"), next(iter(blocks(record, "tool_result")), {}), at)


def blocks(record: Json, kind: str) -> list[Json]:
    """The blocks of that type in a record's message."""
    content = fields.children(fields.child(record, "message"), "content")
    return [block for block in content if block.get("type") == kind]


def message_texts(record: Json) -> list[str]:
    return texts(fields.child(record, "message").get("content"))


def texts(content: object) -> list[str]:
    """The text of a message, which is either a string or a list of blocks."""
    if isinstance(content, str):
        return [content]
    return [fields.text(block, "text") for block in blocks({"message": {"content": content}}, "text")]


def start(id: str, kind: TaskKind, at: int, description: str = "") -> Start:
    return Start(event="start", id=text.label(id), kind=kind, at=at, description=text.label(description))


def end(id: str, status: str, at: int, carrier: Carrier = "result", checksum: int = 0) -> End:
    id, status = text.label(id), text.label(status)
    return End(event="end", id=id, status=status, at=at, carrier=carrier, checksum=checksum)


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
            yield end(id, status, at, carrier, checksum)


def _in_teammate_messages(content: str, at: int) -> Iterator[End]:
    """A teammate gets no task notification. It tells its lead when it comes to rest."""
    for message in content.split(_TEAMMATE_MESSAGE)[1:]:
        head, _, body = message.partition(">")
        if body.lstrip().startswith('{"type":"idle_notification"'):
            sent_at = fields.timestamp({"timestamp": _between(body, '"timestamp":"', '"')})
            yield end(_between(head, 'teammate_id="', '"'), "completed", sent_at or at)


def _in_result(result: object, block: Json, at: int) -> Iterator[Start | End | Job]:
    said = "".join(texts(block.get("content")))[:2000]
    if isinstance(result, dict):
        if started := _start_in_object(result, at):
            yield _with_call(started, block, said)
        else:
            yield from _ends_in_object(result, at)
            yield from _jobs_in_object(result, block, at)
    elif isinstance(result, str):
        yield from _ends_in_refusal(result, at)
    elif isinstance(result, list):
        words = "".join(texts(result))[:500]
        if words.startswith("MCP tool ") and (id := _id_after(words, _MOVED_MCP_CALL)):
            yield _with_call(start(id, "task", at, _between(words, '"', '"')), block, "")
    else:
        yield from _in_words(said.partition("\n")[0], block, at)


def _in_words(line: str, block: Json, at: int) -> Iterator[Start]:
    for words, kind in _STARTS_IN_WORDS.items():
        if line.startswith(("Command ", "Monitor ")) and (id := _id_after(line, words)):
            yield _with_call(start(id, kind, at), block, line)


def _with_call(started: Start, block: Json, said: str) -> Start:
    """Adds the call that started a task, and its output file if only the result's text names that."""
    stem = _between(said, "Output is being written to: ", ".output")
    output = started.get("output") or (f"{stem}.output" if stem else "")
    started["output"] = text.label(output, limits.PATH_CHARACTERS)
    started["call_id"] = text.label(fields.text(block, "tool_use_id"))
    return started


def _start_in_object(result: Json, at: int) -> Start | None:
    status = result.get("status")
    agent_id = fields.text(result, "agentId")
    task_id = fields.text(result, "taskId")
    if id := fields.text(result, "backgroundTaskId"):
        return start(id, "shell", at) | {"output": fields.text(result, "backgroundOutputPath")}
    if id := fields.text(result, "resumedAgentId"):
        return start(id, "subagent", at) | {"resumed": True}
    if agent_id and (status in ("async_launched", "teammate_spawned") or result.get("background") is True):
        started = start(agent_id, "subagent", at, fields.text(result, "description"))
        started["output"] = fields.text(result, "outputFile")
        if status == "teammate_spawned":
            started["resumed"] = True  # a name, and so an id, can be used again
            started["name"] = text.label(fields.text(result, "name")) or started["id"]
            started["team"] = text.label(fields.text(result, "team_name"))
        return started
    if task_id and status == "async_launched":
        kind: TaskKind = "workflow" if result.get("taskType") in ("local_workflow", None) else "task"
        description = fields.text(result, "summary") or fields.text(result, "workflowName")
        started = start(task_id, kind, at, description)
        started["run_id"] = text.label(fields.text(result, "runId"))
        started["run_folder"] = text.label(fields.text(result, "transcriptDir"), limits.PATH_CHARACTERS)
        return started
    if task_id and "timeoutMs" in result:  # to-do items have a taskId too
        timeout = 0 if result.get("persistent") else fields.number(result, "timeoutMs")
        return start(task_id, "monitor", at) | {"timeout": timeout}
    return None


def _ends_in_object(result: Json, at: int) -> Iterator[End]:
    polled = fields.child(result, "task")  # TaskOutput
    for about, key in ((polled, "task_id"), (result, "shellId")):  # the second is BashOutput
        if (id := fields.text(about, key)) and (status := fields.text(about, "status")) not in _UNFINISHED:
            yield end(id, status, at)
    stopped = fields.text(result, "task_id") or fields.text(result, "shell_id")  # TaskStop, KillShell
    if stopped and "message" in result and result.get("success") is not False:
        yield end(stopped, "stopped", at)


def _ends_in_refusal(error: str, at: int) -> Iterator[End]:
    """A failed attempt to stop a task says that it was over already."""
    error = error[:300].removeprefix("Error: ")
    if error.startswith(("No task found with ID: ", "No shell found with ID: ")):
        yield end(_id_after(error, "ID: "), UNEXPLAINED, at)
    elif error.startswith(("Task ", "Shell ")) and error.split(" ", 2)[-1].startswith("is not running"):
        yield end(_id_after(error, " "), _between(error, "status: ", ")") or UNEXPLAINED, at)


def _jobs_in_object(result: Json, block: Json, at: int) -> Iterator[Job]:
    """ScheduleWakeup's result has `scheduledFor`, CronCreate's `nextFireAt`, and CronDelete's only an id."""
    if "scheduledFor" in result or "nextFireAt" in result or result.keys() == {"id"}:
        lifetime = fields.number(result, "maxAgeMs")
        yield {
            "event": "job",
            "id": _WAKE_UP if "scheduledFor" in result else text.label(fields.text(result, "id")),
            "at": at,
            "due": fields.number(result, "scheduledFor") or fields.number(result, "nextFireAt"),
            "until": at + lifetime if lifetime else 0,
            "recurs": result.get("recurring") is True,
            "call_id": text.label(fields.text(block, "tool_use_id")),
            "cron": "",
        }


def _between(whole: str, opening: str, closing: str) -> str:
    inside, closed, _ = whole.partition(opening)[2].partition(closing)
    return inside if closed else ""


def _id_after(whole: str, words: str) -> str:
    return whole.partition(words)[2].partition(" ")[0].rstrip(".,)\n")
