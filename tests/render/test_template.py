import pytest

from ccstatus.render import template
from tests.render.examples import BROKEN, BUSY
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
