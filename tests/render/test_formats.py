"""Each bar's colours and escaping. Real bars confirm these rules in the tests that draw them."""

import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccstatus import config
from ccstatus.model import text
from ccstatus.render.formats import polybar, tmux
from tests.render.examples import BROKEN, BUSY, DAY, SESSIONS, limited, without_colours
from tests.support import awkward
from tests.support.snapshots import NOW, draw, failed_task, session

PAIR = [session("blocked", label="x"), session("working", "api")]


def colours(**chosen):
    return {"colors": config.defaults()["colors"] | chosen}


def waybar(found, **options):
    return json.loads(draw(found, "waybar", **options))


def without_markup(markup):
    return "".join(ElementTree.fromstring(f"<markup>{markup}</markup>").itertext())


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("plain", "⚠ shop: x 4m · 1 working"),
        ("i3blocks", "⚠ shop: x 4m · 1 working"),
        (
            "tmux",
            "#[push-default]#[none,fg=#000000,bg=#ffaf00,bold] ⚠ shop: x 4m #[default]"
            " 1 working#[pop-default]",
        ),
        ("polybar", "%{F#000000}%{B#ffaf00}%{O4} ⚠ shop: x 4m %{O4}%{B-}%{O4}%{F-} 1 working"),
    ],
)
def test_only_the_alert_has_colours_of_its_own(format, expected):
    assert draw(PAIR, format) == expected


def test_a_terminal_gets_the_badge():
    assert draw(PAIR, at_terminal=True) == "\x1b[38;5;16;48;5;214m ⚠ shop: x 4m \x1b[0m 1 working"


@pytest.mark.parametrize(("true_color", "code"), [(True, "48;2;46;160;67"), (False, "48;5;35")])
def test_a_chosen_colour_has_24_bits_only_where_the_terminal_takes_them(true_color, code):
    line = draw(PAIR, "statusline", settings=colours(blocked="#2ea043"), true_color=true_color)
    assert code in line


@pytest.mark.parametrize("format", ["plain", "tmux", "polybar"])
def test_without_colour_there_is_no_markup_or_padding(format):
    line = draw(PAIR, format, color=False, at_terminal=True, settings=colours(working="#00ff00"))
    assert line == "⚠ shop: x 4m · 1 working"


def test_chosen_colours_keep_the_alert_readable():
    settings = colours(blocked="#000080", working="#00ff00")
    assert "fg=#ffffff,bg=#000080" in draw(PAIR, "tmux", settings=settings)
    assert "#[fg=#00ff00]1 working" in draw(PAIR, "tmux", settings=settings)
    assert "%{F#00ff00}1 working%{F-}" in draw(PAIR, "polybar", settings=settings)
    assert "<span color='#00ff00'>1 working</span>" in waybar(PAIR, settings=settings)["text"]
    assert "<span" not in waybar(PAIR, settings=settings, color=False)["text"]


@pytest.mark.parametrize("format", ["plain", "tmux", "polybar", "i3blocks", "statusline"])
def test_nothing_to_show_is_an_empty_line(format):
    assert draw([session("idle")], format) == ""


@pytest.mark.parametrize(
    ("raw", "escaped"),
    [
        ("a#b", "a####b"),
        ("##", "########"),
        ("#[x]", "##[x]"),
        ("##[", "####["),
        ("# [#(", "#### [####("),
        ("%H", "%H"),
    ],
)
def test_tmux_escaping(raw, escaped):
    assert tmux.escape(raw) == escaped


@given(st.text("#[]{(a"))
def test_tmux_escaping_survives_both_passes(raw):
    expanded = re.sub(r"(#+\[)|##", lambda run: run[1] or "#", tmux.escape(raw))
    assert expanded.replace("##", "#") == raw


@given(st.text("%{}AF:\\"))
def test_polybar_escaping_leaves_no_tag_but_its_own(raw):
    pieces = polybar.escape(raw).split("%{O0}")
    assert "".join(pieces) == raw
    assert not any("%{" in piece for piece in pieces)


def test_markup_cannot_form_across_fields():
    found = [session("blocked", "%", label="{F#f00}")]
    assert draw(found, "polybar", template="{name}{label}").count("%%{O0}{F#f00}") == 1
    found = [session("blocked", "#", label="[fg=red]")]
    assert draw(found, "tmux", template="{name}{label}", color=False) == "##[fg=red]"


@pytest.mark.parametrize("label", awkward.ALL)
def test_outside_text_comes_through(label):
    found = [session("blocked", label=label, minutes=0)]
    assert draw(found, "i3blocks") == without_markup(waybar(found)["text"]) == f"⚠ shop: {label}"
    assert label in without_markup(waybar(found)["tooltip"])
    assert "\\x" not in draw(found, "waybar")


