"""What the line says, and how it gives way."""

import itertools
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccstatus.model import text
from ccstatus.model.attention import Marks
from ccstatus.render import theme, words
from tests.render.examples import BROKEN, BUSY, DAY, RESET, SESSIONS, limited, without_colours
from tests.support.snapshots import MINUTE, NOW, died, draw, failed_task, rendered, session

SINCE = NOW - 4 * MINUTE


def test_words_go_first_then_names_then_counts_and_the_alert_last():
    lines = [line for line, _ in itertools.groupby(draw(DAY, max_width=n) for n in range(120, 0, -1))]
    assert "⚠ login: deploy stag… 4m +1 ?1 ✓1 ▶3 ⚙6" in lines
    assert [line for line in lines if "…" not in line] == [
        "⚠ login: approve Bash: deploy staging 4m · ⚠ billing · ? dotfiles · ✓ search"
        " · 3 working · 3 shells, 3 agents",
        "⚠ login: deploy staging 4m · ⚠ billing · ? dotfiles · ✓ search · 3 working · 3 shells, 3 agents",
        "⚠ login: deploy staging 4m · ⚠ billing · ? dotfiles · ✓ search · 3 working · 6 tasks",
        "⚠ login: deploy staging 4m · ⚠ billing · ? dotfiles · ✓ search · ▶3 ⚙6",
        "⚠ login: deploy staging 4m ⚠ billing ? dotfiles ✓ search ▶3 ⚙6",
        "⚠ login: deploy staging 4m ⚠ billing ? dotfiles ✓1 ▶3 ⚙6",
        "⚠ login: deploy staging 4m ⚠ billing ?1 ✓1 ▶3 ⚙6",
        "⚠ login: deploy staging 4m +1 ?1 ✓1 ▶3 ⚙6",
        "⚠ login 4m +1 ?1 ✓1 ▶3 ⚙6",
        "⚠ login 4m +1 ?1 ✓1 ▶3",
        "⚠ login 4m +1 ?1 ✓1",
        "⚠ login 4m +1 ?1",
        "⚠ login 4m +1",
        "⚠ login +1",
        "⚠ login",
        "⚠",
    ]


def test_a_wide_line_says_what_each_wants():
    assert draw(DAY, max_width=200) == (
        "⚠ login: approve Bash: deploy staging 4m · ⚠ billing: Edit: …/schema.sql"
        " · ? dotfiles: Should I delete the old aliases file? · ✓ search: All 12 tests pass."
        " · 3 working · 3 shells, 3 agents"
    )


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (75, "⚠ shop: terraform apply -target=module.db 4m · ✓ documentation · ✓ search"),
        (66, "⚠ shop: terraform apply -target=module.db 4m ✓ documentation ✓1"),
        (48, "⚠ shop: terraform apply -target=module.db 4m ✓2"),
        (40, "⚠ shop: terraform apply -target=m… 4m ✓2"),
    ],
)
def test_a_prompt_is_cut_only_once_the_news_has_turned_into_counts(cells, expected):
    prompt = session("blocked", label="approve Bash: terraform apply -target=module.db")
    assert (
        draw([prompt, session("done", "documentation"), session("done", "search")], max_width=cells)
        == expected
    )


def test_a_long_prompt_takes_the_room_that_there_is():
    assert draw([session("blocked", label="x" * 100)]) == f"⚠ shop: {'x' * 100} 4m"


def test_a_new_prompts_command_does_not_run_into_what_follows():
    found = [session("blocked", label="approve Bash: deploy staging", since=NOW), session("done", "docs")]
    assert draw([*found, session("working")], max_width=34) == "⚠ shop: deploy staging · ✓ docs ▶1"


EVERYTHING = [
    session("blocked", "login"),
    died("api"),
    session("done", "dotfiles", reply="Shall I?", asks=True),
    session("done", "notes", reply="Shall I?", asks=True, marks=Marks(turn=SINCE, question=SINCE)),
    session("working", "paused", held_up="suspended"),
    session("working", "shop", held_up="retrying", held_up_since=NOW - 2 * MINUTE),
    session("working", "blog"),
]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            160,
            "⚠ login: approve Bash: deploy staging 4m · ✗ api: died mid-turn · ? dotfiles: Shall I?"
            " · 1 unanswered · 1 suspended · shop retrying 2m · 1 working",
        ),
        (80, "⚠ login: deploy staging 4m · ✗ api: died mid-turn · ? dotfiles · ✎1 ‖1 ↻1 ▶1"),
        (30, "⚠ login 4m +1 ?1 ✎1 ‖1 ↻1 ▶1"),
    ],
)
def test_deaths_questions_and_stalls_together(cells, expected):
    assert draw(EVERYTHING, max_width=cells) == expected


