"""Publishes one session of any agent or script, from JSON on stdin.

  echo '{"id": "1", "agent": "deploy", "pid": '$$', "state": "blocked"}' |
    ccstatus report

required  id, agent, pid, state (blocked, error, working, idle or unknown)
optional  cwd, name, short_name, title, branch, window, since, unseen, reply,
          asks, wakes_at, waits, tasks, ended_tasks, error, error_seen,
          resets_at, pane, transcript, question, asked_at, held_up,
          held_up_since

Fields have the shapes that `ccstatus --format json` prints. A later report of
the same agent and id replaces this one, and it goes when the process does.
Invalid input exits 2 and names the field.
"""

import argparse
import sys

from ccstatus import probes, store
from ccstatus.commands import CommandError
from ccstatus.model import limits
from ccstatus.sources import reports, validate
from ccstatus.sources.reports import file

_INPUT_BYTES = limits.MIB  # more than a file may hold, since long text is cut and unknown fields are dropped


def run(given: argparse.Namespace) -> int:
    if sys.stdin.isatty():
        raise CommandError("expected JSON on stdin; see `ccstatus report --help`", 2)
    try:
        publish(validate.document(sys.stdin.buffer.read(_INPUT_BYTES + 1), _INPUT_BYTES))
    except validate.Invalid as fault:
        raise CommandError(str(fault), 2) from None
    return 0


def publish(given: validate.Fields) -> None:
    now = probes.now_ms()
    report = file.report(given, now)
    if not report:
        raise given.fault("pid", "a process that is running")
    store.first_run(now)  # from now on, a finished turn is news
    # Completed here, since no refresh may have seen the report that this one replaces.
    file.write(reports.complete(report, file.read(report["session"])))
