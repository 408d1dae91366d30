"""The wording that the line, the lists and the alerts share."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccstatus.model import sessions, text
from ccstatus.render import words
from tests.render.examples import RESET
from tests.support.snapshots import NOW, session


@pytest.mark.parametrize(
    ("label", "brief"),
    [
        ("approve Bash: cd /srv/shop && make", "… make"),
        ('approve Bash: cd "/my shop"; cd api&&make && make install', "… make && make install"),
        ("approve command: cd ~/my\\ shop && make", "… make"),
        ("approve Bash: cd /srv/shop", "cd /srv/shop"),
        ("approve Bash: cd $(rm -r x) && ls", "cd $(rm -r x) && ls"),
        ("approve Bash: cd x || rm y; ls", "cd x || rm y; ls"),
        ("approve Bash: cd 'a && b'", "cd 'a && b'"),
        ("approve Bash: cd x ⏎ rm y && ls", "cd x ⏎ rm y && ls"),
        ("approve Bash: cdk deploy && ls", "cdk deploy && ls"),
        ("approve WebFetch: https://example.com", "WebFetch: https://example.com"),
        ("approve Edit: /srv/shop/db/schema.sql", "Edit: db/schema.sql"),
        ("approve Edit: /srv/shop-2/schema.sql", "Edit: /srv/shop-2/schema.sql"),
        ("approve plan", "approve plan"),
        ("Shell: bash or zsh?", "Shell: bash or zsh?"),
    ],
)
def test_a_label_gets_to_the_point(label, brief):
    assert words.brief_status(session("blocked", label=label, cwd="/srv/shop"), NOW) == brief


@pytest.mark.parametrize(
    ("command", "cells", "expected"),
    [
        ("make test", 30, "approve Bash: make test"),
        ("make test", 9, "make test"),
        ("pytest /home/dev/shop/test_cart.py", 25, "pytest …/test_cart.py"),
        ("docker compose run --rm web pytest", 20, "docker compose run…"),
        ("docker compose run --rm web pytest", 17, "docker compose r…"),
        ("docker compose run --rm web pytest", 12, "docker comp…"),
    ],
)
def test_a_description_never_stands_in_for_a_command(command, cells, expected):
    blocked = session("blocked", label=f"approve Bash: {command}")
    blocked["waits"][0]["description"] = "Run the cart tests"
    assert words.fitted_status(blocked, NOW, cells) == expected


@pytest.mark.parametrize("error", [*sessions.GENERAL_ERRORS, "API error 500"])
def test_each_kind_of_error_says_what_to_do(error):
    kind, _, advice = words.status(session("error", label=error), NOW).partition(", ")
    assert kind == error
    assert advice


@pytest.mark.parametrize("error", ["disk full", "API error", "API error 400", "API error 500: run /rewind"])
def test_any_other_error_gets_no_advice(error):
    assert words.status(session("error", label=error), NOW) == error


def test_context_does_not_repeat_the_name():
    fields = {"branch": "main", "title": "Fix it, fast", "window": "work:2", "wakes_at": RESET}
    assert words.context(session("idle", **fields), NOW) == [
        "wakes at 18:00",
        "Fix it, fast",
        "main",
        "tmux work:2",
    ]
    assert words.context(session("working", "shop (main, Fix it, fast)", **fields), NOW) == ["tmux work:2"]


@pytest.mark.parametrize(
    ("names", "cells", "expected"),
    [
        ("acme-platform-fix-login acme-platform-feat-billing", 14, "acme…fix-login …feat-billing"),
        ("acme-platform acme-platform#2 acme-platform@box", 10, "…platform acme-pl…#2 acme…@box"),
        ("shop-fix-cart shop-new-cart shop-fix-menu", 10, "…fix-cart …new-cart shop…menu"),
        ("projectalphaone projectalphatwo", 10, "projec…one projec…two"),
        ("billing-service payment-service", 8, "billing… payment…"),
        ("fix/login-redirect feat/billing-export fix/ci", 14, "login-redirect billing-export fix/ci"),
        ("fix/search-index feat/search-index", 10, "fix/searc… feat/sear…"),
        ("fix/search-index-old search-index-new", 10, "search…old search…new"),
        ("日本語のお店一 日本語のお店二", 9, "日本語…一 日本語…二"),
    ],
)
def test_a_shortened_name_keeps_what_differs(names, cells, expected):
    assert [text.shorten_name(name, names.split(), cells) for name in names.split()] == expected.split()


@given(
    st.lists(st.text("ab-#/日 ", max_size=20), max_size=5), st.integers(0, 20), st.sampled_from(["…", "..."])
)
def test_a_shortened_name_fits(names, cells, ellipsis):
    assert all(text.width(text.shorten_name(name, names, cells, ellipsis)) <= cells for name in names)


def test_a_prompt_whose_process_is_stopped_says_so():
    stopped = session("blocked", held_up="suspended")
    assert (words.state(stopped), words.context(stopped, NOW)) == ("blocked", ["suspended"])
