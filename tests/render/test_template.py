import pytest

from ccstatus.render import template
from tests.render.examples import BROKEN, BUSY, DAY, RESET, limited
from tests.support.snapshots import draw, session


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{alert}", "⚠ shop: approve Bash: deploy staging 4m +1"),
        ("{name}/{label}/{age}", "shop/approve Bash: deploy staging/4m"),
        ("{blocked}{error}{working}{done}{idle} {sessions} {tasks}", "11111 5 3"),
        ("{kinds}", "2 shells, 1 agent"),
        ("[{snoozed} quiet ][{tasks} running]", "3 running"),
        ("[{tasks} and {snoozed}]", ""),
        ("a{snoozed}b [always]", "ab always"),
        ("{snoozed} {tasks}  {snoozed}", "3"),
        (r"\[\{{tasks}}\] \\", "[{3}] \\"),
        ("a\nb\x1b", "a b"),
    ],
)
def test_fields_and_groups(text, expected):
    assert draw(BUSY, template=text) == expected


@pytest.mark.parametrize(
    ("found", "text", "expected"),
    [
        (DAY, "{short_name}|{branch}|{window}|{title}", "login|fix/login|main:1|Fix the redirect"),
        (
            DAY,
            "{who}",
            "⚠ login: approve Bash: deploy staging 4m · ⚠ billing: Edit: …/schema.sql"
            " · ? dotfiles · ✓ search",
        ),
        (DAY, "{done} {asking}", "2 1"),
        (
            DAY[2:],
            "{name}{alert}{short_name}{asks} {reply}",
            "dotfiles? Should I delete the old aliases file?",
        ),
        ([limited("blog")], "{label} {resets_at}", "usage limit 18:00"),
        ([limited("blog", error_seen=True)], "{alert}{error}|{stopped} {resets_at}", "|1 18:00"),
        ([session("idle", wakes_at=RESET)], "[next {wakes_at}]", "next 18:00"),
        ([session("blocked", short_name="fix")], "{name} {short_name}", "shop fix"),
    ],
)
def test_fields_about_who_needs_you(found, text, expected):
    assert draw(found, template=text) == expected


def test_who_gives_way_before_the_template_is_cut():
    assert draw(DAY, template="{who} / {working} busy", max_width=30) == "⚠ login 4m +1 ?1 ✓1 / 3 busy"


def test_every_field_is_empty_when_nothing_runs():
    assert draw([], template=" ".join(f"{{{field}}}" for field in template.FIELDS)) == ""


def test_a_group_takes_the_colour_of_its_field_but_for_outer_spaces():
    line = draw(BUSY, "tmux", template="[on {name} ]{tasks}")
    assert "bold]on shop#[default] 3" in line


def test_outside_text_is_no_template():
    assert draw([session("blocked", "[{tasks}]")], template="{name}") == "[{tasks}]"


def test_is_cut_with_an_ellipsis_even_between_fields():
    assert draw(BUSY, template="{name} and more", max_width=7) == "shop a…"


def test_keeps_the_marker():
    assert draw(BUSY, template="{tasks}", problems=BROKEN) == "! doctor 3"
    assert draw([], template="{tasks}", problems=BROKEN) == "! doctor"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{nope}", "{nope} is not a field"),
        ("{tasks", "not a field"),
        ("[a", "not closed"),
        ("[[a]]", "do not nest"),
        ("a]", "unexpected ]"),
    ],
)
def test_a_mistake_is_named(sandbox, text, message):
    done = sandbox.run("--template", text)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
