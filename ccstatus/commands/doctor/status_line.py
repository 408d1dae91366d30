"""Finds ccstatus in a tmux server's status line, put there by the plugin or as a bare `#()` job."""

import argparse
import itertools
import re
import shlex
from typing import NamedTuple

from ccstatus.commands import _options
from ccstatus.model import text
from ccstatus.system import tmux

CELLS_FOR_AN_ALERT = 20
SIDES = ("status-right", "status-left")
_PLACES = (*SIDES, *(f"status-format[{row}]" for row in range(5)))
_PLUGIN = re.compile(r"#\{E:@ccstatus-(left|right)\}")
_OPTION_OF_A_THEME = re.compile(r"#\{[ET]:(@(?!ccstatus-(?:left|right)\})[\w-]+)\}")
_JOB = re.compile(r"#\(((?:[^()]|\([^()]*\))*)\)")
_CALL = re.compile(
    r"""\s*(?P<command>
        ((exec|env|\w+=\S*)\s+)*  (\S+\s+-m\s+)?  # what may stand before the program
        ('[^']*|"[^"]*|\S*)ccstatus['"]?
    )(?P<arguments>\s.*)?""",
    re.VERBOSE,
)
_COMPUTED = re.compile(r"#\{.*?\}+|\$\(.*?\)+|\$\{?\w+\}?")  # by tmux or the shell
_HERE = "<ccstatus>"


class Module(NamedTuple):
    place: str  # the option that shows it
    command: str  # for a shell, without arguments
    arguments: str | None  # None for the plugin, which chooses them itself
    cells_before: int  # of other text in that option


def expand(format: str) -> str:
    """Expands a format, or an option as `#{name}`, for the current session."""
    return tmux.run(None, ["display-message", "-p", "--", format]).removesuffix("\n")


def formats() -> dict[str, str]:
    """What each option of the status line holds, with the options that it draws from written out."""
    return {
        place: _OPTION_OF_A_THEME.sub(lambda used: expand(f"#{{{used[1]}}}"), expand(f"#{{{place}}}"))
        for place in _PLACES
    }


def find(place: str, format: str) -> Module | None:
    if plugin := _PLUGIN.search(format):
        return Module(place, expand("#{@ccstatus_command}"), None, _cells_before(plugin))
    for job in _JOB.finditer(format):
        if call := _CALL.fullmatch(job[1]):
            return Module(place, expand(call["command"]), call["arguments"] or "", _cells_before(job))
    return None


def flags(arguments: str) -> tuple[argparse.Namespace, list[str]]:
    """Parses a bare job's flags, and returns the unknown ones too. Raises ArgumentError.

    A value that is computed, such as a width, is taken to be just enough for an alert.
    """
    words = shlex.shlex(_COMPUTED.sub(str(CELLS_FOR_AN_ALERT), arguments), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    parser = _options.refresh_parser()
    parser.exit_on_error = False
    ours = itertools.takewhile(lambda word: word not in ("|", "||", "&&", ";"), words)
    given, unknown = parser.parse_known_args(list(ours))
    return given, [word.partition("=")[0] for word in unknown if word.startswith("--")]


def _cells_before(module: re.Match[str]) -> int:
    """Measures the text before the module. Other jobs count as empty: they are not ours to run."""
    format = module.string[: module.start()] + _HERE + module.string[module.end() :]
    before, shown, _ = expand(_JOB.sub("", format)).partition(_HERE)
    return text.width(re.sub(r"#\[.*?\]", "", before)) if shown else 0