def test_leftovers_are_counted():
    left = [{"pid": pid, "command": "serve", "short_name": "shop", "host": None} for pid in (7, 8)]
    assert draw([], leftovers=left) == "2 left running"
    assert draw(EVERYTHING, leftovers=left, template="{unanswered} {died} {held_up} {leftovers}") == "1 1 2 2"
    classes = json.loads(draw(EVERYTHING[1:], "waybar", leftovers=left))["class"]
    assert classes == ["error", "done", "asking", "unanswered", "died", "held_up", "leftovers"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (70, "? dotfiles: Should I delete the old aliases file? 4m · ✓ search"),
        (45, "? dotfiles: Should I delete the… 4m ✓ search"),
        (30, "? dotfiles 4m · ✓ search"),
        (20, "? dotfiles 4m ✓1"),
        (10, "?1 ✓1"),
    ],
)
def test_a_question_leads_when_there_is_no_alert(cells, expected):
    assert draw(DAY[2:4], max_width=cells) == expected


@pytest.mark.parametrize("cells", range(3, 200, 7))
def test_each_of_many_is_named_or_counted(cells):
    found = [session("blocked", f"s{n:03}", label="x") for n in range(500)]
    line = draw(found, max_width=cells + 12)
    assert len(re.findall(r"s\d{3}", line)) + int(line.rpartition("+")[2]) == 500
    assert text.width(line) > cells


def test_long_names_keep_what_differs():
    names = ("acme-platform-fix-login", "acme-platform-feat-billing")
    found = [session("blocked", name) for name in names]
    assert draw(found, max_width=52) == "⚠ …feat-billing: deploy staging 4m ⚠ acme…fix-login"
    assert draw([found[0], session("idle", names[1])], max_width=12) == "⚠ …fix-login"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (120, "✗ api, blog: limit until 18:00 · ✗ mail: login expired · ✗ web: limit until 19:00"),
        (34, "✗ api, blog: limit until 18:00 +2"),
        (30, "✗ api: limit until 18:00 +3"),
    ],
)
def test_sessions_under_one_limit_share_an_alert(cells, expected):
    found = [
        limited("api", minutes=9),
        session("error", "mail", label="login expired", minutes=8),
        limited("blog", minutes=7),
        limited("web", RESET + 60 * MINUTE),
    ]
    assert draw(found, max_width=cells) == expected


@pytest.mark.parametrize(
    ("found", "cells", "expected"),
    [
        ([session("done", ended_tasks=[failed_task()])], 120, "⚙✗ shop: 1 task failed 1m"),
        ([session("done", ended_tasks=[failed_task()])], 16, "⚙✗ shop 1m"),
        (
            [session("working", ended_tasks=[failed_task()] * 2)],
            120,
            "⚙✗ shop: 2 tasks failed 1m · 1 working",
        ),
        ([session("blocked", label="x", ended_tasks=[failed_task()])], 120, "⚠ shop: x 4m · 1 task failed"),
        ([session("idle", ended_tasks=[failed_task() | {"unseen": False}])], 120, ""),
    ],
)
def test_a_failed_task_shows_until_it_is_seen(found, cells, expected):
    assert draw(found, max_width=cells) == expected


@given(
    SESSIONS,
    st.sampled_from(list(theme.ICONS)),
    st.sampled_from([None, "{alert} [{tasks}日本] {name}", "{who} {reply}"]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
)
def test_fits_every_width_and_never_vanishes(found, icons, template, color, broken, catching_up):
    options = {"settings": {"icons": icons}, "template": template, "catching_up": catching_up}
    options |= {"problems": BROKEN if broken else {}, "at_terminal": color}
    if not draw(found, **options | {"at_terminal": False}):
        return
    for cells in (*range(1, 40), 60, 80, 120):
        line = without_colours(draw(found, max_width=cells, **options))
        assert text.width(line) <= cells
        assert line.strip() or template  # which is only cut


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("日本語のお店", 11, "⚠ 日本語の…"),
        ("🎉🎉🎉🎉", 9, "⚠ 🎉🎉🎉…"),
        ("e\u0301" * 4, 9, "⚠ " + "e\u0301" * 4 + " 4m"),
    ],
)
def test_width_is_in_cells(name, cells, expected):
    assert draw([session("blocked", name)], max_width=cells) == expected


def test_long_name_leaves_room_for_the_rest():
    line = draw([session("blocked", "n" * 150), session("working", "api")])
    assert line == f"⚠ {'n' * 31}…: approve Bash: deploy staging 4m · 1 working"


