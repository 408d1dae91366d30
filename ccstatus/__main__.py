"""The entry point: a refresh that has been asked for before skips the command-line parser."""

import os
import sys

from ccstatus import cache, refresh


def main() -> None:
    arguments = sys.argv[1:]
    key = refresh.request_key(arguments)
    saved = cache.load()
    options = saved["requests"].get(key)
    if options is None:
        from ccstatus.commands import _main

        sys.exit(_main.main(arguments))
    refresh.print_line(key, options, saved)
    os._exit(0)  # taking the interpreter apart would cost as much as a whole quiet refresh


if __name__ == "__main__":
    main()
