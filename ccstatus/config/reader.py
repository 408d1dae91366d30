"""Reads config.toml. A mistake is named, and never shows or sends more than was meant."""

import contextlib
import difflib
import os
import re
import tomllib
import unicodedata
from typing import cast

from ccstatus import config, paths, probes
from ccstatus.config import intent
from ccstatus.model import limits
from ccstatus.model.schema import Json, Settings
from ccstatus.system import files

_EXPECTED = {
    bool: "true or false, without quotes",
    float: "a number, without quotes or a unit: seconds, such as 300 for five minutes",
    str: "text in quotes",
    list: 'a list of texts, such as ["one", "two"]',
    dict: "a [table]",
}


# By a setting's name or its last part: the pattern of its text, and what to say if that does not fit.
_FORMS = {
    "roots": (r"/[^\0]*", "expected a path that starts with / or ~"),
    "folder": (r"(/[^\0]*)?", "expected a path that starts with / or ~"),
    "ignore": (r"(?s).+", "an empty pattern would fit every session"),
    "command": (r"[^\0]*", "a command cannot hold a NUL character"),
    "icons": ("default|ascii|nerd", 'expected "default", "ascii" or "nerd"'),
    "colors": (r"(#([0-9a-fA-F]{3}){1,2})?", 'expected a colour such as "#ffaf00"'),
    "host": (r"(?a)\w[\w.@:%+-]{0,199}", 'expected a name as ssh takes it, such as "devbox" or "me@devbox"'),
}


class _NotToml(Exception):
    """The file cannot be parsed at all."""


def load() -> Settings:
    """The settings, for what runs outside a scan."""
    for path in paths.config_files():
        try:
            return read(path, probes.read_start(path, limits.SMALL_FILE_BYTES + 1))[0]
        except OSError as error:
            if not isinstance(error, probes.MISSING) or config.has_lost_target(path):
                return last_good(path)
    return config.defaults()


def read(path: str, content: bytes) -> tuple[Settings, list[str]]:
    """The settings and the mistakes in a file's content. Keeps a copy of it, if it can be parsed."""
    try:
        settings, mistakes = _parse(content)
    except _NotToml as error:
        settings = last_good(path)
        intent.restrict(settings, content)
        return settings, [str(error)]
    if content != _copied(path):
        with contextlib.suppress(OSError):
            files.replace(config.copy_path(path), content)
    return settings, mistakes


def last_good(path: str) -> Settings:
    """What is in force while a file cannot be read or parsed: its last settings, with labels hidden."""
    try:
        settings, _ = _parse(_copied(path))
    except _NotToml:
        settings = config.defaults()
    settings["hide_labels"] = True
    return settings


def _copied(path: str) -> bytes:
    try:
        return probes.read_start(config.copy_path(path), limits.SMALL_FILE_BYTES)
    except OSError:
        return b""


