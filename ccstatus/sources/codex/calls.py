"""Describes a tool call: what it may ask the person, and which commands it leaves running. Pure."""

from typing import Literal, TypedDict

from ccstatus.model import fields, text
from ccstatus.model.schema import Json, Wait
from ccstatus.reading import jsonl
from ccstatus.sources.codex import scripts

Asks = Literal["never", "maybe", "likely", "surely"]


class Call(TypedDict):
    wait: Wait  # what the person is asked, should the call need them
    asks: Asks
    step: str  # what it does, in a few words
    commands: list[str | None]  # those that it starts, and None for each running one that it polls


ASIDE = "request_user_input_async"  # a question after which the model works on
_NEVER_ASK = (
    *("wait_agent", "spawn_agent", "followup_task", "send_message", "interrupt_agent", "list_agents"),
    *("update_plan", "view_image", "sleep", "clock__curr_time", "send_message_to_user_async", "wait", ASIDE),
)
_STILL_RUNNING = "Process running with session ID "


def describe(payload: Json, at: int) -> Call:
    tool = fields.text(payload, "name")
    arguments = decoded(fields.text(payload, "arguments")) | {"input": fields.text(payload, "input")}
    if tool in ("request_user_input", ASIDE):
        first = (fields.children(arguments, "questions") or [{}])[0]
        question = text.label(fields.text(first, "question") or fields.text(first, "title"))
        wait: Wait = {"kind": "question", "label": question, "since": at}
        return {"wait": wait, "asks": "never" if tool == ASIDE else "surely", "step": "", "commands": []}

    inner = scripts.tool_calls(arguments["input"]) if tool == "exec" else [(tool, arguments)]
    possible = [call for call in inner if call[0] not in _NEVER_ASK]
    likely = [call for call in possible if _is_likely_to_ask(*call)]
    wait = {"kind": "permission", "label": "", "since": at}
    if len(likely or possible) == 1:
        asking_tool, asking_arguments = (likely or possible)[0]
        wait["label"] = text.label(f"approve {_step(asking_tool, asking_arguments)}")
        if justification := text.label(fields.text(asking_arguments, "justification")):
            wait["description"] = justification
    asks: Asks = "maybe" if possible or not inner else "never"
    return {
        "wait": wait,
        "asks": "likely" if likely else asks,
        "step": text.label("; ".join(_step(*call) for call in inner)),
        "commands": [
            text.label(fields.text(given, "cmd")) if name == "exec_command" else None
            for name, given in inner
            if name in ("exec_command", "write_stdin")
        ],
    }


def printed(payload: Json) -> list[str]:
    """The texts of a call's output. The first begins with Codex's own heading."""
    items = [fields.text(item, "text") for item in fields.children(payload, "output")]
    return items or [fields.text(payload, "output")]


def only_command(call: Call) -> str:
    """The command that a call starts, or nothing if there may be several."""
    started = [command for command in call["commands"] if command is not None]
    return started[0] if len(started) == 1 else ""


def left_running(call: Call, texts: list[str]) -> dict[str, str]:
    """The commands that a call's output shows to be still running, by their ids. One may be empty."""
    if all(command is None for command in call["commands"]):
        return {}
    heading, _, rest = texts[0].partition("\nOutput:\n")  # the command itself could print anything
    id = heading.partition(_STILL_RUNNING)[2].partition("\n")[0]
    if id.isdecimal():
        return {id: only_command(call)}
    ids = scripts.session_ids([rest, *texts[1:]]) if heading.startswith("Script") else []
    commands = call["commands"]
    if len(ids) != len(commands):  # not all were printed, or some more than once
        commands = [only_command(call)] * len(ids)
    return {id: command for id, command in zip(ids, commands, strict=True) if id and command is not None}


def decoded(encoded: str) -> Json:
    """The object in a text of JSON, or an empty one."""
    found = jsonl.parse(encoded.encode(errors="replace")) if encoded.startswith("{") else []
    return found[0] if found else {}


def _is_likely_to_ask(tool: str, arguments: Json) -> bool:
    """Whether a call wants out of the sandbox, or would be over at once unless it asked."""
    is_escalated = fields.text(arguments, "sandbox_permissions") not in ("", "use_default")
    return is_escalated or tool == "apply_patch"


def _step(tool: str, arguments: Json) -> str:
    if tool == "exec_command":
        command = text.label(fields.text(arguments, "cmd"))
        return f"command: {command}" if command else "command"
    headings = (line for line in fields.text(arguments, "input").split("\n") if line.startswith("*** "))
    paths = ", ".join(heading.partition(" File: ")[2] for heading in headings if " File: " in heading)
    return f"{tool}: {paths}" if tool == "apply_patch" and paths else tool
