"""Sessions that come from reports, from Codex and from other machines."""

from collections import Counter
from collections.abc import Iterator

from ccstatus.commands import _lookup
from ccstatus.commands.doctor import privacy
from ccstatus.commands.doctor.examination import Examination
from ccstatus.commands.doctor.findings import Finding, fault, note, ok
from ccstatus.model.schema import Problem, Session
from ccstatus.model.sessions import display_state
from ccstatus.render import words
from ccstatus.sources.remotes import result

_ITS_WORDS = "`ccstatus --format json` has the whole message under `problems`; it may be private."


def check(examination: Examination) -> Iterator[Finding]:
    everything = examination.result["snapshot"]["sessions"]
    local = [session for session in everything if not session["host"] and session["agent"] != "claude"]
    for agent in sorted({session["agent"] for session in local}):
        yield ok(f"{agent}: {_states([session for session in local if session['agent'] == agent])}")
    hosts = [remote["host"] for remote in examination.result["settings"]["remote"]]
    answered = _lookup.connected_result()
    for host in hosts:
        own = [problem for problem in answered["problems"] if problem["subject"] == result.subject(host)]
        yield _host(
            host, [session for session in answered["snapshot"]["sessions"] if session["host"] == host], own
        )
    if not local and not hosts:
        yield ok("none")


def _host(host: str, sessions: list[Session], problems: list[Problem]) -> Finding:
    if not problems:
        return ok(f"{host}: {_states(sessions)}")
    reason = privacy.known_reason("\n".join(problem["text"] for problem in problems))
    if any(problem["level"] == "fault" for problem in problems):
        advice = f"See that you get in without a question, and run `ccstatus doctor` there. {_ITS_WORDS}"
        return fault(words.joined(f"{host} has a fault", reason, by=": "), advice)
    if sessions:
        return note(f"{host}: {_states(sessions)}, and a minor problem", _ITS_WORDS)
    fact = words.joined(f"{host} does not answer", reason, by=": ")
    return note(fact, f"Nothing, if it is asleep. {_ITS_WORDS}")


def _states(sessions: list[Session]) -> str:
    counts = Counter(map(display_state, sessions))
    return ", ".join(f"{count} {state}" for state, count in counts.items()) or "no sessions"
