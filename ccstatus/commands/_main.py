"""Parses the command line, and runs a command or a refresh."""

import argparse
import importlib
import os
import signal
import sys

from ccstatus import refresh
from ccstatus.commands import COMMANDS, CommandError, _options
from ccstatus.model.schema import Options


def main(arguments: list[str]) -> int:
    name = arguments[0] if arguments else ""
    try:
        return _run_command(name, arguments[1:]) if name in COMMANDS else _run_refresh(arguments)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os._exit(0)  # the reader has closed the pipe, and flushing at exit would fail again
    except (CommandError, OSError) as error:
        print(f"ccstatus {name}: {error}", file=sys.stderr)
        return error.status if isinstance(error, CommandError) else 1


def command_parser(name: str) -> argparse.ArgumentParser:
    command = importlib.import_module(f"ccstatus.commands.{name}")
    parser = argparse.ArgumentParser(
        prog=f"ccstatus {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    if hasattr(command, "add_arguments"):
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
    status: int = args.run(args)
    sys.stdout.flush()
    return status
