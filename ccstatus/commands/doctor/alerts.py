"""Checks that the channels of `--notify` work."""

import shutil
from collections.abc import Iterator

from ccstatus import alerts, paths
from ccstatus.commands.doctor.findings import Examination, Finding, fault, known_reason, ok
from ccstatus.render import words


def check(examination: Examination) -> Iterator[Finding]:
    notify = examination.result["settings"]["notify"]
    directory = paths.state_directory()
    if notify["command"] and not shutil.which(notify["command"][0]):
        advice = "Give its full path as the first item of the list, and each argument as an item of its own."
        yield fault("the program in notify.command is not found", advice)
    failures = {name: why for name, why in alerts.failures(directory).items() if notify.get(name, True)}
    for channel, message in failures.items():
        yield fault(
            words.joined(f"the {channel} channel failed last time", known_reason(message), by=": "),
            f"Mend it or turn it off. Its own words are in {directory}/failures, which you may delete.",
        )
    if not failures:
        yield ok("no channel has failed")
