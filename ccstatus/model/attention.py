"""Who needs the person, why, and in which order. Everything that shows or announces a session asks here.

Sources state facts and the store keeps marks. `assess` turns both into a session's `need`. Its news is a
finished turn, a question, an error, a failed task or its death; a prompt is no news, as no mark clears it.
"""

from typing import NamedTuple, get_args

from ccstatus import probes
from ccstatus.model import sessions
from ccstatus.model.schema import Need, Session, Snapshot

NEEDS: tuple[Need, ...] = get_args(Need)  # most urgent first
ALERTS = ("blocked", "died", "error")
_COUNTED = (*ALERTS, "stopped", "snoozed", "working", "suspended", "retrying", "silent")
AGED_AFTER_MS = 30 * 60_000
_FOLLOW_UP_MS = 2 * 3600_000  # a later turn, such as a nightly job's, is no sequel to this one


class Marks(NamedTuple):
    """What the person has done about a session. A turn or a question is known by its time."""

    turn: int = 0  # was seen; also stands for an error or a death
    question: int = 0  # was seen
    dismissed: int = 0  # a question that was put away unanswered
    tasks_until: int = 0  # the failures up to this time were seen
    at: int = 0  # when the last of these marks was set
    unread: int = 0  # a turn that was brought back
    is_held: bool = False  # the person has not left its pane since it was brought back
    snoozed_until: int = 0
    snoozed_alert: int = 0  # the time of the need with which a plain snooze ends
    snoozed_prompt: str = ""  # tells that prompt from those queued behind it


def assess(facts: Session, marks: Marks, now: int, *, first_run: int, tells_visits: bool) -> Session:
    """The session with its `need`, and with the flags that follow from it.

    What happened before `first_run` is no news. `tells_visits`: a bar reports when its pane is in view.
    """
    is_unread = 0 < marks.unread == facts["since"]

    def is_new(moment: int) -> bool:
        return is_unread or moment >= first_run

    session = facts.copy()
    is_seen = 0 < marks.turn == facts["since"]
    session["ended_tasks"] = [
        {
            **task,
            "unseen": task["unseen"] and task["ended_at"] > marks.tasks_until and is_new(task["ended_at"]),
        }
        for task in facts["ended_tasks"]
    ]
    if facts["asked_at"] == marks.dismissed:
        session["question"] = session["asked_at"] = None
    asked_at = session["asked_at"] or 0
    was_seen_on_its_host = facts["need"] not in (None, "asks") and not is_unread
    asks = asked_at > marks.question and is_new(asked_at) and not was_seen_on_its_host

    has_finished = facts["unseen"] and not is_seen and is_new(facts["since"])
    waits_for_more = _goes_on_by_itself(facts, now) and not asks
    session["unseen"] = (has_finished and not waits_for_more) or (is_unread and facts["state"] == "idle")
    # A limit that has reset is news again, unless it was seen as such.
    has_reset_since = sessions.limit_has_reset(facts, now) and not sessions.limit_has_reset(facts, marks.at)
    session["error_seen"] |= is_seen and facts["state"] == "error" and not has_reset_since
    session["error_seen"] &= not is_unread
    session["may_be_blocked"] &= not is_seen
    session["need"] = _need(session, asks)

    if marks.snoozed_until > now and _snooze_holds(session, marks):
        session["snoozed_until"] = marks.snoozed_until
    if not facts["host"]:  # a host knows whether its visits can be told
        has_aged = now >= max(need_since(session), marks.at if is_unread else 0) + AGED_AFTER_MS
        session["aged"] = has_aged and not tells_visits
    session["aged"] &= session["need"] in ("asks", "task_failed", "done")
    return session


def next_change(session: Session, marks: Marks, now: int) -> int | None:
    """When `assess` may next give another answer for the same facts and marks."""
    moments = [
        session["resets_at"] and session["resets_at"] + sessions.RESET_GRACE_MS,
        session["wakes_at"] and session["wakes_at"] + sessions.WAKE_UP_GRACE_MS,
        session["need"] and need_since(session) + AGED_AFTER_MS,
        marks.unread and marks.at + AGED_AFTER_MS,
    ]
    return min((moment for moment in moments if moment and moment > now), default=None)


def _need(session: Session, asks: bool) -> Need | None:
    has_error = session["state"] == "error" and not session["error_seen"]
    holds: dict[Need, object] = {
        "blocked": session["state"] == "blocked",
        "died": has_error and session["need"] == "died",
        "error": has_error,
        "asks": asks,
        "task_failed": sessions.failed_tasks(session),
        "done": session["unseen"],
        "unanswered": session["asked_at"],
    }
    return next((need for need in NEEDS if holds[need]), None)


def _goes_on_by_itself(session: Session, now: int) -> bool:
    """Whether another turn will follow without the person, so that this one is not done yet."""
    wakes_at = session["wakes_at"]
    if (
        wakes_at
        and wakes_at - session["since"] <= _FOLLOW_UP_MS
        and now < wakes_at + sessions.WAKE_UP_GRACE_MS
    ):
        return True
    return any(task["kind"] in sessions.AGENT_KINDS for task in session["tasks"])


