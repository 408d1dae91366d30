"""Claude Code's roots, and what became of each entry in their registries."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ccstatus.collect import ignore
from ccstatus.commands.doctor.examination import Examination
from ccstatus.commands.doctor.findings import Finding, note, ok
from ccstatus.model import sessions
from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan
from ccstatus.render import words
from ccstatus.sources.claude import client, registry

if TYPE_CHECKING:
    from ccstatus.sources.claude.registry import Entry


def check(examination: Examination) -> Iterator[Finding]:
    scan, snapshot = examination.new_scan(), examination.result["snapshot"]
    shown = {s["key"]: s for s in snapshot["sessions"] if s["agent"] == "claude" and not s["host"]}
    roots = registry.roots(scan)
    for root in roots:
        if os.path.lexists(f"{root}/sessions"):
            yield from _registry(scan, root, shown)
        elif root in map(os.path.abspath, scan.settings["roots"]):
            yield note(f"{root} has no sessions folder", "In `roots`, name what CLAUDE_CONFIG_DIR would be.")
    if not any(os.path.lexists(f"{root}/sessions") for root in roots):
        advice = "Start Claude Code. If it uses another config folder, add that to `roots` in the settings."
        yield note(f"no client has registered in {', '.join(roots)}", advice)
    for version in sorted({session["version"] or "" for session in shown.values()}):
        if registry.version_numbers(version) > registry.version_numbers(registry.NEWEST_TRIED):
            advice = "If a state or a count looks wrong, update ccstatus or report it with this output."
            yield note(f"client {version} is newer than {registry.NEWEST_TRIED}, the last one tried", advice)


def _registry(scan: Scan, root: str, shown: dict[str, Session]) -> Iterator[Finding]:
    try:
        entries = list(registry.entries(scan, root))
    except OSError:
        yield note(f"{root}: the registry cannot be listed", "See Reading, below.")
        return
    yield ok(f"{root}: {words.plural(len(entries), 'registry file')}")
    left_out = defaultdict(list)
    for pid, entry in entries:
        if not entry:
            advice = "If no client has that pid, delete the file. If one has, report a bug with this output."
            yield note(f"{root}/sessions/{pid}.json is not a registry entry, and is left out", advice)
        elif reason := registry.why_left_out(scan, pid, entry):
            left_out[reason].append(pid)
        elif session := shown.get(registry.key(pid, entry)):
            yield _session(session, entry)
        elif _is_ignored(scan, pid, entry):
            left_out["it fits `ignore` in the settings"].append(pid)
        else:
            yield note(
                f"pid {pid} lives, but is not in the snapshot", "See Reading, below, or run this again."
            )
    for reason, pids in left_out.items():
        yield ok(f"pid {', '.join(map(str, pids))}: left out, as {reason}")


def _is_ignored(scan: Scan, pid: int, entry: Entry) -> bool:
    named = sessions.tidy(client.bare_session(entry, pid, "unknown"), hide_labels=True)
    return ignore.matches(named, scan.settings["ignore"])


def _session(session: Session, entry: Entry) -> Finding:
    state = sessions.display_state(session) + "".join(f" on {wait['kind']}" for wait in session["waits"][:1])
    details = words.joined(
        state,
        "snoozed" if session["snoozed_until"] else "",
        words.task_counts(session["tasks"]),
        f"client {session['version'] or 'of unknown version'}",
        by=", ",
    )
    fact = f"pid {session['pid']}: {details}"
    if registry.is_foreign(entry):
        advice = "To follow it, install ccstatus there and add a [[remote]] to the settings."
        return note(f"{fact}; it is from another machine or container", advice)
    if session["state"] == "unknown":
        said = (
            f'the status "{entry["status"]}" is new to ccstatus' if entry["status"] else "it gives no status"
        )
        return note(f"{fact}; {said}", "Update ccstatus and the client, or report it with this output.")
    if entry["prompted_at"] and not session["transcript"]:
        advice = "Tasks and labels come from there. Check that the client keeps its sessions on disk."
        return note(f"{fact}; its transcript was not found", advice)
    return ok(fact)
