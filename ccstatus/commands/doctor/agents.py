"""Checks what the sources find: Claude Code, other agents and machines, and their files."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator

from ccstatus import collect, probes
from ccstatus.collect import settings
from ccstatus.commands import _lookup
from ccstatus.commands.doctor.findings import (
    REPORT_IT,
    Examination,
    Finding,
    fault,
    known_reason,
    note,
    ok,
    warning,
)
from ccstatus.model import attention, fields, limits, sessions
from ccstatus.model.schema import Problem, Session
from ccstatus.reading import jsonl
from ccstatus.reading.scan import Scan
from ccstatus.render import words
from ccstatus.sources.claude import registry
from ccstatus.sources.claude.session import bare_session
from ccstatus.sources.remotes import host_file

_ITS_WORDS = "`ccstatus --format json` has the whole message under `problems`; it may be private."
_IN_OTHER_SECTIONS = ("settings", "remotes")  # sources of problems


def check_claude(examination: Examination) -> Iterator[Finding]:
    """Says what became of each entry in the registries of Claude Code's roots."""
    scan, result = collect.begin_scan(examination.cached, probes.now_ms())
    shown = {s["key"]: s for s in result["snapshot"]["sessions"] if s["agent"] == "claude" and not s["host"]}
    roots = registry.roots(scan)
    for root in roots:
        if os.path.lexists(f"{root}/sessions"):
            yield from _registry(scan, root, shown)
            if not scan.settings["hide_labels"]:
                yield _plugin(root)
        elif root in map(os.path.abspath, scan.settings["roots"]):
            yield note(f"{root} has no sessions folder", "In `roots`, name what CLAUDE_CONFIG_DIR would be.")
    if not any(os.path.lexists(f"{root}/sessions") for root in roots):
        advice = "Start Claude Code. If it uses another config folder, add that to `roots` in the settings."
        yield note(f"no client has registered in {', '.join(roots)}", advice)
    yield from _missed_by_ignore(result["snapshot"]["sessions"], scan.settings["ignore"])
    for version in sorted({session["version"] or "" for session in shown.values()}):
        if registry.version_numbers(version) > registry.version_numbers(registry.NEWEST_TRIED):
            advice = "If a state or a count looks wrong, update ccstatus or report it with this output."
            yield note(f"client {version} is newer than {registry.NEWEST_TRIED}, the last one tried", advice)


def _missed_by_ignore(shown: list[Session], patterns: list[str]) -> Iterator[Finding]:
    for pattern in patterns:
        if missed := [wider for session in shown if (wider := settings.wider_pattern(session, pattern))]:
            count = words.plural(len(missed), "session")
            fact = f'"{pattern}" in `ignore` is a name and not a path, so it misses {count} in such a folder'
            yield note(fact, f'To leave out all that is in or below that folder, write "{missed[0]}".')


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
        elif reason := registry.why_left_out(scan, entry):
            left_out[reason].append(pid)
        elif session := shown.get(entry.key()):
            yield _session(session, entry)
        elif _is_ignored(scan, entry):
            left_out["it fits `ignore` in the settings"].append(pid)
        else:
            yield note(f"pid {pid} lives, but is not in the snapshot", "See Reading, or run this again.")
    for reason, pids in left_out.items():
        yield ok(f"pid {', '.join(map(str, pids))}: left out, as {reason}")


def _plugin(root: str) -> Finding:
    """Whether a profile tells ccstatus what its prompts ask."""
    theirs = jsonl.read_file(f"{root}/settings.json")
    marketplace = fields.child(fields.child(theirs, "extraKnownMarketplaces"), "ccstatus")
    folder = fields.text(fields.child(marketplace, "source"), "path")
    has_plugin = fields.child(theirs, "enabledPlugins").get("ccstatus@ccstatus")
    advice = "Run `ccstatus install`."
    if theirs.get("disableAllHooks"):
        cause, advice = "has disableAllHooks", "Take that out of its settings.json."
    elif has_plugin and folder and not os.path.isdir(folder):
        cause = "has the plugin of an installation that is gone"
    elif has_plugin or "ccstatus hook" in str(theirs.get("hooks")):
        return ok(f"{root} has the plugin's hooks")
    else:
        cause = "lacks the plugin"
    return warning(f"{root} {cause}, so most prompts will say only that they need permission", advice)