def _snooze_holds(session: Session, marks: Marks) -> bool:
    """False once what a plain snooze was for is over. A general label does not tell prompts apart."""
    alert, prompt = alert_identity(session)
    is_same_prompt = prompt == marks.snoozed_prompt or not prompt or not marks.snoozed_prompt
    return not marks.snoozed_alert or (alert == marks.snoozed_alert and is_same_prompt)


def alert_identity(session: Session) -> tuple[int, str]:
    """The time of a session's need, or 0, and a digest of its prompt if that has an exact label."""
    if not session["waits"]:
        return need_since(session) if session["need"] else 0, ""
    wait = session["waits"][0]
    is_exact = wait["label"] not in sessions.GENERAL_LABELS.values()
    return wait["since"], probes.digest(wait["label"]) if is_exact else ""


def need_since(session: Session) -> int:
    """Since when it has had its need, or else its state."""
    if session["need"] in ("asks", "unanswered"):
        return session["asked_at"] or session["since"]
    if session["need"] == "task_failed":
        return max(task["ended_at"] for task in sessions.failed_tasks(session))
    return session["since"]


# The order


def in_order(found: list[Session]) -> list[Session]:
    """By need, then by state, and the longest waiting first. Those under one usage limit stand together."""

    def rank(session: Session) -> tuple[int, int, int, str]:
        need = (*NEEDS, None).index(session["need"])
        state = 0 if session["need"] else sessions.STATES.index(session["state"])
        return need, state, need_since(session), session["key"]

    return [session for group in by_limit(sorted(found, key=rank)) for session in group]


def by_limit(found: list[Session]) -> list[list[Session]]:
    """The sessions in groups: each alone, but together all that one usage limit has stopped."""
    groups: dict[object, list[Session]] = {}
    for index, session in enumerate(found):
        is_limit = session["need"] == "error" and session["resets_at"]
        groups.setdefault((session["agent"], session["resets_at"]) if is_limit else index, []).append(session)
    return list(groups.values())


def everyone(snapshot: Snapshot) -> list[Session]:
    """The live sessions and those that died, in order. Those that are snoozed come after `needy`."""
    ordered = in_order([*snapshot["sessions"], *snapshot["died"]])
    return sorted(ordered, key=lambda session: not needs_you(session))


def needy(snapshot: Snapshot) -> list[Session]:
    """Those who need the person now, the most urgent first."""
    return list(filter(needs_you, everyone(snapshot)))


# What follows from a need


def needs_you(session: Session) -> bool:
    return bool(session["need"]) and not session["snoozed_until"]


def alerting(session: Session) -> bool:
    return session["need"] in ALERTS and not session["snoozed_until"]


def quieted(session: Session) -> bool:
    """Whether it would be alerting, but for a snooze."""
    return session["need"] in ALERTS and bool(session["snoozed_until"])


def has_unseen_news(session: Session) -> bool:
    """Whether a visit to it changes anything."""
    return session["need"] not in (None, "blocked", "unanswered") or bool(sessions.failed_tasks(session))


def activity(session: Session) -> str:
    """What it does, whatever news it has. An error that was seen is `stopped`."""
    if session["need"] in ALERTS:
        return session["need"]
    return session["held_up"] or ("stopped" if session["state"] == "error" else session["state"])


def role(session: Session) -> str:
    """The one word for a session, which also names its icon and colours: its news, or else its activity."""
    news = {"asks": "asking", "task_failed": "failed", "done": "done", "unanswered": "unanswered"}
    is_at_rest = session["state"] == "idle" and not session["held_up"]
    if session["need"] in news and (is_at_rest or session["need"] in ("asks", "done")):
        return news[session["need"]]
    return activity(session)


def indicator(session: Session) -> tuple[str, str]:
    """One of the five states that a pane's or a tab's mark can have, and a word that says more, or none."""
    shown = role(session)
    if shown == "error":
        return "error", "limit" if session["resets_at"] else ""
    return {
        "died": ("error", "died"),
        "asking": ("done", "asks"),
        "failed": ("done", "task-failed"),
        "unanswered": ("idle", "unanswered"),
        "stopped": ("idle", ""),
        "suspended": ("idle", "suspended"),
        "retrying": ("working", "retrying"),
        "silent": ("working", "silent"),
    }.get(shown, (shown, ""))


def numbers(snapshot: Snapshot) -> dict[str, int]:
    """The counts, by their names in templates. `done` includes the finished turns that ask."""
    found = [*snapshot["sessions"], *snapshot["died"]]
    activities = ["snoozed" if quieted(s) else activity(s) for s in found]
    needs = [session["need"] for session in found]
    return {name: activities.count(name) for name in _COUNTED} | {
        "idle": sum(activity(s) == "idle" and not s["unseen"] for s in found),
        "done": sum(s["unseen"] and s["need"] != "task_failed" for s in found),
        "asking": needs.count("asks"),
        "unanswered": needs.count("unanswered"),
        "failed": sum(len(sessions.failed_tasks(session)) for session in found),
        "held_up": sum(activity(s) == s["held_up"] for s in found),
        "unknown": sum(session["may_be_blocked"] for session in found),
        "tasks": snapshot["counts"]["tasks"],
        "leftovers": len(snapshot["leftovers"]),
    }
