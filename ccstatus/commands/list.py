"""Lists the sessions in order of need, each with what it wants and its tasks."""

import argparse
import os
import shutil
import sys

from ccstatus.commands import _lookup, _options, _table
from ccstatus.model import attention, text
from ccstatus.model.schema import Settings
from ccstatus.render import theme, words
from ccstatus.render.formats import plain
from ccstatus.task_output import activity, leftovers

_EMPHASIS = {"name": "1", "faint": "2"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="also list the idle sessions")


def run(given: argparse.Namespace) -> int:
    result = _lookup.result(with_tasks=True)
    snapshot, settings = result["snapshot"], result["settings"]
    icons = theme.ICONS[settings["icons"]]
    cells = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    in_color = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    activities = activity.read(snapshot, settings["hide_labels"])
    everyone = attention.everyone(snapshot)
    listed = [session for session in everyone if given.all or not _table.is_idle(session)]
    left = snapshot["leftovers"]
    table = _table.Table(listed, activities, left, leftovers.usages(left), icons)

    print(text.shorten(_table.summary(snapshot, icons), cells, icons["ellipsis"]))
    for row in table.rows:
        if row.is_heading:
            print()
        spans = table.spans(row, cells)
        print("".join(_painted(*span, settings) if in_color else span[0] for span in spans).rstrip())
    notes = [f"{icons['problem']} {warning}" for warning in _table.warnings(snapshot)]
    if hidden := len(everyone) - len(listed):
        notes.insert(0, f"--all adds {words.plural(hidden, 'idle session')}")
    if notes:
        print("", *notes, sep="\n")
    return 0


def _painted(content: str, role: str, settings: Settings) -> str:
    emphasis = [_EMPHASIS[role]] if role in _EMPHASIS else []
    return plain.painted(content, theme.style(role, settings), _options.has_true_color(), *emphasis)
