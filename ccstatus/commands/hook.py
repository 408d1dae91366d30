"""Takes one Claude Code hook payload on stdin, and keeps its label for the alert.

It prints nothing and exits 0 whatever it gets.
`ccstatus setup claude` says how to add the hooks.
"""

import argparse
import contextlib
import sys

from ccstatus import cache, collect, probes
from ccstatus.model import limits
from ccstatus.reading import jsonl
from ccstatus.sources.claude import hooks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.error = lambda message: parser.exit(0)  # type: ignore[method-assign]


def run(given: argparse.Namespace) -> int:
    # Any other exit status, or any output, could deny the tool call.
    with contextlib.suppress(Exception):
        payload = jsonl.parse_file(sys.stdin.buffer.read(limits.LINE_BYTES))
        scan, _ = collect.begin_scan(cache.load(), probes.now_ms())
        hooks.save(scan, payload)
    return 0
