"""Writes transcripts in the shapes of Claude Code 2.1.358, which can resume them.

    log.prompt("Build the site")
    build = log.shell("Build the site", "make site")
    log.reply("It is building.")
    log.finish(build)

Every method appends at once. Those that start a task return its id, and take `task=` to choose it.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from datetime import UTC, datetime
from html import escape
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

from ccstatus.sources.claude import registry
from tests.support.client_files import create, encode

VERSION = registry.NEWEST_TRIED
MODEL = "claude-opus-5-6"

Json = dict[str, Any]
Delivery = Literal["idle", "mid_turn", "queued"]
"""How a notification arrives: as a new turn, inside the current one, or not yet."""

_TOOLS_THAT_LOG_THEIR_START = ("Bash", "Write", "Edit", "Monitor", "Workflow", "mcp__")
_TASK_TYPES = {"a": "local_agent", "w": "local_workflow"}
_API_ERRORS = {429: "rate_limit", 529: "server_error"}


def _new_id(prefix: str, digits: int) -> str:
    return prefix + uuid4().hex[-digits:]


def _text(words: str) -> list[Json]:
    return [{"type": "text", "text": words}]


class Transcript:
    """One transcript file, which appears with its first record and must not exist before.

    Records are stamped `age` seconds before `clock()`. Set either at any time.
    """

    def __init__(
        self, path: Path, session_id: str, cwd: str, outputs: Path, agent_id: str | None = None
    ) -> None:
        self.path = path
        self.session_id = session_id
        self.cwd = cwd
        self.outputs = outputs
        self.agent_id = agent_id
        self.clock: Callable[[], float] = time.time
        self.age: float = 0
        self._created = False
        self._last_uuid: str | None = None
        self._pending_calls: dict[str, str] = {}  # call id -> uuid of the record that made it
        self._launches: dict[str, tuple[str, str]] = {}  # task id -> call id, description
        self._agents: dict[str, Transcript] = {}

    # The conversation

    def prompt(self, text: str = "Go on") -> None:
        """The person starts a turn."""
        self._user(text, origin={"kind": "human"}, promptSource="typed", permissionMode="default")

    def say(self, text: str) -> None:
        """The assistant writes something and the turn goes on."""
        self._assistant(_text(text), "tool_use")

    def reply(self, text: str = "Done.", **turn_fields: Any) -> None:
        """The assistant ends the turn. `turn_fields` are such as `pendingBackgroundAgentCount=1`."""
        self._assistant(_text(text), "end_turn")
        if not self.agent_id:
            self.record("system", subtype="turn_duration", durationMs=1200, isMeta=False, **turn_fields)

    def api_error(self, status: int = 429, text: str | None = None, **fields: Any) -> None:
        """The turn ends in an error: 429 is a usage limit, 529 an overloaded server.

        `fields` override those of the record, and None removes one.
        """
        usual = {
            "isApiErrorMessage": True,
            "apiErrorStatus": status,
            "error": _API_ERRORS.get(status, "unknown"),
        }
        limit = {"apiError": "usage_limit_reached"} if status == 429 else {}
        given = {key: value for key, value in (usual | limit | fields).items() if value is not None}
        self._assistant(_text(text or f"API Error: {status}"), "stop_sequence", "<synthetic>", **given)

    def title(self, text: str) -> None:
        """The client gives the session a generated title."""
        self.write({"type": "ai-title", "aiTitle": text, "sessionId": self.session_id})

    def usage_limit(self, resets_in: float) -> int:
        """The turn ends at a usage limit that resets in so many seconds. Returns that time in ms."""
        resets_at = int(self.clock() + resets_in)
        self.api_error(
            429, "You've hit your limit", quotaLimits={"status": "rejected", "resetsAt": resets_at}
        )
        return resets_at * 1000

    def interrupt(self) -> None:
        """The person presses Esc, which also refuses every pending call."""
        during = " for tool use" if self._pending_calls else ""
        for call in list(self._pending_calls):
            self.result(call, "User rejected tool use", error=True, toolDenialKind="user-rejected")
        self._user(_text(f"[Request interrupted by user{during}]"))

    # Tools

    def call(self, tool: str, arguments: Json, *, started: bool = False) -> str:
        """Leaves a call pending, as at a prompt or, if `started`, while it runs. Returns its id."""
        call = _new_id("toolu_", 24)
        block = {"type": "tool_use", "id": call, "name": tool, "input": arguments}
        self._pending_calls[call] = self._assistant([block], "tool_use")
        if started:
            self.call_started(call, tool, arguments)
        return call

    def call_started(self, call: str, tool: str, arguments: Json) -> None:
        """A call is allowed to run. The client logs that only for some tools, and not in subagents."""
        if tool.startswith(_TOOLS_THAT_LOG_THEIR_START) and not self.agent_id:
            self._unchained("call-started", toolUseId=call, name=tool, input=arguments)

    def result(
        self, call: str, result: Any = "ok", *, text: str = "ok", error: bool = False, **fields: Any
    ) -> None:
        """Answers a pending call. The model sees `result` itself or, if that is a dict, `text`."""
        content = text if isinstance(result, dict) else result
        block = {"tool_use_id": call, "type": "tool_result", "content": content, "is_error": error}
        source = self._pending_calls.pop(call)
        self._user([block], toolUseResult=result, sourceToolAssistantUUID=source, **fields)

    def tool(
        self, tool: str, arguments: Json, result: Any = "ok", *, text: str = "ok", error: bool = False
    ) -> str:
        """A whole call with its result. Returns the call's id."""
        call = self.call(tool, arguments, started=True)
        self.result(call, result, text=text, error=error)
        return call

    # Background tasks

    def shell(
        self, description: str = "Build the site", command: str = "make site", *, task: str | None = None
    ) -> str:
        """Starts a background shell, with an empty `output(task)`."""
        task = task or _new_id("b", 8)
        create(self.output(task))
        result = {
            "stdout": "",
            "stderr": "",
            "interrupted": False,
            "backgroundTaskId": task,
            "backgroundOutputPath": str(self.output(task)),
        }
        arguments = {"command": command, "description": description, "run_in_background": True}
        text = f"Command running in background with ID: {task}."
        text += f" Output is being written to: {self.output(task)}."
        self._launches[task] = self.tool("Bash", arguments, result, text=text), description
        return task

    def monitor(
        self,
        description: str = "Watch the log",
        command: str = "tail -f app.log",
        *,
        timeout_ms: int = 1_800_000,
        task: str | None = None,
    ) -> str:
        """Starts a monitor, with an empty `output(task)`. Without a timeout it is persistent."""
        task = task or _new_id("b", 8)
        create(self.output(task))
        arguments = {"command": command, "description": description, "timeout_ms": timeout_ms}
        result = {"taskId": task, "timeoutMs": timeout_ms, "persistent": not timeout_ms}
        call = self.tool("Monitor", arguments, result, text=f"Monitor started (task {task}).")
        self._launches[task] = call, description
        return task

    def subagent(self, description: str = "Review the cart", *, task: str | None = None) -> str:
        """Starts a background subagent, with its `.meta.json`. Write its own work to `agent(task)`."""
        task = task or _new_id("a", 16)
        arguments = {"description": description, "prompt": description, "subagent_type": "general-purpose"}
        result = {
            "isAsync": True,
            "status": "async_launched",
            "agentId": task,
            "description": description,
            "prompt": description,
            "outputFile": str(self.output(task)),
        }
        call = self.tool("Agent", arguments, result, text=f"Async agent launched.\nagentId: {task}")
        self._launches[task] = call, description

        meta = {
            "agentType": "general-purpose",
            "description": description,
            "toolUseId": call,
            "requestShape": "background",
        }
        parent = {"parentAgentId": self.agent_id} if self.agent_id else {}
        agent = self.agent(task)
        create(agent.path.with_suffix(".meta.json"), encode(meta | parent))
        agent._user(description)
        self.outputs.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.output(task).symlink_to(agent.path)
        return task

    def agent(self, task: str) -> Transcript:
        """The writer of a subagent's own transcript. It starts with this one's clock and age."""
        if task not in self._agents:
            folder = self.path.parent if self.agent_id else self.path.with_suffix("") / "subagents"
            agent = type(self)(folder / f"agent-{task}.jsonl", self.session_id, self.cwd, self.outputs, task)
            agent.clock, agent.age = self.clock, self.age
            self._agents[task] = agent
        return self._agents[task]

    def workflow(self, summary: str = "Audit the shop", *, task: str | None = None) -> str:
        """Starts a workflow, with an empty `output(task)`."""
        task = task or _new_id("w", 8)
        create(self.output(task))
        run = _new_id("wf_", 12)
        result = {
            "status": "async_launched",
            "taskId": task,
            "taskType": "local_workflow",
            "workflowName": "sample",
            "runId": run,
            "summary": summary,
            "transcriptDir": str(self.path.with_suffix("") / "subagents" / "workflows" / run),
        }
        text = f"Workflow launched in background. Task ID: {task}"
        self._launches[task] = self.tool("Workflow", {"name": "sample"}, result, text=text), summary
        return task

    def mcp_task(self, server: str = "tickets", tool: str = "export", *, task: str | None = None) -> str:
        """A slow MCP call goes to the background."""
        task = task or _new_id("k", 8)
        text = f'MCP tool "{server}/{tool}" is still running after 120s.'
        text += f" It was moved to the background as task {task} and keeps running."
        self._launches[task] = self.tool(f"mcp__{server}__{tool}", {}, _text(text)), f"{server}/{tool}"
        return task

    def output(self, task: str) -> Path:
        """The file that holds what a task prints."""
        return self.outputs / f"{task}.output"

    def finish(self, task: str, status: str = "completed", *, delivery: Delivery = "idle") -> None:
        """A task ends: `completed`, `failed`, `killed` or `stopped`. It may have started in another file."""
        call, description = self._launch(task)
        tags = {
            "task-id": task,
            "tool-use-id": call,
            "output-file": str(self.output(task)),
            "status": status,
            "summary": f'Task "{description}" {status}',
        }
        self.notify(tags, delivery=delivery)

    def stop(self, task: str) -> None:
        """The assistant calls TaskStop. Only a subagent gets a notification as well."""
        message = f"Successfully stopped task: {task}"
        task_type = _TASK_TYPES.get(task[0], "local_bash")
        result = {"message": message, "task_id": task, "task_type": task_type}
        self.tool("TaskStop", {"task_id": task}, result, text=message)
        if task_type == "local_agent":
            self.finish(task, "killed", delivery="mid_turn")

    def event(self, task: str, text: str, *, delivery: Delivery = "mid_turn") -> None:
        """A monitor reports a line and runs on."""
        _, description = self._launch(task)
        tags = {"task-id": task, "summary": f'Monitor event: "{description}"', "event": text}
        self.notify(tags, delivery=delivery)

    def notify(self, tags: dict[str, str], *, delivery: Delivery = "idle") -> None:
        """Any task notification, from its tags in order."""
        lines = "".join(f"<{tag}>{escape(value, quote=False)}</{tag}>\n" for tag, value in tags.items())
        text = f"<task-notification>\n{lines}</task-notification>"
        self._unchained("queue-operation", operation="enqueue", content=text)
        if delivery == "idle":
            self._unchained("queue-operation", operation="dequeue")
            self._user(text, origin={"kind": "task-notification"}, promptSource="system")
        elif delivery == "mid_turn":
            self._unchained("queue-operation", operation="remove", content=text, reason="absorbed_mid_turn")
            queued = {"type": "queued_command", "prompt": text, "commandMode": "task-notification"}
            self.record("attachment", attachment=queued)

    # Anything else

    def record(self, kind: str, **fields: Any) -> str:
        """Any record of the parent chain. `fields` override the usual ones. Returns its uuid."""
        uuid = str(uuid4())
        head = {"parentUuid": self._last_uuid, "isSidechain": bool(self.agent_id)}
        agent = {"agentId": self.agent_id} if self.agent_id else {}
        tail = {
            "type": kind,
            "uuid": uuid,
            "timestamp": self._timestamp(),
            "userType": "external",
            "entrypoint": "cli",
            "cwd": self.cwd,
            "sessionId": self.session_id,
            "version": VERSION,
        }
        self.write(head | agent | fields | {key: tail[key] for key in tail if key not in fields})
        self._last_uuid = uuid
        return uuid

    def write(self, value: object) -> None:
        """Any JSON value as one line, with nothing added."""
        self.raw(encode(value) + b"\n")

    def raw(self, data: bytes) -> None:
        """Any bytes, such as half a record."""
        if not self._created:
            create(self.path)
            self._created = True
        with self.path.open("ab") as file:
            file.write(data)

    def _user(self, content: str | list[Json], **fields: Any) -> None:
        self.record("user", message={"role": "user", "content": content}, **fields)

    def _assistant(self, content: list[Json], stop_reason: str, model: str = MODEL, **fields: Any) -> str:
        message = {
            "id": _new_id("msg_", 24),
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": content,
            "stop_reason": stop_reason,
            "usage": {"input_tokens": 100, "output_tokens": 20},
        }
        return self.record("assistant", message=message, **fields)

    def _unchained(self, kind: str, **fields: Any) -> None:
        self.write({"type": kind, "timestamp": self._timestamp(), "sessionId": self.session_id, **fields})

    def _launch(self, task: str) -> tuple[str, str]:
        return self._launches.get(task, (_new_id("toolu_", 24), task))

    def _timestamp(self) -> str:
        moment = datetime.fromtimestamp(self.clock() - self.age, UTC)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
