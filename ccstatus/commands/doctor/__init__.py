"""Says what ccstatus finds, what is wrong and how to mend it.

Exits with 1 if there is a fault. The output has no prompts, commands, titles
or session names, so it can go into a bug report.
"""

import argparse
import importlib
import os
import traceback
from collections.abc import Iterator

from ccstatus.commands.doctor import printout
from ccstatus.commands.doctor.examination import Examination
from ccstatus.commands.doctor.findings import REPORT_IT, Finding, fault

# Each heading with its module in `checks`.
_SECTIONS = {
    "Installation": "installation",
    "Settings": "settings",
    "Claude Code": "claude",
    "Other agents and machines": "others",
    "Reading": "reading",
    "State": "storage",
    "Refresh": "refresh",
    "Alerts": "alerts",
    "tmux": "tmux",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(given: argparse.Namespace) -> int:
    examination, faults = Examination(), 0
    for heading, module in _SECTIONS.items():
        findings = list(_check(module, examination))
        print(printout.section(heading, findings), flush=True)
        faults += sum(finding.level == "FAULT" for finding in findings)
    print(printout.verdict(faults))
    return 1 if faults else 0


def _check(module: str, examination: Examination) -> Iterator[Finding]:
    """A check that breaks, even on import, costs only the rest of its own section."""
    try:
        yield from importlib.import_module(f"{__name__}.checks.{module}").check(examination)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        # Not its message, which may quote a prompt.
        what = f"{type(error).__name__} in {os.path.basename(place.filename)}, line {place.lineno}"
        yield fault(f"could not be checked: {what}", f"Mend any fault above first. {REPORT_IT}")
