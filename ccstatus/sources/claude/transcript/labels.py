"""Puts a tool call into a few words."""

from ccstatus.model import fields, text
from ccstatus.model.schema import Json, WaitKind

_SUBJECTS = (
    "command",
    "file_path",
    "notebook_path",
    "url",
    "pattern",
    "query",
    "path",
    "skill",
)
_AGENT_TOOLS = ("Agent", "Task")  # their `description` names the subagent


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
    keys = ("description",) if tool in _AGENT_TOOLS else _SUBJECTS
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
