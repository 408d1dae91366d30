"""Says what ccstatus finds, what is wrong and how to mend it.

Exits with 1 if there is a fault. The output has no prompts, commands, titles
or session names, so it can go into a bug report.
"""

import argparse
import os
import traceback
from collections import Counter
from collections.abc import Callable, Iterator

from ccstatus.commands.doctor import agents, alerts, bars, program, tmux
from ccstatus.commands.doctor.findings import REPORT_IT, Examination, Finding, fault, without_home
from ccstatus.model import text
from ccstatus.render import words

Check = Callable[[Examination], Iterator[Finding]]

_SECTIONS: dict[str, Check] = {
    "Installation": program.check_installation,
    "Settings": program.check_settings,
    "Claude Code": agents.check_claude,
    "Other agents and machines": agents.check_others,
    "Reading": agents.check_reading,
    "State": program.check_state,
    "Refresh": program.check_refresh,
    "Alerts": alerts.check,
    "tmux": tmux.check,
    "Bars": bars.check,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--test-alert", action="store_true", help="only send an alert through every channel")


def run(given: argparse.Namespace) -> int:
    examination = Examination()
    levels: Counter[str] = Counter()
    sections = {"Test alert": alerts.send_test} if given.test_alert else _SECTIONS
    for heading, check in sections.items():
        print(heading)
        for finding in examine(check, examination):
            _print(finding)
            levels[finding.level] += 1
        print(flush=True)
    totals = {"fault": levels["FAULT"], "warning": levels["warn"]}
    summary = ", ".join(words.plural(count, noun) for noun, count in totals.items() if count)
    print(f"{summary or 'No faults'}.")
    return 1 if levels["FAULT"] else 0


def examine(check: Check, examination: Examination) -> Iterator[Finding]:
    """Runs a check. If it breaks, that is a fault, and only the rest of its own section is lost."""
    try:
        yield from check(examination)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        # Not its message, which may quote a prompt.
        what = f"{type(error).__name__} in {os.path.basename(place.filename)}, line {place.lineno}"
        yield fault(f"could not be checked: {what}", f"Mend any fault above first. {REPORT_IT}")


def _print(finding: Finding) -> None:
    lines = finding.fact.split("\n")
    if finding.advice:
        lines.append(f"-> {finding.advice}")
    for number, line in enumerate(lines):
        print(f"  {'' if number else finding.level:<7}{text.clean(without_home(line))}")
