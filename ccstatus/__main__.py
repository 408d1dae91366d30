"""The entry point: a refresh that has been asked for before skips the command-line parser."""

import os
import sys

from ccstatus import refresh, state


def main() -> None:
    arguments = sys.argv[1:]
    key = refresh.request_key(arguments)
    saved = state.load()
    options = saved["requests"].get(key)
    if options is None:
        from ccstatus import cli

        sys.exit(cli.main(arguments))
    refresh.print_line(key, options, saved)
    os._exit(0)  # taking the interpreter apart would cost as much as a whole quiet refresh


if __name__ == "__main__":
    main()
