"""Sums up a thread's rollout: its turn, its unanswered calls and its background commands. Pure."""

from typing import Literal, TypedDict

from ccstatus.model import fields, limits, replies, sessions, text
from ccstatus.model.schema import EndedTask, Json, Task, Wait
from ccstatus.reading import cursors
from ccstatus.sources.codex import calls
from ccstatus.sources.codex.calls import Call

Turn = Literal["none", "open", "completed", "failed", "killed"]


class Summary(TypedDict):
    cwd: str
    version: str
    root: str  # for a subagent, the id of the person's thread
    name: str
    role: str
    first_own_record: int  # those before this ordinal are copies of the parent's
    turn: Turn
    started_at: int  # of the last turn
    prompted_at: int  # the start of the last turn that the person began
    since: int
    reply: tuple[str, bool] | None  # its end, and whether it asks something
    question: tuple[str, int] | None  # the last one since the person's prompt, and its time
    has_plan: bool  # the last turn has proposed one, and its menu was not seen to close
    error: str
    resets_at: int
    last_event: int
    calls: dict[str, Call]  # the unanswered ones
    last_call: Call | None  # the last one that was answered
    asides: dict[str, Wait]  # the unanswered questions after which the model works on
    shells: dict[str, Task]
    ended: list[EndedTask]
    last_exits: list[str]


_ASIDE_ANSWER = "<send_user_message_question_reply>"
MARKERS = cursors.any_of(
    b'"session_meta"',
    b'"thread_settings_applied"',
    b'"task_started"',
    b'"task_complete"',
    b'"turn_aborted"',
    b'_call"',
    b'_call_output"',
    b'"process_id"',
    b'"command_sessions"',
    b'"Plan"',
    _ASIDE_ANSWER.encode(),
)
_FIRST_WRITES = ("thread_settings_applied", "task_started")  # of a process that has resumed a thread
_SCRIPT_RUNNING = "Script running with cell ID "
_STOPPED_EXITS = (130, 137, 143)  # by SIGINT, SIGKILL or SIGTERM, as from /stop
_ENDS_KEPT = 10


def new_summary() -> Summary:
    return {
        "cwd": "",
        "version": "",
        "root": "",
        "name": "",
        "role": "",
        "first_own_record": 0,
        "turn": "none",
        "started_at": 0,
        "prompted_at": 0,
        "since": 0,
        "reply": None,
        "question": None,
        "has_plan": False,
        "error": "",
        "resets_at": 0,
        "last_event": 0,
        "calls": {},
        "last_call": None,
        "asides": {},
        "shells": {},
        "ended": [],
        "last_exits": [],
    }


def apply(summary: Summary, record: Json, loaded_at: int) -> None:
    """Updates the summary with a record. `loaded_at` is when the present process took the thread."""
    payload = fields.child(record, "payload")
    at = fields.timestamp(record)
    if record.get("type") == "session_meta" and not summary["cwd"]:  # a fork repeats its parent's
        _describe(summary, payload, at)
    if fields.number(record, "ordinal") < summary["first_own_record"]:
        return
    if record.get("type") == "world_state":
        _update_shells(summary, fields.child(fields.child(payload, "state"), "command_sessions"))
    if record.get("type") not in ("event_msg", "response_item"):
        return
    if payload.get("type") in _FIRST_WRITES and summary["last_event"] < loaded_at <= at:
        abandon(summary)
    match payload.get("type"):
        case "task_started":
            set_turn(summary, "open", at)
            summary["started_at"] = at
            if fields.text(fields.child(payload, "turn_attribution"), "turn_trigger") in ("", "user"):
                summary.update({"prompted_at": at, "question": None})
        case "task_complete":
            _complete_turn(summary, payload, at)
        case "turn_aborted":
            set_turn(summary, "killed", at)
        case "function_call" | "custom_tool_call" if len(summary["calls"]) < limits.TASKS_PER_SESSION:
            _open_call(summary, payload, at)
        case "function_call_output" | "custom_tool_call_output":
            _close_call(summary, payload)
        case "item_completed":
            _complete_item(summary, fields.child(payload, "item"), at)
    summary["last_event"] = at


def abandon(summary: Summary) -> None:
    """Drops the turn and the commands of an earlier process, since they ended with it."""
    set_turn(summary, "none", summary["since"])
    summary.update({"shells": {}, "ended": [], "question": None})


def _describe(summary: Summary, meta: Json, at: int) -> None:
    summary["cwd"] = fields.text(meta, "cwd")[: limits.PATH_CHARACTERS]
    summary["since"] = at
    summary["version"] = text.label(fields.text(meta, "cli_version"))
    if parent := fields.text(meta, "parent_thread_id"):
        session_id = fields.text(meta, "session_id")
        summary["root"] = text.label(parent if session_id in ("", meta.get("id")) else session_id)
        task_name = fields.text(meta, "agent_path").rpartition("/")[2]
        summary["name"] = text.label(task_name or fields.text(meta, "agent_nickname"))
        summary["first_own_record"] = fields.number(meta, "subagent_history_start_ordinal")
        summary["role"] = text.label(fields.text(meta, "agent_role"))


