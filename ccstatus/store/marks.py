"""Keeps what the person has done about each session: `marks/KEY-seen` and `marks/KEY-snooze`.

`model.attention` says what the marks mean. The functions that set one raise OSError.
"""

from ccstatus import probes, store
from ccstatus.model import attention, fields
from ccstatus.model.attention import Marks
from ccstatus.model.schema import Json, Session
from ccstatus.reading.scan import Scan
from ccstatus.store import migrations

PLAIN_SNOOZE_MS = 15 * 60_000
_TIMES = ("turn", "question", "dismissed", "tasks_until", "at", "unread")  # the numbers in a `seen` entry
_KEPT_MS = 365 * 24 * 3600_000  # for an entry that is meant to end with its owner
KEPT_WITHOUT_OWNER_MS = 30 * 24 * 3600_000


def read(scan: Scan, found: list[Session]) -> dict[str, Marks]:
    """The marks by session key. `found` are the live sessions, whose older entries are migrated."""
    entries = store.current(scan, "marks")
    migrations.upgrade_marks(entries, found)
    marked = {}
    for key in {name.removeprefix("marks/").rpartition("-")[0] for name in entries}:
        seen, snoozed = (entries.get(_name(key, mark), {}) for mark in ("seen", "snooze"))
        marked[key] = Marks(
            **{field: fields.number(seen, field) for field in _TIMES},
            is_held=seen.get("is_held") is True,
            snoozed_until=fields.number(snoozed, "until"),
            snoozed_alert=fields.number(snoozed, "alert"),
            snoozed_prompt=fields.text(snoozed, "prompt"),
        )
    return marked


def see(session: Session) -> None:
    """Records that the person has seen all of a session's news. A question stays owed."""
    _put_seen(session, seen_now(session))


def dismiss(session: Session) -> None:
    """Puts all of a session's news away. A question goes too, unless an alert has stood in front of it."""
    is_shown = session["asked_at"] and session["need"] not in attention.ALERTS
    dismissed = {"dismissed": session["asked_at"]} if is_shown else {}
    _put_seen(session, seen_now(session) | dismissed)


def bring_back(session: Session) -> None:
    """Makes a session's last turn news again, also while the person is still in its pane."""
    unread = {"unread": session["since"], "is_held": True, "at": probes.now_ms()}
    _put_seen(session, dict.fromkeys(_TIMES, 0) | unread)


def release(session: Session) -> None:
    """Records that the person has left a pane since `bring_back`, so that the next visit counts."""
    _put_seen(session, {"is_held": False})


def snooze(session: Session, until: int, *, ends_with_alert: bool = False) -> None:
    alert, prompt = attention.alert_identity(session) if ends_with_alert else (0, "")
    entry = {"mark": "snooze", "until": until, "alert": alert, "prompt": prompt}
    store.put(_name(session["key"], "snooze"), {**entry, "owner": store.owner(session)})


def seen_now(session: Session) -> Json:
    """The fields of `Marks` that a visit sets."""
    last_end = max((task["ended_at"] for task in session["ended_tasks"]), default=0)
    seen = {"turn": session["since"], "tasks_until": last_end, "at": probes.now_ms(), "unread": 0}
    return seen | {"is_held": False} | ({"question": session["asked_at"]} if session["asked_at"] else {})


def _put_seen(session: Session, changes: Json) -> None:
    name, owner = _name(session["key"], "seen"), store.owner(session)
    until = probes.now_ms() + (_KEPT_MS if owner else KEPT_WITHOUT_OWNER_MS)
    store.put(name, {**store.get(name), **changes, "mark": "seen", "owner": owner, "until": until})


def _name(key: str, mark: str) -> str:
    return f"marks/{key}-{mark}"
