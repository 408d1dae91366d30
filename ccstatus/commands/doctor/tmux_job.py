"""Runs ccstatus as a tmux job would: through sh, with the server's environment instead of ours."""

import json
import os
import shlex
import subprocess

from ccstatus.commands.doctor.examination import Examination
from ccstatus.commands.doctor.findings import Finding, fault, ok
from ccstatus.commands.doctor.status_line import Module, expand
from ccstatus.model.schema import Snapshot
from ccstatus.system import installation, tmux

_PLACES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "HOME")
_NOT_FOUND = 127
_PATIENCE_SECONDS = 20


def trial(module: Module, examination: Examination) -> Finding:
    is_plugin, ours = module.arguments is None, shlex.quote(installation.command())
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
    done = subprocess.run(argv, input=b"", capture_output=True, env=environment, timeout=_PATIENCE_SECONDS)
    if done.returncode == _NOT_FOUND:
        return fault("tmux cannot find the command: the server has a PATH of its own", use_ours)
    if done.returncode:
        return fault(f"the command fails in tmux, with exit status {done.returncode}", use_ours)
    return _compare(json.loads(done.stdout), examination.result["snapshot"], environment)


def _server_environment() -> dict[str, str]:
    pairs = (line.partition("=") for line in tmux.run(None, ["show-environment", "-g"]).split("\n"))
    return {name: value for name, equals, value in pairs if equals and name.isidentifier()}


def _compare(theirs: Snapshot, ours: Snapshot, environment: dict[str, str]) -> Finding:
    """Sessions come and go between two runs, so a difference counts only if a variable explains it."""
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