def _parse(content: bytes) -> tuple[Settings, list[str]]:
    if len(content) > limits.SMALL_FILE_BYTES:
        raise _NotToml(f"larger than {limits.SMALL_FILE_BYTES >> 10} KiB")
    try:
        document = content.decode("utf-8-sig")
        given = tomllib.loads(document)
    except UnicodeDecodeError:
        raise _NotToml("not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise _NotToml(_syntax_mistake(document, str(error))) from None
    settings = config.defaults()
    remotes = given.pop("remote", [])
    mistakes = _merge(cast("Json", settings), given, "") + _add_remotes(settings, remotes)
    if mistakes:
        intent.restrict(settings, content)
    return settings, mistakes


def _syntax_mistake(document: str, message: str) -> str:
    """Adds the key and the likely cause to the parser's message. Never the value, which may be a secret."""
    place = re.search(r"at line (\d+), column (\d+)", message)
    if not place:
        return f"not valid TOML: {message}"
    line = document.split("\n")[int(place[1]) - 1]
    key = re.match(r"\s*([\w.-]+)\s*[=:]", line)
    cause = _cause(line[int(place[2]) - 1 :], message)
    mistake = f"not valid TOML: {message}; {cause}" if cause else f"not valid TOML: {message}"
    return f"{key[1]}: {mistake}" if key else mistake


def _cause(rest_of_line: str, message: str) -> str:
    if rest_of_line.startswith("```"):
        return "remove the ``` lines"
    if rest_of_line.startswith("\r") and rest_of_line[1:]:
        return "its lines end in CR alone; save it with LF or CRLF"
    if not rest_of_line[:1].isascii() and not rest_of_line[0].isalnum():
        return f"found a {unicodedata.name(rest_of_line[0], 'stray character').lower()}; type it in ASCII"
    if re.match(r"(?:ms|s|m|h|sec|min)\b", rest_of_line.lstrip()):
        return f"expected {_EXPECTED[float]}"
    if message.startswith("Invalid value"):
        return "text needs quotes, and true and false are in lower case"
    return ""


def _merge(table: Json, given: Json, prefix: str) -> list[str]:
    """Lays the given values over a table of defaults, whose own values say what types to expect."""
    mistakes = []
    for key, value in given.items():
        name = prefix + key
        # None is the default of a switch that is automatic unless it is set.
        expected = bool if table.get(key) is None else type(table[key])
        is_right = type(value) is expected or (type(value) is int and expected is float)
        if isinstance(value, list):
            is_right &= all(isinstance(item, str) for item in value)
        if key not in table:
            mistakes.append(f"{name}: unknown setting{_what_was_meant(key, table)}")
        elif not is_right:
            mistakes.append(f"{name}: expected {_EXPECTED[expected]}")
        elif isinstance(value, dict):
            mistakes += _merge(table[key], value, f"{name}.")
        else:
            try:
                table[key] = _checked("colors" if prefix == "colors." else key, value)
            except ValueError as error:
                mistakes.append(f"{name}: {error}")
    return mistakes


def _checked(key: str, value: object) -> object:
    """A value of the right type, as it is used. Raises ValueError if it has the wrong form."""
    if isinstance(value, list):
        return [_checked(key, item) for item in value]
    if key == "delay" and not 0 <= cast(float, value) <= 3600:
        raise ValueError("expected 0 to 3600 seconds")
    if not isinstance(value, str):
        return value
    is_own_path = value.startswith(("~", "$HOME/", "${HOME}/"))  # any other $ in a command may be a shell's
    if key in ("roots", "folder", "ignore") or (key == "command" and is_own_path):
        value = os.path.expanduser(os.path.expandvars(value))
    pattern, mistake = _FORMS[key]
    if not re.fullmatch(pattern, value):
        raise ValueError(mistake)
    return re.sub(r"\w", r"\g<0>\g<0>", value) if key == "colors" and len(value) == 4 else value


def _what_was_meant(key: str, table: Json) -> str:
    defaults = cast("Json", config.defaults())
    if close := difflib.get_close_matches(key.lower(), table, n=1, cutoff=0.7):
        return f"; did you mean {close[0]}?"
    if key in defaults:
        return "; it belongs above the first [table]"
    homes = [f"[{name}]" for name, inner in defaults.items() if isinstance(inner, dict) and key in inner]
    return f"; it belongs under {' or '.join(homes)}" if homes else ""


def _add_remotes(settings: Settings, given: object) -> list[str]:
    if not isinstance(given, list) or not all(isinstance(table, dict) for table in given):
        return ["remote: expected [[remote]] tables, with two brackets"]
    mistakes = []
    for number, table in enumerate(given, 1):
        remote: Json = {"host": "", "command": []}
        found = _merge(remote, table, "remote.")
        if "host" not in table:
            found.append("remote.host: missing; it names the machine, with `command` too")
        elif any(other["host"] == remote["host"] for other in settings["remote"]):
            found.append(f"remote.host: {remote['host']} is listed twice")
        if not found:  # never reach for a machine in a way that was not meant
            settings["remote"].append({"host": remote["host"], "command": remote["command"]})
        mistakes += [f"{mistake} (in [[remote]] number {number})" for mistake in found]
    return mistakes
