"""Checks that tmux shows ccstatus, can run it, has room for it and runs it often enough."""

import argparse
import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator

from ccstatus import cache
from ccstatus.commands.doctor import bars, status_line
from ccstatus.commands.doctor.findings import Bar, Examination, Finding, fault, note, ok, warning
from ccstatus.commands.doctor.status_line import CELLS_FOR_AN_ALERT, Module, expand
from ccstatus.model.schema import Snapshot
from ccstatus.render.line import DEFAULT_WIDTH
from ccstatus.system import installation, programs, tmux

_LONGEST_INTERVAL_SECONDS = 5
_NOT_FOUND = 127


def check(examination: Examination) -> Iterator[Finding]:
    try:
        yield ok(f"tmux {expand('#{version}')}")
    except programs.Failed:
        yield note("tmux is not installed, or no server answers", "If you use tmux, run this inside it.")
        return
    examination.tmux_bars = []
    formats = status_line.formats()
    modules = [module for place, format in formats.items() if (module := status_line.find(place, format))]
    if unfilled := [place for place, format in formats.items() if "#{ccstatus}" in format]:
        advice = "Load the plugin after the line that sets it: see `ccstatus setup tmux`."
        level = note if modules else fault
        yield level(f"{unfilled[0]} holds #{{ccstatus}}, which the plugin has not filled in", advice)
    elif not modules:
        yield _no_module(examination, formats)

    hidden = _why_hidden(examination) if modules else None
    for module in modules:
        yield ok(f"{module.place} has {'the plugin' if module.is_plugin else 'a #(ccstatus) job'}")
        yield _trial(module, examination)
        try:
            given, unknown = status_line.flags(module.arguments)
        except argparse.ArgumentError as error:
            yield fault(f"the job's {error.argument_name} is wrong", "Try it with `ccstatus demo`.")
            continue
        yield from _flags_and_room(module, given, unknown)
        yield _schedule(is_watching=given.watch)
        if not hidden:
            examination.tmux_bars.append(Bar("tmux", given.notify))
    if hidden:
        yield hidden
    if expand("#{@ccstatus_command}"):
        yield from _keys()
        yield from _focus()


def _no_module(examination: Examination, formats: dict[str, str]) -> Finding:
    fact = "ccstatus is not in its status line"
    advice = "To put it there, run `ccstatus install`."
    if expand("#{@ccstatus_command}"):
        advice = "Put #{E:@ccstatus-right} where it should show, or leave @ccstatus-module on."
    elif "@ccstatus_command" in formats["status-format[0]"]:  # the marker from `setup tmux`
        return fault("the plugin has not loaded", "Run `ccstatus install`, which corrects its lines.")
    has_jobs = any("#(" in format for format in formats.values())
    if has_jobs and any(options["format"] == "tmux" for options in examination.recent_refreshes):
        return warning(f"{fact}, unless a script of yours runs it", advice)
    return _nothing_shows_here(examination, fact, advice)


def _why_hidden(examination: Examination) -> Finding | None:
    """Says why no client draws the status line, and so none runs a refresh."""
    if expand("#{status}") == "off":
        return _nothing_shows_here(examination, "the status line is off", "To see it: set -g status on")
    clients = tmux.rows(None, ["list-clients"], "client_control_mode")
    if clients and all(client["client_control_mode"] == "1" for client in clients):
        fact = "every client is in control mode (tmux -CC), which draws no status line"
        advice = "Attach without -CC. For alerts without a bar, run a service: see docs/setup.md."
        return _nothing_shows_here(examination, fact, advice)
    return None


def _nothing_shows_here(examination: Examination, fact: str, advice: str) -> Finding:
    if bars.others(examination):
        return note(fact, advice)
    return fault(f"{fact}, and no other bar is known to run it", advice)


