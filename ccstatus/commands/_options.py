"""Defines and parses the flags of a refresh."""

import argparse
import os

from ccstatus import __version__
from ccstatus.commands import COMMANDS
from ccstatus.model.schema import Options
from ccstatus.render import FORMATS, line, template

_EXAMPLES = """\
examples:
  ccstatus demo                      see it with made-up sessions
  ccstatus install                   put it in tmux
  ccstatus --format waybar --notify  what a bar runs
  ccstatus --template '[{alert} ][{tasks} running]'

`ccstatus COMMAND --help` explains a command."""


def refresh_parser() -> argparse.ArgumentParser:
    commands = "\n".join(f"  {name:<11}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="ccstatus",
        usage="%(prog)s [options]\n       %(prog)s COMMAND ...",
        description="Prints one line: which coding agent needs you, and what runs in the background.",
        epilog=f"commands:\n{commands}\n\n{_EXAMPLES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add_arguments(parser)
    parser.add_argument("--notify", action="store_true", help="also announce what is new")
    parser.add_argument("--viewing", metavar="PANE", help="the tmux pane in view, whose news is seen")
    parser.add_argument("--watch", action="store_true", help="keep running, and print each new line")
    parser.add_argument("--view-file", help=argparse.SUPPRESS)  # private to the tmux plugin
    parser.add_argument("--version", action="version", version=f"ccstatus {__version__}")
    return parser


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags that shape the line, which `demo` takes too."""
    parser.add_argument(
        "--format", choices=FORMATS, default="plain", metavar="FORMAT", help=f"one of {', '.join(FORMATS)}"
    )
    parser.add_argument(
        "--max-width",
        type=_parse_width,
        metavar="N",
        help=f"fit the line to N cells (default: {line.DEFAULT_WIDTH})",
    )
    parser.add_argument(
        "--template",
        type=_parse_template,
        metavar="TEXT",
        help="your own line; a [group] vanishes when a {field} in it is empty. "
        f"Fields: {', '.join(template.FIELDS)}",
    )


def read(args: argparse.Namespace) -> Options:
    columns = os.environ.get("COLUMNS", "")
    return {
        "format": args.format,
        "max_width": args.max_width,
        "template": args.template,
        "notify": False,
        "viewing": None,
        "at_terminal": os.isatty(1),
        "color": not os.environ.get("NO_COLOR"),
        "true_color": has_true_color(),
        "columns": int(columns) if columns.isdecimal() else None,
        "asking_session": None,
    }


def has_true_color() -> bool:
    return os.environ.get("COLORTERM") in ("truecolor", "24bit")


def _parse_width(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError("expected a whole number, 1 or more")
    return int(value)


def _parse_template(value: str) -> str:
    value = value.encode(errors="surrogateescape").decode(errors="replace")  # a bar may have no locale
    try:
        template.parse(value)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return value