def test_a_count_is_never_cut():
    assert draw([session("idle", kinds=["shell"] * 12)], max_width=2) == "⚙"


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ([], ""),
        ([session("idle"), session("unknown")], ""),
        ([session("idle", kinds=["monitor"])], "1 monitor"),
        ([session("error", label="no credit", minutes=0.9)], "✗ shop: no credit, add credit"),
        ([session("error", error_seen=True)], "1 stopped"),
        ([limited("blog", error_seen=True)], "1 stopped until 18:00"),
        ([limited("blog", NOW - 7 * MINUTE)], "✗ blog: limit has reset, tell it to go on 7m"),
        ([session("done")], "✓ shop 4m"),
        ([session("done", minutes=31)], "✓ shop 31m"),
        ([session("done", minutes=31, tells_visits=False)], "1 done"),
        ([session("done", minutes=31, asks=True, tells_visits=False)], "1 asking"),
        ([session("done", asks=True, kinds=["subagent"])], "? shop 4m · 1 agent"),
        ([died()], "✗ api: died mid-turn 4m"),
        ([session("working", held_up="silent", held_up_since=NOW - 12 * MINUTE)], "shop silent 12m"),
        ([session("working", name, held_up="silent") for name in "ab"], "2 silent"),
        ([session("blocked", label="x", held_up="suspended")], "⚠ shop: x 4m"),
        ([session("unknown", waits=[{"kind": "other", "label": "", "since": NOW}])], "1 may be blocked"),
        ([session("done", asks=True)], "? shop 4m"),
        ([session("done", snoozed_until=NOW + 1)], "1 done"),
        ([session("idle", reply="Shall I?", asks=True, kinds=["subagent"], wakes_at=RESET)], "1 agent"),
        ([session("blocked", label="x", host="devbox")], "⚠ shop@devbox: x 4m"),
        (
            [session("blocked", "new", minutes=1), session("blocked", "old", label="x")],
            "⚠ old: x 4m · ⚠ new: deploy staging",
        ),
        ([session("blocked", snoozed_until=NOW + 1)], "1 snoozed"),
        (
            [session("blocked", snoozed_until=NOW + 1), session("error", "b", label="x")],
            "✗ b: x 4m · 1 snoozed",
        ),
        ([session("working", snoozed_until=NOW + 1)], "1 working"),
    ],
)
def test_states(found, expected):
    assert draw(found) == expected


def test_idle_sessions_by_choice():
    assert draw([session("idle")], settings={"show_idle": True}) == "1 idle"


def test_broken_never_looks_idle():
    assert draw([], problems=BROKEN) == "! ccstatus doctor"
    assert draw([], problems=BROKEN, max_width=4) == "!"
    assert draw(BUSY, problems=BROKEN, max_width=21) == "⚠ shop 4m +1 ! doctor"
    assert draw([], problems={"devbox sleeps": False}) == ""


def test_backlog_shows_as_an_ellipsis():
    assert draw([session("working")], catching_up=True) == "1 working · …"


@pytest.mark.parametrize(
    ("icons", "expected"),
    [("ascii", "!! shop 4m +1 v1 >1 &3"), ("nerd", "\uf071 shop 4m +1 \uf00c 1 \uf04b 1 \uf013 3")],
)
def test_icon_sets(icons, expected):
    assert draw(BUSY, max_width=30, settings={"icons": icons}) == expected


@pytest.mark.parametrize("format", ["plain", "waybar"])
def test_ascii_icons_add_nothing_else(format):
    found = [*BUSY, session("blocked", "n" * 50, label="l" * 150, minutes=9, title="t" * 90)]
    options = {"settings": {"icons": "ascii"}, "problems": {"p" * 200: True}, "catching_up": True}
    assert all(draw(found, format, max_width=cells, **options).isascii() for cells in range(1, 130))


@pytest.mark.parametrize(
    ("minutes", "expected"),
    [(-5, ""), (0.99, ""), (1, "1m"), (59, "59m"), (65, "1h05m"), (1439, "23h59m"), (3000, "2d")],
)
def test_ages(minutes, expected):
    assert words.age(int(minutes * MINUTE)) == expected


def test_line_expires_when_its_age_changes():
    assert rendered([session("blocked", minutes=4.75)])[1] == NOW + MINUTE // 4
    assert rendered([session("working")])[1] == NOW + words.DAY_MS


@given(SESSIONS, st.sampled_from(["plain", "waybar"]), st.integers(-8 * 1440, 10))
def test_a_line_stays_the_same_until_it_expires(found, format, minutes):
    now = NOW + minutes * MINUTE + 1
    line, until = rendered(found, format, now=now)
    assert until > now
    assert draw(found, format, now=until - 1) == line


def test_a_limit_is_reworded_as_time_passes():
    now = RESET - 7 * words.DAY_MS
    seen = []
    while now < RESET + 6 * MINUTE:
        line, now = rendered([limited("blog")], now=now)
        seen.append(line.removeprefix("✗ blog: "))
    assert [line for line, _ in itertools.groupby(seen)] == [
        "limit until Jan 15 18:00",
        "limit until Fri 18:00",
        "limit until 18:00",
        "limit ended 18:00",
        "limit has reset, tell it to go on 5m",
    ]


def test_a_person_at_a_terminal_gets_a_sentence():
    assert "ccstatus demo" in draw([], at_terminal=True)


@pytest.mark.parametrize(
    ("why", "state"), [("silent", "working"), ("retrying", "working"), ("suspended", "idle")]
)
def test_waybar_has_the_state_of_the_window_marks(why, state):
    assert json.loads(draw([session("working", held_up=why)], "waybar"))["class"] == [state, "held_up"]


def test_the_tooltip_names_the_host_of_a_leftover():
    left = [{"command": "serve", "short_name": "shop", "host": "box"}]
    assert "shop@box left running: serve" in json.loads(draw([], "waybar", leftovers=left))["tooltip"]


def test_a_template_shows_a_question_while_a_later_turn_runs():
    asking = session("working", question="Shall I?", asked_at=SINCE)
    assert draw([asking], template="{asks} {short_name}: {reply}") == "? shop: Shall I?"
