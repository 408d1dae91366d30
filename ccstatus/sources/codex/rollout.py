"""Sums up a thread's rollout: its turn, its unanswered calls and its background commands. Pure."""

from __future__ import annotations

from ccstatus.model import fields, limits, sessions, text
from ccstatus.reading import cursors, jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, TypedDict

    from ccstatus.model.schema import EndedTask, Json, Task, Wait

    Turn = Literal["none", "open", "completed", "failed", "killed"]

    class Call(TypedDict):
        wait: Wait  # what the person is asked, should the call need them
        command: str

    class Summary(TypedDict):
        cwd: str
        version: str
        root: str  # for a subagent, the id of the person's thread
        nickname: str
        role: str
        turn: Turn
        started_at: int  # of the last turn
        since: int
        error: str
        last_event: int
        calls: dict[str, Call]
        shells: dict[str, Task]
        ended: list[EndedTask]
        last_exit: str


MARKERS = cursors.any_of(
    b'"session_meta"',
    b'"thread_settings_applied"',
    b'"task_started"',
    b'"task_complete"',
    b'"turn_aborted"',
    b'_call"',
    b'_call_output"',
    b'"process_id"',
)
_FIRST_WRITES = ("thread_settings_applied", "task_started")  # of a process that has resumed a thread
_STILL_RUNNING = "Process running with session ID "
_NEVER_ASK = ("wait", "wait_agent", "spawn_agent", "update_plan")
_STOPPED_EXITS = (130, 137, 143)  # by SIGINT, SIGKILL or SIGTERM, as from /stop
_ENDS_KEPT = 10


def new_summary() -> Summary:
    return {
        "cwd": "",
        "version": "",
        "root": "",
        "nickname": "",
        "role": "",
        "turn": "none",
        "started_at": 0,
        "since": 0,
        "error": "",
        "last_event": 0,
        "calls": {},
        "shells": {},
        "ended": [],
        "last_exit": "",
    }


def apply(summary: Summary, record: Json, loaded_at: int) -> None:
    """Updates the summary with a record. `loaded_at` is when the present process took the thread."""
    payload = fields.child(record, "payload")
    at = fields.timestamp(record)
    if record.get("type") == "session_meta" and not summary["cwd"]:  # a fork repeats its parent's
        _describe(summary, payload, at)
    if record.get("type") not in ("event_msg", "response_item"):
        return
    if payload.get("type") in _FIRST_WRITES and summary["last_event"] < loaded_at <= at:
        abandon(summary)
    match payload.get("type"):
        case "task_started":
            _set_turn(summary, "open", at)
            summary["started_at"] = at
        case "task_complete":
            _set_turn(summary, "failed" if payload.get("error") else "completed", at)
            summary["error"] = _error_message(fields.child(payload, "error"))
        case "turn_aborted":
            _set_turn(summary, "killed", at)
        case "function_call" | "custom_tool_call" if payload.get("name") not in _NEVER_ASK:
            if len(summary["calls"]) < limits.TASKS_PER_SESSION:
                summary["calls"][fields.text(payload, "call_id")] = _call(payload, at)
        case "function_call_output" | "custom_tool_call_output":
            if call := summary["calls"].pop(fields.text(payload, "call_id"), None):
                _start_shell(summary, call, fields.text(payload, "output"))
        case "item_completed":
            _end_shell(summary, fields.child(payload, "item"), at)
    summary["last_event"] = at


def abandon(summary: Summary) -> None:
    """Drops the turn and the commands of an earlier process, since they ended with it."""
    _set_turn(summary, "none", summary["since"])
    summary.update({"shells": {}, "ended": []})


def _describe(summary: Summary, meta: Json, at: int) -> None:
    summary["cwd"] = fields.text(meta, "cwd")[: limits.PATH_CHARACTERS]
    summary["since"] = at
    summary["version"] = text.label(fields.text(meta, "cli_version"))
    if parent := fields.text(meta, "parent_thread_id"):
        session_id = fields.text(meta, "session_id")
        summary["root"] = text.label(parent if session_id in ("", meta.get("id")) else session_id)
        summary["nickname"] = text.label(fields.text(meta, "agent_nickname"))
        summary["role"] = text.label(fields.text(meta, "agent_role"))


def _set_turn(summary: Summary, turn: Turn, at: int) -> None:
    summary.update({"turn": turn, "since": at, "error": "", "calls": {}})


def _error_message(error: Json) -> str:
    """The text of an error. An API's refusal comes as the JSON of its response."""
    message = fields.text(error, "message")
    return text.label(fields.text(fields.child(_decoded(message), "error"), "message") or message)


def _call(payload: Json, at: int) -> Call:
    tool = fields.text(payload, "name")
    arguments = _decoded(fields.text(payload, "arguments"))
    if tool == "request_user_input":
        questions = fields.children(arguments, "questions")
        question = text.label(fields.text(questions[0], "question")) if questions else ""
        return {"wait": {"kind": "question", "label": question, "since": at}, "command": ""}
    command = text.label(fields.text(arguments, "cmd"))
    path = fields.text(payload, "input").partition(" File: ")[2].partition("\n")[0]
    if command:
        tool = f"command: {command}"
    elif tool == "apply_patch" and path:
        tool = f"{tool}: {path}"
    wait: Wait = {"kind": "permission", "label": text.label(f"approve {tool}"), "since": at}
    return {"wait": wait, "command": command}


def _decoded(encoded: str) -> Json:
    found = jsonl.parse(encoded.encode(errors="replace")) if encoded.startswith("{") else []
    return found[0] if found else {}


def _start_shell(summary: Summary, call: Call, output: str) -> None:
    heading = output.partition("\nOutput:")[0]  # the command itself could print anything
    id = heading.partition(_STILL_RUNNING)[2].partition("\n")[0]
    has_room = len(summary["shells"]) < limits.TASKS_PER_SESSION
    if call["command"] and id.isdecimal() and id != summary["last_exit"] and has_room:
        summary["shells"][id] = sessions.new_task(id, "shell", call["wait"]["since"], call["command"])
        summary["shells"][id]["command"] = call["command"]


def _end_shell(summary: Summary, item: Json, at: int) -> None:
    summary["last_exit"] = id = fields.text(item, "process_id")  # it can overtake the call's own output
    if shell := summary["shells"].pop(id, None):
        status = "killed" if item.get("exit_code") in _STOPPED_EXITS else fields.text(item, "status")
        summary["ended"].append(sessions.ended(shell, text.label(status) or "ended", at))
        del summary["ended"][:-_ENDS_KEPT]
