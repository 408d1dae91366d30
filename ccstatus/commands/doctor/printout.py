"""Lays the findings out as plain text."""

from ccstatus.commands.doctor import privacy
from ccstatus.commands.doctor.findings import Finding
from ccstatus.model import text
from ccstatus.render import words


def section(heading: str, findings: list[Finding]) -> str:
    lines = [heading]
    for finding in findings:
        first, *more = finding.fact.split("\n")
        more += [f"-> {finding.advice}"] if finding.advice else []
        lines += [f"  {finding.level:<7}{first}", *(f"{'':9}{line}" for line in more)]
    return "".join(f"{text.clean(privacy.without_home(line))}\n" for line in lines)


def verdict(faults: int) -> str:
    return f"{words.plural(faults, 'fault')}." if faults else "No faults."