def _flags_and_room(module: Module, given: argparse.Namespace, unknown: list[str]) -> Iterator[Finding]:
    for flag in unknown:
        yield fault(f"ccstatus has no {flag}, so the job prints nothing", "See `ccstatus --help`.")
    if given.format != "tmux":
        yield note("the job's text is neither coloured nor escaped for tmux", "Give it --format tmux.")
    if module.place in status_line.SIDES:
        # The plugin fits the line to its room.
        needed = CELLS_FOR_AN_ALERT if module.is_plugin else given.max_width or DEFAULT_WIDTH
        option = f"{module.place}-length"
        length = int(expand(f"#{{{option}}}"))
        if 0 < length < needed:  # 0 sets no limit
            # A line that long is rare, but tmux's default cuts the counts off most alerts.
            level = fault if length < CELLS_FOR_AN_ALERT or length <= needed // 2 else note
            fact = f"{option} is {length}, so tmux cuts a line of up to {needed}"
            yield level(fact, f"In tmux.conf: set -g {option} 250")


def _schedule(is_watching: bool) -> Finding:
    seconds = int(expand("#{status-interval}"))
    if is_watching and seconds:
        return ok("it runs with --watch, so an alert does not wait for status-interval")
    if is_watching:
        fact = "status-interval is 0, so tmux may not replace a watcher that has ended"
        return note(fact, "In tmux.conf: set -g status-interval 15")
    if 0 < seconds <= _LONGEST_INTERVAL_SECONDS:
        return ok(f"status-interval is {seconds}")
    lateness = f"up to {seconds} s late" if seconds else "only when something else redraws the line"
    fact = f"status-interval is {seconds}, so an alert shows {lateness}"
    return fault(fact, "In tmux.conf: set -g status-interval 1")


def _keys() -> Iterator[Finding]:
    bindings = tmux.run(None, ["list-keys"])
    for command, does in (("jump", "jumps"), ("panel", "opens the panel")):
        option = f"@ccstatus-{command}-key"
        advice = f"In tmux.conf, before the plugin loads: set -g {option} KEY"
        ours = rf"(?m)^bind-key +(?:-r +)?-T prefix +(\S+) .*ccstatus.* {command}\b"
        if keys := re.findall(ours, bindings):
            yield ok(f"prefix {' or '.join(keys)} {does}")
        elif taken := expand(f"#{{@ccstatus_key-{command}}}"):
            yield warning(f"no key {does}: a later `bind` or `unbind` has taken prefix {taken}", advice)
        elif expand(f"#{{{option}}}") != "off":
            yield warning(f"no key {does}", advice)


def _focus() -> Iterator[Finding]:
    effect = "so a turn counts as seen even while the terminal is hidden"
    if expand("#{focus-events}") == "0":
        yield warning(f"focus-events is off, {effect}", "In tmux.conf: set -g focus-events on")
        return
    early = expand("#{@ccstatus_early_clients}").split()
    for client in tmux.rows(None, ["list-clients"], "client_pid", "client_tty", "client_termfeatures"):
        if not client["client_tty"]:
            continue  # it is in control mode
        fact = f"the client on {client['client_tty']} sends no focus reports, {effect}"
        if client["client_pid"] in early:
            yield warning(fact, "It attached before focus-events was on: detach, and attach again.")
        elif "focus" not in client["client_termfeatures"]:
            yield warning(fact, "If its terminal can, in tmux.conf: set -as terminal-features ',*:focus'")


def _trial(module: Module, examination: Examination) -> Finding:
    """Runs ccstatus as a tmux job would: through sh, with the server's environment."""
    ours = shlex.quote(installation.command())
    use_ours = (
        f"In tmux.conf, before the plugin loads: set -g @ccstatus-command {ours}"
        if module.is_plugin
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
    differing = [name for name in cache.PLACES_AND_STATE if environment.get(name) != os.environ.get(name)]
    missed = _local_ids(ours) - _local_ids(theirs)
    if differing and missed:
        fact = f"in tmux, ccstatus misses {len(missed)} of the sessions above"
    elif differing and theirs["degraded"] and not ours["degraded"]:
        fact = "in tmux, ccstatus has a problem that it does not have here"
    else:
        return ok("tmux can run the command, and sees the same sessions")
    cures = [
        f"set-environment -g {name} {shlex.quote(os.environ[name])}"
        if name in os.environ
        else f"set-environment -gu {name}"
        for name in differing
    ]
    return fault(f"{fact}: the server differs in {', '.join(differing)}", f"In tmux.conf: {'; '.join(cures)}")


def _local_ids(snapshot: Snapshot) -> set[str]:
    return {session["id"] for session in snapshot["sessions"] if not session["host"]}
