"""Parses the command line, and runs a command or a refresh."""

import argparse
import importlib
import os
import signal
import sys
from typing import Protocol

from ccstatus import refresh
from ccstatus.commands import COMMANDS, CommandError, _options
from ccstatus.model.schema import Options


class Command(Protocol):
    """A module that `COMMANDS` names. Its docstring is its help."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None: ...

    def run(self, args: argparse.Namespace, /) -> int:
        """Returns the exit status, or raises CommandError."""


def main(arguments: list[str]) -> int:
    try:
        if arguments and arguments[0] in COMMANDS:
            return _run_command(arguments[0], arguments[1:])
        return _run_refresh(arguments)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os._exit(0)  # the reader has closed the pipe, and flushing at exit would fail again


def command_parser(name: str) -> argparse.ArgumentParser:
    command: Command = importlib.import_module(f"ccstatus.commands.{name}")
    parser = argparse.ArgumentParser(
        prog=f"ccstatus {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    parser.set_defaults(run=command.run)
    return parser


def _run_refresh(arguments: list[str]) -> int:
    parser = _options.refresh_parser()
    if arguments and not arguments[0].startswith("-"):
        parser.error(f"no command {arguments[0]!r}; these are: {', '.join(COMMANDS)}")
    args = parser.parse_args(arguments)
    options: Options = {**_options.read(args), "notify": args.notify, "viewing": args.viewing}
    if args.watch:
        from ccstatus import watch

        watch.run(options, args.view_file)
    else:
        refresh.print_line({"key": refresh.request_key(arguments), "options": options, "lines": {}})
    return 0


def _run_command(name: str, arguments: list[str]) -> int:
    args = command_parser(name).parse_args(arguments)
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115 (None if our caller closed it)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        status: int = args.run(args)
    except CommandError as error:
        print(f"ccstatus {name}: {error}", file=sys.stderr)
        return error.status
    sys.stdout.flush()
    return status