@given(SESSIONS, st.integers(1, 120))
def test_waybar_says_what_the_plain_line_says(found, cells):
    module = waybar(found, max_width=cells)
    assert without_markup(module["text"]) == draw(found, max_width=cells)
    tooltip = without_markup(module["tooltip"])
    assert all(s["name"] in tooltip for s in found if text.width(s["name"]) <= 40)


@pytest.mark.parametrize(
    ("found", "classes"),
    [
        (BUSY, ["blocked", "done", "tasks"]),
        (BUSY[1:2], ["error"]),
        ([session("working")], ["working"]),
        ([session("done")], ["idle", "done"]),
        ([session("blocked", snoozed_until=NOW + 1)], ["idle", "snoozed"]),
        (DAY[3:4], ["idle", "done", "asking"]),
        ([session("working", ended_tasks=[failed_task()])], ["working", "failed"]),
        ([session("error", error_seen=True)], ["idle", "stopped"]),
        ([], ["idle"]),
    ],
)
def test_waybar_classes(found, classes):
    assert (waybar(found)["class"], waybar(found)["alt"]) == (classes, classes[0])


def tooltip_rows(found, **options):
    return [row for row in without_markup(waybar(found, **options)["tooltip"]).splitlines() if row.strip()]


def test_waybar_tooltip_has_every_session_wait_task_and_problem():
    found = [
        *BUSY,
        session("blocked", "zed", agent="codex", title="Port it", minutes=1, snoozed_until=NOW + 1),
        session("done", "ask", asks=True, reply="Shall I?", branch="main", ended_tasks=[failed_task()]),
        limited("web", minutes=2),
    ]
    assert "degraded" in waybar(found, problems=BROKEN)["class"]
    assert tooltip_rows(found, problems=BROKEN) == [
        "⚠ shop  blocked 4m",
        "    approve Bash: deploy staging",
        "✗ api  error 4m",
        "    usage limit, wait for it to reset",
        "✗ web  error 2m",
        "    limit until 18:00",
        "? ask  asking 4m · main",
        "    Shall I?",
        "    ✗ shell failed: Build the site  1m",
        "✓ docs  done 4m",
        "⚠ zed  blocked 1m · snoozed until 08:00 · codex · Port it",
        "    approve Bash: deploy staging",
        "▶ blog  working 4m",
        "    ⚙ shell: job 0  4m",
        "    ⚙ subagent: job 1  4m",
        "    ⚙ shell: job 2  4m",
        "○ infra  idle 4m",
        "◌ odd  unknown 4m",
        "! config.toml: not valid TOML",
    ]


@pytest.mark.parametrize(
    ("sessions", "tasks", "problems", "last_row"),
    [
        (1, 1000, 0, "    and 978 more"),
        (7, 50, 0, "    and 50 more"),
        (500, 4, 0, "and 491 more sessions"),
        (500, 0, 300, "and 297 more problems"),
    ],
)
def test_waybar_tooltip_fits_a_screen(sessions, tasks, problems, last_row):
    found = [session("blocked", f"s{n}", minutes=n, kinds=["shell"] * tasks) for n in range(sessions)]
    options = {"problems": {f"file {n}: damaged": True for n in range(problems)}}
    rows = tooltip_rows(found, **options)
    assert (rows[0].split()[1], rows[-1]) == (f"s{sessions - 1}", last_row)
    assert waybar(found, **options)["tooltip"].count("\n") < 40


@pytest.mark.parametrize(
    ("asking", "cells", "expected"),
    [
        ("api", 120, " ⚠ shop: x 4m  3 tasks in 2 sessions, 2 here"),
        ("shop", 120, "3 tasks in 2 sessions, 1 here"),
        ("shop", 20, "3 tasks, 1 here"),
        (None, 10, " ⚠ shop "),
        ("shop", 10, "⚙1/3"),
    ],
)
def test_statusline_tells_of_other_sessions(asking, cells, expected):
    found = [session("blocked", label="x", kinds=["shell"]), session("working", "api", kinds=["shell"] * 2)]
    assert without_colours(draw(found, "statusline", asking_session=asking, max_width=cells)) == expected


def test_statusline_names_the_finished_turns_of_others_only():
    assert without_colours(draw(DAY[2:4], "statusline", asking_session="dotfiles")).startswith("✓ search")
    assert draw(DAY[2:3], "statusline", asking_session="search") == ""
