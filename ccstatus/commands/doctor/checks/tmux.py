"""Whether tmux shows ccstatus, has room for it and runs it often enough."""

import re
from collections.abc import Iterator

from ccstatus.commands import _options
from ccstatus.commands.doctor import status_line, tmux_job
from ccstatus.commands.doctor.examination import Examination
from ccstatus.commands.doctor.findings import Finding, fault, note, ok
from ccstatus.commands.doctor.status_line import Module, expand
from ccstatus.render.line import DEFAULT_WIDTH
from ccstatus.system import programs

_LONGEST_INTERVAL_SECONDS = 5
_CELLS_FOR_AN_ALERT = 20


def check(examination: Examination) -> Iterator[Finding]:
    try:
        version = expand("#{version}")
    except programs.Failed:
        yield note(
            "tmux is not installed, or no server answers", "If you use tmux, run this again inside it."
        )
        return
    yield ok(f"tmux {version}")
    formats = status_line.formats()
    modules = [module for place, format in formats.items() if (module := status_line.find(place, format))]
    if unfilled := [place for place, format in formats.items() if "#{ccstatus}" in format]:
        advice = (
            "Load the plugin after the line that sets it, and after any theme: see `ccstatus setup tmux`."
        )
        yield fault(f"{unfilled[0]} holds #{{ccstatus}}, which the plugin has not filled in", advice)
    elif not modules:
        yield note("ccstatus is not in its status line", "To put it there, see `ccstatus setup tmux`.")
    for module in modules:
        yield ok(f"{module.place} has {'the plugin' if module.arguments is None else 'a #(ccstatus) job'}")
        yield from _arguments(module)
        yield tmux_job.trial(module, examination)
        if module.place in status_line.SIDES:
            yield _room(module)
    if modules:
        yield _schedule()


def _arguments(module: Module) -> Iterator[Finding]:
    if module.arguments is None:
        return
    ours = re.split(r"[|;&]", re.sub(r"--template[= ](['\"]).*?\1", "", module.arguments))[0]
    known = _flags(_options.refresh_parser().format_help())
    for flag in sorted(_flags(ours) - known):
        yield fault(f"ccstatus has no {flag}, so the job prints nothing", "See `ccstatus --help`.")
    if not re.search(r"--format[= ]+['\"]?tmux\b", ours):
        yield note("the job's text is neither coloured nor escaped for tmux", "Give it --format tmux.")


def _flags(words: str) -> set[str]:
    return set(re.findall(r"(?<!\S)--\w[\w-]*", words))


def _room(module: Module) -> Finding:
    option = f"{module.place}-length"
    length = int(expand(f"#{{{option}}}"))
    if not length:
        return ok(f"{option} is 0, which sets no limit")
    room, needed = max(0, length - module.cells_before), _cells_needed(module)
    fact = f"{option} is {length}, which leaves {room} cells"
    if room >= needed:
        return ok(fact)
    advice = f"In tmux.conf: set -g {option} {module.cells_before + max(needed, DEFAULT_WIDTH)}"
    if room < _CELLS_FOR_AN_ALERT:
        return fault(f"{fact}: too few for an alert", advice)
    # A line that long is rare, but tmux's default cuts the counts off most alerts.
    level = fault if room <= needed // 2 else note
    return level(
        f"{fact}: tmux cuts a line of up to {needed}", f"{advice}, or give the job --max-width {room}"
    )


def _cells_needed(module: Module) -> int:
    """The plugin fits the line to its room, and so, we take it, does a width that is computed."""
    if module.arguments is not None and "--max-width" not in module.arguments:
        return DEFAULT_WIDTH
    fixed = re.search(r"--max-width[= ]+(\d+)", module.arguments or "")
    return int(fixed[1]) if fixed else _CELLS_FOR_AN_ALERT


def _schedule() -> Finding:
    if expand("#{status}") == "off":
        return note("the status line is off, so tmux runs no refresh", "To see it: set -g status on")
    seconds = int(expand("#{status-interval}"))
    if 0 < seconds <= _LONGEST_INTERVAL_SECONDS:
        return ok(f"status-interval is {seconds}")
    lateness = f"up to {seconds} s late" if seconds else "only when something else redraws the line"
    fact = f"status-interval is {seconds}, so an alert shows {lateness}"
    return fault(fact, "In tmux.conf: set -g status-interval 1")
