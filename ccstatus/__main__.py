"""The entry point. A refresh that has been asked for before skips the command-line parser."""

import os
import sys

from ccstatus import cache, refresh


def main() -> None:
    arguments = sys.argv[1:]
    request = cache.load_request(refresh.request_key(arguments))
    if request is None:
        from ccstatus.commands import _main

        sys.exit(_main.main(arguments))
    refresh.print_line(request)
    os._exit(0)  # taking the interpreter apart would cost as much as a whole quiet refresh


if __name__ == "__main__":
    main()
