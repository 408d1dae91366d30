"""Sessions that come from reports, from Codex and from other machines."""

import time
from collections import Counter
from collections.abc import Iterator

from ccstatus.commands.doctor import privacy
from ccstatus.commands.doctor.examination import Examination
from ccstatus.commands.doctor.findings import Finding, fault, note, ok
from ccstatus.model.schema import Session
from ccstatus.model.sessions import standing
from ccstatus.render import words
from ccstatus.sources import remotes
from ccstatus.sources.remotes.result import PROBLEM_PREFIX, is_connecting

_PATIENCE_SECONDS = 5
_ITS_WORDS = "`ccstatus --format json` has the whole message under `problems`; it may be private."


def check(examination: Examination) -> Iterator[Finding]:
    everything = examination.result["snapshot"]["sessions"]
    local = [session for session in everything if not session["host"] and session["agent"] != "claude"]
    for agent in sorted({session["agent"] for session in local}):
        yield ok(f"{agent}: {_states([session for session in local if session['agent'] == agent])}")
    hosts = [remote["host"] for remote in examination.result["settings"]["remote"]]
    sessions, problems = _first_answers(examination)
    for host in hosts:
        prefix = f"{PROBLEM_PREFIX}{host}: "
        own = {p.removeprefix(prefix): is_fault for p, is_fault in problems.items() if p.startswith(prefix)}
        yield _host(host, [session for session in sessions if session["host"] == host], own)
    if not local and not hosts:
        yield ok("none")


def _first_answers(examination: Examination) -> tuple[list[Session], dict[str, bool]]:
    """A refresh never waits for a host, but a person who has just added one wants to know."""
    deadline, memory = time.monotonic() + _PATIENCE_SECONDS, examination.result["memory"].get("remotes", {})
    while True:
        scan = examination.new_scan()
        sessions = remotes.collect(scan, memory)
        if time.monotonic() > deadline or not any(map(is_connecting, scan.problems)):
            return sessions, scan.problems
        time.sleep(0.1)


def _host(host: str, sessions: list[Session], problems: dict[str, bool]) -> Finding:
    if not problems:
        return ok(f"{host}: {_states(sessions)}")
    reason = privacy.known_reason("\n".join(problems))
    if any(problems.values()):
        advice = f"See that you get in without a question, and run `ccstatus doctor` there. {_ITS_WORDS}"
        return fault(words.joined(f"{host} has a fault", reason, by=": "), advice)
    if sessions:
        return note(f"{host}: {_states(sessions)}, and a minor problem", _ITS_WORDS)
    fact = words.joined(f"{host} does not answer", reason, by=": ")
    return note(fact, f"Nothing, if it is asleep. {_ITS_WORDS}")


def _states(sessions: list[Session]) -> str:
    counts = Counter(map(standing, sessions))
    return ", ".join(f"{count} {state}" for state, count in counts.items()) or "no sessions"
