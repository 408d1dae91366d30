"""The wording of everything that shows sessions: the line, the tooltip, the lists and the alerts."""

import re
import time

from ccstatus.model import attention, sessions, text
from ccstatus.model.schema import Session, Task

MINUTE_MS = 60_000
DAY_MS = 24 * 60 * MINUTE_MS

# How a time of day is written, by how far ahead it is at least.
_CLOCK_FORMATS = ((6 * DAY_MS, "%b %d %H:%M"), (DAY_MS, "%a %H:%M"))
_SHELL_TOOLS = ("bash", "shell", "command", "powershell")
_PLAIN_CD = r"""cd +(?:[\w/.~@+,=-]|\\ |'[\w/.~@+,= -]*'|"[\w/.~@+,= -]*")+ *(?:&&|;)"""
_ADVICE = {
    sessions.USAGE_LIMIT: "wait for it to reset",
    "throttled": "try again",
    "overloaded": "try again later",
    "login expired": "log in again",
    "no credit": "add credit",
    "prompt too long": "run /compact",
    "reply too long": "ask for less at once",
}


def age(milliseconds: int) -> str:
    """A length of time, such as `1h05m`. Empty under a minute, so that a bar does not flicker."""
    hours, minutes = divmod(max(0, milliseconds) // MINUTE_MS, 60)
    if hours >= 24:
        return f"{hours // 24}d"
    if hours:
        return f"{hours}h{minutes:02}m"
    return f"{minutes}m" if minutes else ""


def clock(moment: int, now: int) -> str:
    """A local time such as `18:00`, with its day if that is a day or more ahead."""
    format = next((format for ahead, format in _CLOCK_FORMATS if moment - now > ahead), "%H:%M")
    return time.strftime(format, time.localtime(moment // 1000))


def next_change(session: Session, now: int) -> int:
    """When the words for a session's times next change by themselves. At most a day from now."""
    moments = [now + DAY_MS]
    for moment in filter(None, (session["resets_at"], session["wakes_at"], session["snoozed_until"])):
        moments += [moment, *(moment - ahead for ahead, _ in _CLOCK_FORMATS)]
    if session["resets_at"]:
        moments.append(session["resets_at"] + sessions.RESET_GRACE_MS)
    return min(moment for moment in moments if moment > now)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def joined(*parts: str, by: str = " ") -> str:
    return by.join(filter(None, parts))


def task_counts(tasks: list[Task]) -> str:
    """Such as `4 shells, 2 agents`."""
    kinds = [task["kind"] for task in tasks]
    return ", ".join(
        plural(kinds.count(kind), "agent" if kind == "subagent" else kind)
        for kind in sessions.TASK_KINDS
        if kind in kinds
    )


def task(about: Task) -> str:
    """What a task is. Its command comes first, as the model's description of that is only a claim."""
    return joined(*dict.fromkeys([about["command"] or "", about["description"]]), by="  # ")


def failures(count: int) -> str:
    """Such as `1 task failed`, or nothing for none."""
    return f"{plural(count, 'task')} failed" if count else ""


def state(session: Session) -> str:
    """A session's role, in words that need no icon."""
    role = attention.role(session)
    return "task failed" if role == "failed" else role


def state_since(session: Session) -> int:
    """Since when its `state` has held."""
    role = attention.role(session)
    if role == session["held_up"]:
        return session["held_up_since"] or session["since"]
    return session["since"] if role == attention.activity(session) else attention.need_since(session)


def status(session: Session, now: int) -> str:
    """What a session wants or last said: its prompt, its error and what to do, its question or its reply."""
    if session["waits"]:
        return within_folder(sessions.reason(session), session)
    if session["may_be_blocked"]:
        return "may be waiting, but cannot be seen from here"
    if session["state"] != "error":
        return _question(session) or session["reply"] or ""
    if sessions.limit_has_reset(session, now):
        return "limit has reset, tell it to go on"
    if session["resets_at"]:
        return brief_status(session, now)
    error = sessions.reason(session)
    is_server_fault = error.rstrip("0123456789") == "API error " and error.startswith("API error 5")
    return joined(error, "try again" if is_server_fault else _ADVICE.get(error, ""), by=", ")


def _question(session: Session) -> str:
    """The question that is owed, unless a later turn has newer news."""
    return "" if session["need"] == "done" else (session["question"] or "")


def brief_status(session: Session, now: int) -> str:
    """The `status` without the words that say least."""
    if session["waits"]:
        label = status(session, now)
        return to_the_point(label) if label.startswith("approve ") else label
    if session["state"] != "error":
        reply = session["reply"] or ""
        # A question comes first in its reply.
        return _question(session) or (reply if session["asks"] else reply.rpartition(". ")[2])
    if sessions.limit_has_reset(session, now):
        return "limit has reset"
    if resets_at := session["resets_at"]:
        return f"limit {'until' if now < resets_at else 'ended'} {clock(resets_at, now)}"
    return sessions.reason(session)


def fitted_status(session: Session, now: int, cells: int, ellipsis: str = "…") -> str:
    """As much of the `status` as fits. A command is cut, and never replaced by the model's account of it."""
    whole = text.with_marks(status(session, now), ellipsis)
    if text.width(whole) <= cells:
        return whole
    return text.shorten_label(brief_status(session, now), cells, ellipsis)


def within_folder(label: str, session: Session) -> str:
    """The label of a call on a file, with the path relative to the session's folder if it lies there."""
    action, colon, subject = label.partition(": ")
    relative = subject.removeprefix(f"{session['cwd']}/") if session["cwd"] else subject
    return action + colon + (relative or subject)


def to_the_point(label: str) -> str:
    """A call's label without `approve` or a shell tool's name, and with `…` for a leading `cd DIR &&`."""
    action, colon, subject = label.removeprefix("approve ").partition(": ")
    if not colon:
        return label
    if action.lower() not in _SHELL_TOOLS:
        return f"{action}: {subject}"
    # A `cd` that does more, or that nothing follows, stays.
    return re.sub(rf"^(?:{_PLAIN_CD} *(?=\S))+", "… ", subject) if subject.startswith("cd ") else subject


def context(session: Session, now: int) -> list[str]:
    """What else there is to know about a session, less what its name says already."""
    until = session["snoozed_until"]
    wakes_at = session["wakes_at"] if session["state"] == "idle" else None
    name = session["short_name"]
    title, branch = session["title"], session["branch"]
    facts = [
        f"snoozed until {clock(until, now)}" if until else "",
        "suspended" if session["held_up"] == "suspended" != attention.role(session) else "",
        f"wakes at {clock(wakes_at, now)}" if wakes_at and wakes_at > now else "",
        "" if session["agent"] == "claude" else session["agent"],
        title if title and not _is_in_name(title, name) else "",
        branch if branch and not _is_in_name(branch, name) else "",
        f"tmux {session['window']}" if session["window"] else "",
    ]
    return [fact for fact in facts if fact]


def _is_in_name(fact: str, name: str) -> bool:
    """Whether a name such as `shop (main, Fix the cart)` holds this as one of its parts."""
    base, _, details = name.partition(" (")
    return fact in (name, base, details[:-1], *details[:-1].split(", ", 1))
