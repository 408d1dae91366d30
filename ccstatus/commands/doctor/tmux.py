"""Checks that tmux shows ccstatus, can run it, has room for it and runs it often enough."""

import argparse
import json
import os
import shlex
import subprocess
from collections.abc import Iterator

from ccstatus import cache
from ccstatus.commands.doctor import status_line
from ccstatus.commands.doctor.findings import Examination, Finding, fault, note, ok
from ccstatus.commands.doctor.status_line import CELLS_FOR_AN_ALERT, Module, expand
from ccstatus.model.schema import Snapshot
from ccstatus.render.line import DEFAULT_WIDTH
from ccstatus.system import installation, programs, tmux

_LONGEST_INTERVAL_SECONDS = 5
_PLACES = (*cache.PLACES, "XDG_STATE_HOME")
_NOT_FOUND = 127


def check(examination: Examination) -> Iterator[Finding]:
    try:
        yield ok(f"tmux {expand('#{version}')}")
    except programs.Failed:
        yield note("tmux is not installed, or no server answers", "If you use tmux, run this inside it.")
        return
    formats = status_line.formats()
    modules = [module for place, format in formats.items() if (module := status_line.find(place, format))]
    if unfilled := [place for place, format in formats.items() if "#{ccstatus}" in format]:
        advice = "Load the plugin after the line that sets it: see `ccstatus setup tmux`."
        yield fault(f"{unfilled[0]} holds #{{ccstatus}}, which the plugin has not filled in", advice)
    elif not modules:
        yield note("ccstatus is not in its status line", "To put it there, see `ccstatus setup tmux`.")
    for module in modules:
        yield ok(f"{module.place} has {'the plugin' if module.arguments is None else 'a #(ccstatus) job'}")
        yield _trial(module, examination)
        yield from _flags_and_room(module)
    if modules:
        yield _schedule()


def _flags_and_room(module: Module) -> Iterator[Finding]:
    needed = CELLS_FOR_AN_ALERT  # the plugin fits the line to its room
    if module.arguments is not None:
        try:
            given, unknown = status_line.flags(module.arguments)
        except argparse.ArgumentError as error:
            yield fault(f"the job's {error.argument_name} is wrong", "Run the job in a shell to see why.")
            return
        for flag in unknown:
            yield fault(f"ccstatus has no {flag}, so the job prints nothing", "See `ccstatus --help`.")
        if given.format != "tmux":
            yield note("the job's text is neither coloured nor escaped for tmux", "Give it --format tmux.")
        needed = given.max_width or DEFAULT_WIDTH
    if module.place in status_line.SIDES:
        yield _room(module, needed)


def _room(module: Module, needed: int) -> Finding:
    option = f"{module.place}-length"
    length = int(expand(f"#{{{option}}}"))
    if not length:
        return ok(f"{option} is 0, which sets no limit")
    room = max(0, length - module.cells_before)
    fact = f"{option} is {length}, which leaves {room} cells"
    if room >= needed:
        return ok(fact)
    advice = f"In tmux.conf: set -g {option} {module.cells_before + max(needed, DEFAULT_WIDTH)}"
    if room < CELLS_FOR_AN_ALERT:
        return fault(f"{fact}: too few for an alert", advice)
    # A line that long is rare, but tmux's default cuts the counts off most alerts.
    level = fault if room <= needed // 2 else note
    return level(f"{fact}: tmux cuts a line of up to {needed}", f"{advice}, or give it --max-width {room}")


def _schedule() -> Finding:
    if expand("#{status}") == "off":
        return note("the status line is off, so tmux runs no refresh", "To see it: set -g status on")
    seconds = int(expand("#{status-interval}"))
    if 0 < seconds <= _LONGEST_INTERVAL_SECONDS:
        return ok(f"status-interval is {seconds}")
    lateness = f"up to {seconds} s late" if seconds else "only when something else redraws the line"
    fact = f"status-interval is {seconds}, so an alert shows {lateness}"
    return fault(fact, "In tmux.conf: set -g status-interval 1")


def _trial(module: Module, examination: Examination) -> Finding:
    """Runs ccstatus as a tmux job would: through sh, with the server's environment."""
    is_plugin = module.arguments is None
    ours = shlex.quote(installation.command())
    if is_plugin and not any(map(os.path.exists, shlex.split(expand("#{@ccstatus_fit}"))[:1])):
        advice = "Load it from where it is now: see `ccstatus setup tmux`."
        return fault("the plugin's files have moved since tmux loaded it", advice)
    use_ours = (
        f"In tmux.conf, before the plugin loads: set -g @ccstatus-command {ours}"
        if is_plugin
        else f"Use the full path in {module.place}: #({ours} --format tmux)"
    )
    environment = _server_environment()
    argv = ["/bin/sh", "-c", f"{module.command} --format json"]
    done = subprocess.run(argv, input=b"", capture_output=True, env=environment, timeout=20)
    if done.returncode == _NOT_FOUND:
        return fault("tmux cannot find the command: the server has a PATH of its own", use_ours)
    if done.returncode:
        return fault(f"the command fails in tmux, with exit status {done.returncode}", use_ours)
    return _compare(json.loads(done.stdout), examination.result["snapshot"], environment)


def _server_environment() -> dict[str, str]:
    pairs = (line.partition("=") for line in tmux.run(None, ["show-environment", "-g"]).split("\n"))
    return {name: value for name, equals, value in pairs if equals and name.isidentifier()}


def _compare(theirs: Snapshot, ours: Snapshot, environment: dict[str, str]) -> Finding:
    """Compares two snapshots. Sessions come and go, so a difference counts only if a variable explains it."""
    differing = [name for name in _PLACES if environment.get(name) != os.environ.get(name)]
    missed = _local_ids(ours) - _local_ids(theirs)
    if differing and missed:
        fact = f"in tmux, ccstatus misses {len(missed)} of the sessions above"
    elif differing and theirs["degraded"] and not ours["degraded"]:
        fact = "in tmux, ccstatus has a problem that it does not have here"
    else:
        return ok("tmux can run the command, and sees these sessions")
    cures = [
        f"set-environment -g {name} {shlex.quote(os.environ[name])}"
        if name in os.environ
        else f"set-environment -gu {name}"
        for name in differing
    ]
    return fault(f"{fact}: the server differs in {', '.join(differing)}", f"In tmux.conf: {'; '.join(cures)}")


def _local_ids(snapshot: Snapshot) -> set[str]:
    return {session["id"] for session in snapshot["sessions"] if not session["host"]}