def set_turn(summary: Summary, turn: Turn, at: int) -> None:
    """Moves on to another turn, or to the end of this one."""
    summary.update({"turn": turn, "since": at, "calls": {}, "asides": {}})
    summary.update({"reply": None, "has_plan": False, "error": "", "resets_at": 0})


def _complete_turn(summary: Summary, payload: Json, at: int) -> None:
    if payload.get("error"):
        from ccstatus.sources.codex import errors

        set_turn(summary, "failed", at)
        summary["error"], summary["resets_at"] = errors.describe(fields.child(payload, "error"), at)
        return
    end, asks = replies.summarize(fields.text(payload, "last_agent_message"))
    if summary["asides"] and not asks:  # the question still stands, though Codex takes it off the screen
        end = list(summary["asides"].values())[-1]["label"]
        asks = True
    has_plan = summary["has_plan"]
    set_turn(summary, "completed", at)
    summary.update({"reply": (end, asks) if end else None, "has_plan": has_plan})
    if asks:
        summary["question"] = end, at


def _open_call(summary: Summary, payload: Json, at: int) -> None:
    id = fields.text(payload, "call_id")
    call = calls.describe(payload, at)
    if payload.get("name") == calls.ASIDE:
        summary["asides"][id] = call["wait"]
    elif payload.get("name") == "wait":  # for a script that runs on, which may yet ask or start a command
        cell = calls.decoded(fields.text(payload, "arguments")).get("cell_id")
        call = summary["calls"].pop(f"cell {cell}", call)
    summary["calls"][id] = call


def _close_call(summary: Summary, payload: Json) -> None:
    call = summary["calls"].pop(fields.text(payload, "call_id"), None)
    if not call:
        return
    texts = calls.printed(payload)
    if texts[0].startswith(_SCRIPT_RUNNING):
        cell = texts[0].removeprefix(_SCRIPT_RUNNING).partition("\n")[0]
        summary["calls"][f"cell {text.label(cell)}"] = call
    summary["last_call"] = call
    for id, command in calls.left_running(call, texts).items():
        _start_shell(summary, id, command, call["wait"]["since"])


def _update_shells(summary: Summary, changes: Json) -> None:
    """Follows Codex's own list of commands. It has those that a script does not print, but only by id."""
    call = summary["last_call"]
    for id, entry in fields.child(changes, "sessions").items():
        if not isinstance(entry, dict):
            summary["shells"].pop(id, None)  # as in a fork, which inherits no command
        elif entry.get("status") == "Running" and call:
            _start_shell(summary, text.label(id), calls.only_command(call), call["wait"]["since"])


def _start_shell(summary: Summary, id: str, command: str, at: int) -> None:
    has_ended = id in summary["last_exits"]  # its end can be written before the output that says it runs
    if not has_ended and len(summary["shells"]) < limits.TASKS_PER_SESSION:
        shell = sessions.new_task(id, "shell", at, command)
        summary["shells"].setdefault(id, {**shell, "command": command or None})


def _complete_item(summary: Summary, item: Json, at: int) -> None:
    if item.get("type") == "Plan":
        summary["has_plan"] = True
    elif item.get("type") == "UserMessage":
        said = "".join(fields.text(part, "text") for part in fields.children(item, "content"))
        if _ASIDE_ANSWER in said:
            summary["asides"] = {id: wait for id, wait in summary["asides"].items() if id not in said}
    elif fields.text(item, "process_id"):
        _end_shell(summary, item, at)


def _end_shell(summary: Summary, item: Json, at: int) -> None:
    id = text.label(item["process_id"])
    summary["last_exits"] = [*summary["last_exits"][-_ENDS_KEPT:], id]
    shell = summary["shells"].pop(id, None)
    if not shell:
        return
    argv = item.get("command")
    if not shell["command"] and isinstance(argv, list) and argv:  # only now is it told
        shell["command"] = text.label(str(argv[-1]))
    status = "killed" if item.get("exit_code") in _STOPPED_EXITS else fields.text(item, "status")
    ended = sessions.ended(shell, text.label(status) or "ended", at)
    is_polled = any(None in call["commands"] for call in summary["calls"].values())
    if is_polled and shell["started_at"] >= summary["started_at"]:
        ended["unseen"] = False  # the model is waiting for it, as for any slow command
    _keep(summary, ended)


def _keep(summary: Summary, ended: EndedTask) -> None:
    """Adds an ended task. The last few stay, and every failure since the last prompt."""
    tasks = [*summary["ended"], ended]
    older = tasks[:-_ENDS_KEPT]
    failures = [task for task in older if task["unseen"] and task["ended_at"] >= summary["prompted_at"]]
    summary["ended"] = [*failures, *tasks[-_ENDS_KEPT:]][-limits.TASKS_PER_SESSION :]
