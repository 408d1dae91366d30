"""Reads the JavaScript through which most models call their tools, and what it prints. Pure.

The script is never run, so only what it spells out is known: `tools.exec_command({cmd: "make"})`.
"""

import contextlib
import json
import re

from ccstatus.model import fields
from ccstatus.model.schema import Json

_STRING = '"'  # begins the token of a string, whatever its quotes were
_TOKEN = r"""(?xs)
    //[^\n]* | /\*.*?(?:\*/|\Z)                     # a comment
  | (["'`]) ((?:(?!\1)[^\\] | \\.)*+) \1?          # a string
  | ([\w$]+ | \S)                                  # a word or a sign
"""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_IN_A_RESULT = "wall_time_seconds"
_READ_CHARACTERS = 256 << 10


def tool_calls(script: str) -> list[tuple[str, Json]]:
    """Each call's tool, and those of its arguments that are plain strings. A lone one is `input`."""
    tokens = [*_tokens(script[:_READ_CHARACTERS]), "", "", "", ""]
    constants: dict[str, str] = {}
    calls: list[tuple[str, Json]] = []
    arguments: Json = {}
    depth = 0  # of parentheses, since the last call began
    for index, token in enumerate(tokens):
        depth += {"(": 1, ")": -1}.get(token, 0)
        if token == ")" and not depth:
            arguments = {}
        match tokens[index : index + 5]:
            case ["tools", ".", tool, "(", first]:
                arguments = {"input": _string(first, constants)}
                calls.append((tool, arguments))
                depth = 0
            case ["const", name, "=", value, after] if after not in ("+", ".", "?"):  # not part of more
                constants[name] = _string(value, constants)
            case [_, ":", value, "," | "}", _]:
                arguments.setdefault(token.removeprefix(_STRING), _string(value, constants))
            case ["{" | ",", name, "," | "}", _, _] if name in constants:  # as in `{cmd}`
                arguments.setdefault(name, constants[name])
    return calls


def session_ids(printed: list[str]) -> list[str]:
    """The process id in each result of a command that a script has printed. Empty for one that has ended."""
    objects: list[Json] = []  # at any depth
    for item in printed:
        if item.startswith(("{", "[")) and _IN_A_RESULT in item:
            with contextlib.suppress(ValueError, RecursionError):
                json.loads(item, object_hook=objects.append)
    return [str(fields.number(each, "session_id") or "") for each in objects if _IN_A_RESULT in each]


def _string(token: str, constants: dict[str, str]) -> str:
    return token[1:] if token.startswith(_STRING) else constants.get(token, "")


def _tokens(script: str) -> list[str]:
    """Words, strings and single signs. Comments and spaces are left out."""
    found = re.findall(_TOKEN, script)
    return [other or _STRING + _unescaped(string) for quote, string, other in found if quote or other]


def _unescaped(string: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2])

    return re.sub(r"(?s)\\(?:u([0-9a-fA-F]{4})|(.))", character, string)
