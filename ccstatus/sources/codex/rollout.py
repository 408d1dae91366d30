"""Sums up a thread's rollout: its turn, its unanswered calls and its background commands. Pure."""

from typing import Literal

from ccstatus.model import fields, limits, replies, sessions, text
from ccstatus.model.schema import EndedTask, Json, Task, Wait
from ccstatus.reading import cursors
from ccstatus.reading.scan import Saved
from ccstatus.sources.codex import calls, errors
from ccstatus.sources.codex.calls import Call

Turn = Literal["none", "open", "completed", "failed", "killed"]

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


class Summary(Saved):
    def __init__(self) -> None:
        self.cwd = ""
        self.version = ""
        self.root = ""  # for a subagent, the id of the person's thread
        self.name = ""
        self.role = ""
        self.first_own_record = 0  # those before this ordinal are copies of the parent's
        self.started_at = 0  # of the last turn
        self.prompted_at = 0  # the start of the last turn that the person began
        self.question: tuple[str, int] | None = None  # the last one since the person's prompt, and its time
        self.last_event = 0
        self.last_call: Call | None = None  # the last one that was answered
        self.shells: dict[str, Task] = {}
        self.ended: list[EndedTask] = []
        self.last_exits: list[str] = []
        self.set_turn("none", 0)

    def set_turn(self, turn: Turn, at: int) -> None:
        """Moves on to another turn, or to the end of this one."""
        self.turn = turn
        self.since = at
        self.calls: dict[str, Call] = {}  # the unanswered ones
        self.asides: dict[str, Wait] = {}  # the unanswered questions after which the model works on
        self.reply: tuple[str, bool] | None = None  # its end, and whether it asks something
        self.has_plan = False  # the turn has proposed one, and its menu was not seen to close
        self.error = ""
        self.resets_at = 0

    def apply(self, record: Json, loaded_at: int) -> None:
        """Takes in a record. `loaded_at` is when the present process took the thread."""
        payload = fields.child(record, "payload")
        at = fields.timestamp(record)
        if record.get("type") == "session_meta" and not self.cwd:  # a fork repeats its parent's
            self._describe(payload, at)
        if fields.number(record, "ordinal") < self.first_own_record:
            return
        if record.get("type") == "world_state":
            self._update_shells(fields.child(fields.child(payload, "state"), "command_sessions"))
        if record.get("type") not in ("event_msg", "response_item"):
            return
        if payload.get("type") in _FIRST_WRITES and self.last_event < loaded_at <= at:
            self.abandon()
        match payload.get("type"):
            case "task_started":
                self.set_turn("open", at)
                self.started_at = at
                if fields.text(fields.child(payload, "turn_attribution"), "turn_trigger") in ("", "user"):
                    self.prompted_at = at
                    self.question = None
            case "task_complete":
                self._complete_turn(payload, at)
            case "turn_aborted":
                self.set_turn("killed", at)
            case "function_call" | "custom_tool_call" if len(self.calls) < limits.TASKS_PER_SESSION:
                self._open_call(payload, at)
            case "function_call_output" | "custom_tool_call_output":
                self._close_call(payload)
            case "item_completed":
                self._complete_item(fields.child(payload, "item"), at)
        self.last_event = at

    def abandon(self) -> None:
        """Drops the turn and the commands of an earlier process, since they ended with it."""
        self.set_turn("none", self.since)
        self.shells = {}
        self.ended = []
        self.question = None

    def _describe(self, meta: Json, at: int) -> None:
        self.cwd = fields.text(meta, "cwd")[: limits.PATH_CHARACTERS]
        self.since = at
        self.version = text.label(fields.text(meta, "cli_version"))
        if parent := fields.text(meta, "parent_thread_id"):
            session_id = fields.text(meta, "session_id")
            self.root = text.label(parent if session_id in ("", meta.get("id")) else session_id)
            task_name = fields.text(meta, "agent_path").rpartition("/")[2]
            self.name = text.label(task_name or fields.text(meta, "agent_nickname"))
            self.first_own_record = fields.number(meta, "subagent_history_start_ordinal")
            self.role = text.label(fields.text(meta, "agent_role"))

    def _complete_turn(self, payload: Json, at: int) -> None:
        if payload.get("error"):
            self.set_turn("failed", at)
            self.error, self.resets_at = errors.describe(fields.child(payload, "error"), at)
            return
        end, asks = replies.summarize(fields.text(payload, "last_agent_message"))
        if self.asides and not asks:  # the question still stands, though Codex takes it off the screen
            end = list(self.asides.values())[-1]["label"]
            asks = True
        has_plan = self.has_plan
        self.set_turn("completed", at)
        self.reply = (end, asks) if end else None
        self.has_plan = has_plan
        if asks:
            self.question = end, at

    def _open_call(self, payload: Json, at: int) -> None:
        id = fields.text(payload, "call_id")
        call = calls.describe(payload, at)
        if payload.get("name") == calls.ASIDE:
            self.asides[id] = call["wait"]
        elif payload.get("name") == "wait":  # for a script that runs on, which may yet ask or start a command
            cell = calls.decoded(fields.text(payload, "arguments")).get("cell_id")
            call = self.calls.pop(f"cell {cell}", call)
        self.calls[id] = call

    def _close_call(self, payload: Json) -> None:
        call = self.calls.pop(fields.text(payload, "call_id"), None)
        if not call:
            return
        texts = calls.printed(payload)
        if texts[0].startswith(_SCRIPT_RUNNING):
            cell = texts[0].removeprefix(_SCRIPT_RUNNING).partition("\n")[0]
            self.calls[f"cell {text.label(cell)}"] = call
        self.last_call = call
        for id, command in calls.left_running(call, texts).items():
            self._start_shell(id, command, call["wait"]["since"])

    def _update_shells(self, changes: Json) -> None:
        """Follows Codex's own list of commands. It has those that a script does not print, but only by id."""
        call = self.last_call
        for id, entry in fields.child(changes, "sessions").items():
            if not isinstance(entry, dict):
                self.shells.pop(id, None)  # as in a fork, which inherits no command
            elif entry.get("status") == "Running" and call:
                self._start_shell(text.label(id), calls.only_command(call), call["wait"]["since"])

    def _start_shell(self, id: str, command: str, at: int) -> None:
        has_ended = id in self.last_exits  # its end can be written before the output that says it runs
        if not has_ended and len(self.shells) < limits.TASKS_PER_SESSION:
            shell = sessions.new_task(id, "shell", at, command)
            self.shells.setdefault(id, {**shell, "command": command or None})

    def _complete_item(self, item: Json, at: int) -> None:
        if item.get("type") == "Plan":
            self.has_plan = True
        elif item.get("type") == "UserMessage":
            said = "".join(fields.text(part, "text") for part in fields.children(item, "content"))
            if _ASIDE_ANSWER in said:
                self.asides = {id: wait for id, wait in self.asides.items() if id not in said}
        elif fields.text(item, "process_id"):
            self._end_shell(item, at)

    def _end_shell(self, item: Json, at: int) -> None:
        id = text.label(item["process_id"])
        self.last_exits = [*self.last_exits[-_ENDS_KEPT:], id]
        shell = self.shells.pop(id, None)
        if not shell:
            return
        argv = item.get("command")
        if not shell["command"] and isinstance(argv, list) and argv:  # only now is it told
            shell["command"] = text.label(str(argv[-1]))
        status = "killed" if item.get("exit_code") in _STOPPED_EXITS else fields.text(item, "status")
        ended = sessions.ended(shell, text.label(status) or "ended", at)
        is_polled = any(None in call["commands"] for call in self.calls.values())
        if is_polled and shell["started_at"] >= self.started_at:
            ended["unseen"] = False  # the model is waiting for it, as for any slow command
        self._keep(ended)

    def _keep(self, ended: EndedTask) -> None:
        """Adds an ended task. The last few stay, and every failure since the last prompt."""
        tasks = [*self.ended, ended]
        older = tasks[:-_ENDS_KEPT]
        failures = [task for task in older if task["unseen"] and task["ended_at"] >= self.prompted_at]
        self.ended = [*failures, *tasks[-_ENDS_KEPT:]][-limits.TASKS_PER_SESSION :]
