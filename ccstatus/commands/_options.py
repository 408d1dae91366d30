"""The flags that shape a line, shared by a refresh and the demo."""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING

from ccstatus.render import FORMATS, line, template

if TYPE_CHECKING:
    from ccstatus.model.schema import Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=FORMATS, default="plain", metavar="FORMAT", help=f"one of {', '.join(FORMATS)}"
    )
    parser.add_argument(
        "--max-width",
        type=_cells,
        metavar="N",
        help=f"fit the line to N cells (default: {line.DEFAULT_WIDTH})",
    )
    parser.add_argument(
        "--template",
        type=_template,
        metavar="TEXT",
        help="your own line; a [group] vanishes when a {field} in it is empty. "
        f"Fields: {', '.join(template.FIELDS)}",
    )


def read(given: argparse.Namespace) -> Options:
    return {
        "format": given.format,
        "max_width": given.max_width,
        "template": given.template,
        "notify": False,
        "viewing": None,
        "at_terminal": os.isatty(1),
        "color": not os.environ.get("NO_COLOR"),
        "asking_session": None,
    }


def _cells(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError("expected a whole number, 1 or more")
    return int(value)


def _template(value: str) -> str:
    value = value.encode(errors="surrogateescape").decode(errors="replace")  # a bar may have no locale
    try:
        template.parse(value)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return value
