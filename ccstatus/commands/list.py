"""Lists the sessions in order of need, each with its waits and tasks."""

import argparse
import os
import shutil
import sys

from ccstatus import probes
from ccstatus.commands import _lookup, _table
from ccstatus.model.schema import Settings
from ccstatus.render import theme, words
from ccstatus.render.formats import plain

_EMPHASIS = {"name": "1", "faint": "2"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="also list the idle sessions")


def run(given: argparse.Namespace) -> int:
    result = _lookup.caught_up_result()
    snapshot, settings = result["snapshot"], result["settings"]
    icons = theme.ICONS[settings["icons"]]
    cells = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    in_color = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    table = _table.Table(snapshot, icons, probes.now_ms(), with_idle=given.all)

    print(_table.summary(snapshot))
    for row in table.rows:
        if row.is_heading:
            print()
        spans = table.spans(row, cells)
        print("".join(_painted(*span, settings) if in_color else span[0] for span in spans).rstrip())
    notes = [f"{icons['problem']} {warning}" for warning in _table.warnings(snapshot)]
    if table.hidden:
        notes.insert(0, f"--all adds {words.plural(table.hidden, 'idle session')}")
    if notes:
        print("", *notes, sep="\n")
    return 0


def _painted(content: str, role: str, settings: Settings) -> str:
    emphasis = [_EMPHASIS[role]] if role in _EMPHASIS else []
    return plain.painted(content, theme.style(role, settings), *emphasis)