def _is_ignored(scan: Scan, entry: registry.Entry) -> bool:
    named = sessions.tidy(bare_session(entry, "unknown"), hide_labels=True)
    return settings.is_ignored(scan, named)


def _session(session: Session, entry: registry.Entry) -> Finding:
    state = attention.role(session)
    if session["waits"]:
        state += f" on {session['waits'][0]['kind']}"
    details = words.joined(
        state,
        "snoozed" if session["snoozed_until"] else "",
        words.task_counts(session["tasks"]),
        f"client {session['version'] or 'of unknown version'}",
        by=", ",
    )
    fact = f"pid {session['pid']}: {details}"
    if entry.is_foreign():
        advice = "To follow it, install ccstatus there and add a [[remote]] to the settings."
        return note(f"{fact}; it is from another machine or container", advice)
    if session["state"] == "unknown":
        status = entry.status
        said = f'the status "{status}" is new to ccstatus' if status else "it gives no status"
        return note(f"{fact}; {said}", "Update ccstatus and the client, or report it with this output.")
    if entry.prompted_at and not session["transcript"]:
        advice = "Tasks and labels come from there. Check that the client keeps its sessions on disk."
        return note(f"{fact}; its transcript was not found", advice)
    return ok(fact)


def check_others(examination: Examination) -> Iterator[Finding]:
    """Counts the sessions that come from reports, from Codex and from other machines."""
    everything = examination.result["snapshot"]["sessions"]
    local = [session for session in everything if not session["host"] and session["agent"] != "claude"]
    for agent in sorted({session["agent"] for session in local}):
        yield ok(f"{agent}: {_states([session for session in local if session['agent'] == agent])}")
    hosts = [remote["host"] for remote in examination.result["settings"]["remote"]]
    answered = _lookup.result()
    for host in hosts:
        own = [problem for problem in answered["problems"] if problem["subject"] == host_file.subject(host)]
        yield _host(host, [s for s in answered["snapshot"]["sessions"] if s["host"] == host], own)
    if not local and not hosts:
        yield ok("none")


def _host(host: str, found: list[Session], problems: list[Problem]) -> Finding:
    if not problems:
        return ok(f"{host}: {_states(found)}")
    reason = known_reason("\n".join(problem["text"] + problem["quote"] for problem in problems))
    if any(problem["level"] == "fault" for problem in problems):
        advice = f"See that you get in without a question, and run `ccstatus doctor` there. {_ITS_WORDS}"
        return fault(words.joined(f"{host} has a fault", reason, by=": "), advice)
    if found:
        return note(f"{host}: {_states(found)}, and a minor problem", _ITS_WORDS)
    fact = words.joined(f"{host} does not answer", reason, by=": ")
    return note(fact, f"Nothing, if it is asleep. {_ITS_WORDS}")


def _states(found: list[Session]) -> str:
    counts = Counter(map(attention.role, found))
    return ", ".join(f"{count} {state}" for state, count in counts.items()) or "no sessions"


def check_reading(examination: Examination) -> Iterator[Finding]:
    """Says how far the transcripts have been read, and what a source could not read."""
    cursors = examination.cached["cursors"].values()
    read = sum(cursor["offset"] for cursor in cursors)
    fact = f"{words.plural(len(cursors), 'transcript')} followed, {read / limits.MIB:.1f} MiB read"
    if examination.result["snapshot"]["catching_up"]:
        stamps = [probes.peek(cursor["path"]) for cursor in cursors]
        backlog = max(0, sum(stamp[probes.SIZE] for stamp in stamps if stamp) - read)
        advice = "Wait: each refresh reads some more. Alerts are on time meanwhile, but tasks may be missing."
        yield note(f"{fact}, {backlog / limits.MIB:.1f} MiB to go", advice)
    else:
        yield ok(f"{fact}, no backlog")
    for problem in examination.result["problems"]:
        if problem["source"] in _IN_OTHER_SECTIONS:
            continue
        fact = f"{problem['subject']}: {problem['text']}"  # without its quote, which may be a title
        if problem["level"] == "fault":
            yield fault(fact, f"If a file is named, make it readable or correct what writes it. {REPORT_IT}")
        else:
            yield note(fact, "Nothing, unless a session looks wrong.")
