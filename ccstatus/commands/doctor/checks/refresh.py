"""What a refresh costs as a bar runs it, and the last error that one met."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from ccstatus.commands.doctor import privacy
from ccstatus.commands.doctor.examination import Examination
from ccstatus.commands.doctor.findings import REPORT_IT, Finding, fault, note, ok
from ccstatus.render import words
from ccstatus.system import installation, last_error, programs

_RUNS = 3
_SLOW_RATIO = 5  # more than a refresh takes even when it has news to read
_PATIENCE_SECONDS = 20


def check(_: Examination) -> Iterator[Finding]:
    yield _cost()
    yield _last_error()


def _cost() -> Finding:
    try:
        refresh = _quickest([installation.command()])
    except programs.Failed as error:
        fact = words.joined("a refresh fails", privacy.known_reason(str(error)), by=": ")
        return fault(fact, f"Run `ccstatus` to see why, or install it again. {REPORT_IT}")
    ratio = refresh / _quickest([sys.executable, "-c", "pass"])
    fact = f"a refresh takes {refresh * 1000:.0f} ms, {ratio:.1f} times Python's own start (best of {_RUNS})"
    if ratio > _SLOW_RATIO:
        return note(
            fact, "That is slow. Look above for a backlog or an unwritable state, then measure again."
        )
    return ok(fact)


def _quickest(argv: list[str]) -> float:
    def seconds() -> float:
        began = time.perf_counter()
        programs.run(argv, timeout=_PATIENCE_SECONDS)
        return time.perf_counter() - began

    return min(seconds() for _ in range(_RUNS))


def _last_error() -> Finding:
    path = Path(last_error.path())
    try:
        recorded = path.read_text("utf-8", errors="replace").strip()
    except OSError:
        return ok("no error on record")
    return note(
        f"last error: {recorded}", f"If it is recent, report it with this output. To forget it, delete {path}"
    )
