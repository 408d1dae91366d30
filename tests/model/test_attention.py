"""From facts and marks to a need, and the one order."""

import pytest
from hypothesis import given

from ccstatus import collect
from ccstatus.model import attention
from ccstatus.model.attention import Marks
from tests.render.examples import SESSIONS, limited
from tests.support.snapshots import MINUTE, NOW, died, failed_task, session

SINCE = NOW - 4 * MINUTE
EARLIER = NOW - 9 * MINUTE
ASKS = {"reply": "Shall I?", "asks": True}
OWED = {"question": "Shall I?", "asked_at": EARLIER}
SEEN = Marks(turn=SINCE, question=SINCE)


@pytest.mark.parametrize(
    ("state", "facts", "marks", "need"),
    [
        ("blocked", {}, SEEN, "blocked"),
        ("error", {}, Marks(), "error"),
        ("error", {}, SEEN, None),
        ("error", {}, Marks(turn=EARLIER), "error"),
        ("done", {}, Marks(), "done"),
        ("done", {}, SEEN, None),
        ("done", {"kinds": ["subagent"]}, Marks(), None),
        ("done", {"kinds": ["shell"]}, Marks(), "done"),
        ("done", {"wakes_at": NOW + MINUTE}, Marks(), None),
        ("done", {"ended_tasks": [failed_task()]}, Marks(), "task_failed"),
        ("done", ASKS, Marks(), "asks"),
        ("done", ASKS | {"kinds": ["subagent"], "wakes_at": NOW + MINUTE}, Marks(), "asks"),
        ("done", ASKS, SEEN, "unanswered"),
        ("done", ASKS, SEEN._replace(dismissed=SINCE), None),
        ("done", ASKS, Marks(dismissed=EARLIER), "asks"),
        ("working", OWED, Marks(), "asks"),
        ("working", OWED, Marks(question=EARLIER), "unanswered"),
        ("done", OWED, Marks(question=EARLIER), "done"),
        ("idle", {}, Marks(unread=SINCE), "done"),
        ("idle", {}, Marks(unread=EARLIER), None),
        ("working", {}, Marks(unread=SINCE), None),
        ("idle", OWED | {"host": "box", "need": "unanswered"}, Marks(), "unanswered"),
        ("idle", OWED | {"host": "box", "need": "unanswered"}, Marks(unread=SINCE), "asks"),
        ("idle", OWED | {"host": "box", "need": "asks"}, Marks(), "asks"),
    ],
)
def test_needs(state, facts, marks, need):
    assert session(state, marks=marks, **facts)["need"] == need


def test_a_question_from_before_the_first_run_is_owed_but_no_news():
    facts = session("done", **ASKS) | {"need": None}
    assert attention.assess(facts, Marks(), NOW, first_run=NOW, tells_visits=True)["need"] == "unanswered"


@pytest.mark.parametrize(
    ("label", "minutes", "is_snoozed"),
    [
        ("approve Bash: a", 4, True),
        ("needs permission", 4, True),
        ("approve Bash: b", 4, False),
        ("approve Bash: a", 1, False),
    ],
)
def test_a_plain_snooze_is_for_one_prompt(label, minutes, is_snoozed):
    alert, prompt = attention.alert_identity(session("blocked", label="approve Bash: a"))
    marks = Marks(snoozed_until=NOW + MINUTE, snoozed_alert=alert, snoozed_prompt=prompt)
    assert attention.quieted(session("blocked", label=label, minutes=minutes, marks=marks)) == is_snoozed


def test_the_order():
    ordered = [
        session("blocked", "long", minutes=9),
        session("blocked", "snoozed", snoozed_until=NOW + 1),
        session("blocked", "short", minutes=1),
        died("dead"),
        limited("limit", minutes=9),
        limited("same limit", minutes=1),
        session("error", "error"),
        session("done", "asks", **ASKS),
        session("working", "failed", ended_tasks=[failed_task()]),
        session("done", "done"),
        session("done", "unanswered", marks=SEEN, **ASKS),
        session("error", "stopped", marks=SEEN),
        session("working", "working"),
        session("idle", "idle"),
        session("unknown", "unknown"),
    ]
    assert attention.in_order(ordered[::-1]) == ordered
    snapshot = collect.assemble(ordered, [], catching_up=False)
    assert attention.needy(snapshot) == [ordered[0], *ordered[2:11]]
    assert snapshot["died"] == [ordered[3]]


@given(SESSIONS)
def test_a_mark_has_one_of_five_states(found):
    states = {attention.indicator(each)[0] for each in found if each["state"] != "unknown"}
    assert states <= {"blocked", "error", "done", "working", "idle"}


def test_a_plain_snooze_of_a_question_does_not_hide_the_next_prompt():
    alert, prompt = attention.alert_identity(session("done", minutes=9, **ASKS))
    marks = Marks(snoozed_until=NOW + MINUTE, snoozed_alert=alert, snoozed_prompt=prompt)
    assert session("done", minutes=9, marks=marks, **ASKS)["snoozed_until"]
    assert attention.alerting(session("blocked", marks=marks))


def test_a_reset_that_was_seen_on_its_host_stays_seen():
    marks = Marks(turn=SINCE, at=NOW - 20 * MINUTE)
    assert limited("api", EARLIER, host="box", marks=marks)["need"] == "error"
    assert limited("api", EARLIER, host="box", marks=marks, error_seen=True)["need"] is None
