"""The entry point. A refresh that has been asked for before skips the command-line parser."""

import gc
import os
import sys


def main() -> None:
    gc.disable()  # before the imports, which set it off; a refresh is over before garbage matters
    from ccstatus import cache, refresh

    arguments = sys.argv[1:]
    request = cache.load_request(refresh.request_key(arguments))
    if request is None:
        sys.exit(_run_command(arguments))
    refresh.print_line(request)
    os._exit(0)  # taking the interpreter apart would cost as much as a whole quiet refresh


def _run_command(arguments: list[str]) -> int:
    gc.enable()
    import signal

    from ccstatus.commands import _main

    # Some bars start us with SIGCHLD ignored, and then every program that we run seems to succeed.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    return _main.main(arguments)


if __name__ == "__main__":
    main()
