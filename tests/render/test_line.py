"""What the line says, and how it gives way."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccstatus.model import text
from ccstatus.render import theme, words
from tests.render.examples import BROKEN, BUSY, SESSIONS, without_colours
from tests.support.snapshots import MINUTE, NOW, draw, rendered, session


def test_detail_goes_first_then_counts_and_the_alert_last():
    lines = [line for line, _ in itertools.groupby(draw(BUSY, max_width=n) for n in range(120, 0, -1))]
    assert [line for line in lines if "…" not in line] == [
        "⚠ shop: approve Bash: deploy staging 4m +1 · 1 working · 1 done · 2 shells, 1 agent",
        "⚠ shop: approve Bash: deploy staging 4m +1 · 1 working · 1 done · 3 tasks",
        "⚠ shop: approve Bash: deploy staging 4m +1 ▶1 ✓1 ⚙3",
        "⚠ shop 4m +1 ▶1 ✓1 ⚙3",
        "⚠ shop 4m +1 ▶1 ✓1",
        "⚠ shop 4m +1 ▶1",
        "⚠ shop 4m +1",
        "⚠ shop",
        "⚠",
    ]
    assert "⚠ shop: approve Bash: deplo… 4m +1 ▶1 ✓1 ⚙3" in lines


@given(
    SESSIONS,
    st.sampled_from(list(theme.ICONS)),
    st.sampled_from([None, "{alert} [{tasks}日本] {name}"]),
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
        ("日本語のお店", 11, "⚠ 日本… 4m"),
        ("🎉🎉🎉🎉", 12, "⚠ 🎉🎉🎉… 4m"),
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
        ([session("error", label="usage limit", minutes=0.9)], "✗ shop: usage limit"),
        ([session("blocked", label="x", host="devbox")], "⚠ shop@devbox: x 4m"),
        ([session("blocked", "new", minutes=1), session("blocked", "old", label="x")], "⚠ old: x 4m +1"),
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
    [("ascii", "!! shop 4m +1 >1 v1 &3"), ("nerd", "\uf071 shop 4m +1 \uf04b 1 \uf00c 1 \uf013 3")],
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


def test_a_person_at_a_terminal_gets_a_sentence():
    assert "ccstatus demo" in draw([], at_terminal=True)
