"""What a thread's rollout says: its turn, its unanswered calls and its background commands. Pure."""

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

    class Track(TypedDict):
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


def new_track() -> Track:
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


def apply(track: Track, record: Json, loaded_at: int) -> None:
    """`loaded_at` is when the present process took the thread. The rollout has no record of that."""
    payload, at = fields.child(record, "payload"), fields.timestamp(record)
    if record.get("type") == "session_meta" and not track["cwd"]:  # a fork repeats its parent's
        _describe(track, payload, at)
    if record.get("type") not in ("event_msg", "response_item"):
        return
    if payload.get("type") in _FIRST_WRITES and track["last_event"] < loaded_at <= at:
        abandon(track)
    match payload.get("type"):
        case "task_started":
            _set_turn(track, "open", at)
            track["started_at"] = at
        case "task_complete":
            _set_turn(track, "failed" if payload.get("error") else "completed", at)
            track["error"] = _error_message(fields.child(payload, "error"))
        case "turn_aborted":
            _set_turn(track, "killed", at)
        case "function_call" | "custom_tool_call" if payload.get("name") not in _NEVER_ASK:
            if len(track["calls"]) < limits.TASKS_PER_SESSION:
                track["calls"][fields.text(payload, "call_id")] = _call(payload, at)
        case "function_call_output" | "custom_tool_call_output":
            if call := track["calls"].pop(fields.text(payload, "call_id"), None):
                _start_shell(track, call, fields.text(payload, "output"))
        case "item_completed":
            _end_shell(track, fields.child(payload, "item"), at)
    track["last_event"] = at


def abandon(track: Track) -> None:
    """All so far was an earlier process's doing, and ended with it."""
    _set_turn(track, "none", track["since"])
    track["shells"], track["ended"] = {}, []


def _describe(track: Track, meta: Json, at: int) -> None:
    track["cwd"], track["since"] = fields.text(meta, "cwd")[: limits.PATH_CHARACTERS], at
    track["version"] = text.label(fields.text(meta, "cli_version"))
    if parent := fields.text(meta, "parent_thread_id"):
        session_id = fields.text(meta, "session_id")
        track["root"] = text.label(parent if session_id in ("", meta.get("id")) else session_id)
        track["nickname"] = text.label(fields.text(meta, "agent_nickname"))
        track["role"] = text.label(fields.text(meta, "agent_role"))


def _set_turn(track: Track, turn: Turn, at: int) -> None:
    track["turn"], track["since"], track["error"], track["calls"] = turn, at, "", {}


def _error_message(error: Json) -> str:
    """An API's refusal comes as the JSON of its response."""
    message = fields.text(error, "message")
    return text.label(fields.text(fields.child(_decoded(message), "error"), "message") or message)


def _call(payload: Json, at: int) -> Call:
    tool, arguments = fields.text(payload, "name"), _decoded(fields.text(payload, "arguments"))
    if tool == "request_user_input":
        questions = fields.children(arguments, "questions")
        question = text.label(fields.text(questions[0], "question")) if questions else ""
        return {"wait": {"kind": "question", "label": question, "since": at}, "command": ""}
    command = text.label(fields.text(arguments, "cmd"))
    if command:
        action = f"command: {command}"
    else:
        path = fields.text(payload, "input").partition(" File: ")[2].partition("\n")[0]
        action = f"{tool}: {path}" if tool == "apply_patch" and path else tool
    return {
        "wait": {"kind": "permission", "label": text.label(f"approve {action}"), "since": at},
        "command": command,
    }


def _decoded(encoded: str) -> Json:
    found = jsonl.parse(encoded.encode(errors="replace")) if encoded.startswith("{") else []
    return found[0] if found else {}


def _start_shell(track: Track, call: Call, output: str) -> None:
    heading = output.partition("\nOutput:")[0]  # the command itself could print anything
    id = heading.partition(_STILL_RUNNING)[2].partition("\n")[0]
    has_room = len(track["shells"]) < limits.TASKS_PER_SESSION
    if call["command"] and id.isdecimal() and id != track["last_exit"] and has_room:
        track["shells"][id] = sessions.new_task(id, "shell", call["wait"]["since"], call["command"])
        track["shells"][id]["command"] = call["command"]


def _end_shell(track: Track, item: Json, at: int) -> None:
    track["last_exit"] = id = fields.text(item, "process_id")  # it can overtake the call's own output
    if shell := track["shells"].pop(id, None):
        status = "killed" if item.get("exit_code") in _STOPPED_EXITS else fields.text(item, "status")
        track["ended"].append(sessions.ended(shell, text.label(status) or "ended", at))
        del track["ended"][:-_ENDS_KEPT]
