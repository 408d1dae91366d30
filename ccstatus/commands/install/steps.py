"""A step of the installation, and how changes are listed, agreed to and made."""

import sys
from collections.abc import Callable
from typing import Literal, NamedTuple

from ccstatus.commands import CommandError
from ccstatus.commands.doctor.findings import without_home
from ccstatus.model import text
from ccstatus.system import programs

State = Literal["absent", "partial", "in place"]  # partial: half done, or done for another installation
Action = Callable[[], None] | str  # makes a change, or tells the person how to


class Step(NamedTuple):
    place: str
    what: str
    state: State
    add: Action
    remove: Action
    is_bar: bool = False
    lines: str = ""  # for the person to paste, if `add` says so

    def __str__(self) -> str:
        return f"{self.place}: {self.what}"


Change = tuple[Step, Action]


def carry_out(verb: str, changes: list[Change], *, is_confirmed: bool) -> list[Step]:
    """Lists the automatic changes, asks, and makes them. Returns the steps that failed."""
    automatic = [(step, action) for step, action in changes if callable(action)]
    if not automatic:
        print(f"There is nothing to {verb}.")
        return []
    print_list(f"ccstatus will {verb}:", [str(step) for step, _ in automatic])
    if not is_confirmed:
        _confirm()
    failures = []
    for step, action in automatic:
        try:
            action()
        except (OSError, programs.Failed) as error:
            failures.append((step, error))
    print("\nMend what failed, and run this again." if failures else "\nDone.")
    print_list("Failed:", [f"{step.place}: {error}" for step, error in failures])
    return [step for step, _ in failures]


def _confirm() -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        sys.stdout.flush()
        raise CommandError("nothing was changed: run this in a terminal, or add --yes")
    print("\nGo ahead? [y/N] ", end="", flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CommandError("nothing was changed")


def by_hand(changes: list[Change]) -> list[str]:
    return [f"{step.place}: {action}" for step, action in changes if isinstance(action, str) and action]


def print_list(heading: str, items: list[str]) -> None:
    if items:
        print(f"\n{heading}")
    for item in items:
        print(f"  {text.clean(without_home(item))}")
