"""Loads the plugin into the running tmux server, and takes it out."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ccstatus import cache, paths
from ccstatus.commands import doctor
from ccstatus.commands.doctor.findings import Examination
from ccstatus.commands.doctor.status_line import expand
from ccstatus.commands.doctor.tmux import check
from ccstatus.commands.install.steps import State, Step
from ccstatus.system import installation, programs, tmux

_PLUGIN_SECONDS = 30


def find() -> Iterator[Step]:
    with contextlib.suppress(programs.Failed):  # no server runs
        yield Step("the running tmux", "the module, its keys and window marks", _state(), _load, _unload)


def review() -> tuple[list[str], list[str]]:
    """The keys that doctor finds to work in a server that has the plugin, and what it finds amiss."""
    if not any(step.state == "in place" for step in find()):
        return [], []
    findings = list(doctor.examine(check, Examination()))
    return (
        [f"tmux: {finding.fact}" for finding in findings if finding.fact.startswith("prefix ")],
        [f"tmux: {finding.fact}. {finding.advice}" for finding in findings if finding.advice],
    )


def _state() -> State:
    if not expand("#{@ccstatus_command}") and "@ccstatus" not in expand("#{status-format[0]}"):
        return "absent"
    is_ours = expand("#{@ccstatus-command}") == installation.command()
    return "in place" if is_ours and expand("#{&&:#{@ccstatus_job},#{@ccstatus-marks}}") == "1" else "partial"


def _load() -> None:
    command = ["set-option", "-g", "@ccstatus-command", installation.command()]
    tmux.run(None, command, ["set-option", "-goq", "@ccstatus-marks", "on"])
    _run_plugin()


def _unload() -> None:
    _run_plugin("unload")
    # Dismiss the workers, which would mark the panes again. Then drop what says that they are marked.
    for pattern in ("workers/alerts-*", "mirrored/panes-*", f"{cache.PREFIX}*-request-*"):
        for path in Path(paths.state_directory()).glob(pattern):
            path.unlink(missing_ok=True)


def _run_plugin(*arguments: str) -> None:
    plugin = installation.integrations() / "tmux/ccstatus.tmux"
    programs.run([str(plugin), *arguments], timeout=_PLUGIN_SECONDS)
