"""Finds ccstatus in a tmux server's status line, put there by the plugin or as a bare `#()` job."""

import argparse
import itertools
import re
import shlex
from typing import NamedTuple

from ccstatus.commands import _options
from ccstatus.system import tmux

CELLS_FOR_AN_ALERT = 20
SIDES = ("status-right", "status-left")
_ROWS = [f"status-format[{row}]" for row in range(5)]
_PLUGIN = re.compile(r"#\{E:@ccstatus-(left|right)\}")
_OPTION_OF_A_THEME = re.compile(r"#\{[ET]:(@(?!ccstatus_|ccstatus-(?:left|right)\})[\w-]+)\}")
_UNPLACED = "#{E:@ccstatus_unplaced}"
_JOB = re.compile(r"#\(((?:[^()]|\([^()]*\))*)\)")
_CALL = re.compile(
    r"""\s*(?P<command>
        ((exec|env|\w+=\S*)\s+)*  (\S+\s+-m\s+)?  # what may stand before the program
        ('[^']*|"[^"]*|\S*)ccstatus['"]?
    )(?P<arguments>\s.*)?""",
    re.VERBOSE,
)
_COMPUTED = re.compile(r"#\{.*?\}+|\$\(.*?\)+|\$\{?\w+\}?")  # by tmux or the shell


class Module(NamedTuple):
    place: str  # the option that shows it
    command: str  # for a shell, without arguments
    arguments: str
    is_plugin: bool


def expand(format: str) -> str:
    """Expands a format, or an option as `#{name}`, for the current session."""
    return tmux.run(None, ["display-message", "-p", "--", format]).removesuffix("\n")


def formats() -> dict[str, str]:
    """What each option of the status line holds, with the options that it draws from written out.

    A side is left out if no row draws it.
    """
    rows = {row: _written_out(row) for row in _ROWS}
    drawn = [side for side in SIDES if any(side in format for format in rows.values())]
    return {side: _written_out(side) for side in drawn} | rows


def _written_out(option: str) -> str:
    return _OPTION_OF_A_THEME.sub(lambda used: expand(f"#{{{used[1]}}}"), expand(f"#{{{option}}}"))


def find(place: str, format: str) -> Module | None:
    if _PLUGIN.search(format) or (_UNPLACED in format and expand("#{E:@ccstatus_is_unplaced}") == "1"):
        return _plugin(place)
    for job in _JOB.findall(format):
        if call := _CALL.fullmatch(job):
            return Module(place, expand(call["command"]), call["arguments"] or "", is_plugin=False)
    return None


def _plugin(place: str) -> Module:
    command = expand("#{@ccstatus_command}")
    arguments = expand("#{@ccstatus_refresh}").removeprefix(command)
    if expand("#{@ccstatus_script}").endswith("--watch"):
        arguments += " --watch"
    return Module(place, command, arguments, is_plugin=True)


def flags(arguments: str) -> tuple[argparse.Namespace, list[str]]:
    """Parses a job's flags, and returns the unknown ones too. Raises ArgumentError.

    A value that is computed, such as a width, is taken to be just enough for an alert.
    """
    words = shlex.shlex(_COMPUTED.sub(str(CELLS_FOR_AN_ALERT), arguments), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    parser = _options.refresh_parser()
    parser.exit_on_error = False
    ours = itertools.takewhile(lambda word: word not in ("|", "||", "&&", ";"), words)
    given, unknown = parser.parse_known_args(list(ours))
    return given, [word.partition("=")[0] for word in unknown if word.startswith("--")]
