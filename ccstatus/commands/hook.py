"""Takes one Claude Code hook payload on stdin, and keeps its label for the alert.

It prints nothing and exits 0 whatever it gets.
`ccstatus setup claude` says how to add the hooks.
"""

import argparse
import contextlib
import sys

from ccstatus import collect, inputs, limits, records, state
from ccstatus.sources.claude import hook_labels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.error = lambda message: parser.exit(0)  # type: ignore[method-assign]


def run(given: argparse.Namespace) -> int:
    # Any other exit status, or any output, could deny the tool call.
    with contextlib.suppress(Exception):
        payload = records.parse_file(sys.stdin.buffer.read(limits.LINE_BYTES))
        scan, _ = collect.begin_scan(state.load(), inputs.now_ms())
        hook_labels.store(scan, payload)
    return 0
