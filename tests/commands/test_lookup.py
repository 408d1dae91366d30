"""How `jump` and `snooze` find the session that the person names."""

import pytest

from ccstatus.commands import CommandError, _lookup
from ccstatus.model import sessions


def session(id, pid, name, short_name, **more):
    made = sessions.new_session(f"key{pid}", "claude", id, pid, "/", "idle", 0)
    return made | {"name": name, "short_name": short_name, **more}


RUNNING = [
    session("a1f0", 11, "acme", "acme", branch="main"),
    session("b2f0", 12, "acme-fix-login", "fix-login", branch="fix-login", title="Repair the Café page"),
    session("c3f0", 13, "acme", "billing", branch="PAY-12", title="Invoices [draft]"),
    session("d4f0", 11_000, "docs", "docs", host="box", title="Mainline notes"),
]


@pytest.mark.parametrize(
    ("id", "spellings"),
    [
        ("a1f0", ["acme", "A1", "11", "key11", "main", "MAIN"]),
        ("b2f0", ["login", "LOGIN", "acme-fix-login", "cafe\N{COMBINING ACUTE ACCENT}", " repair  the "]),
        ("c3f0", ["bill", "Billing", "pay-12", "[draft]"]),
        ("d4f0", ["docs", "docs@box", "@box", "notes"]),
    ],
)
def test_any_part_of_a_name_will_do_and_an_exact_one_wins(id, spellings):
    assert [_lookup.session(RUNNING, typed)["id"] for typed in spellings] == [id] * len(spellings)


def test_a_short_start_of_an_id_does_not_win_over_part_of_a_name():
    running = [session("db01f0", 1, "shop", "shop"), session("a1f0", 2, "db01-migrate", "db01-migrate")]
    assert _lookup.session(running, "db01")["name"] == "shop"
    with pytest.raises(CommandError, match="fits several"):
        _lookup.session(running, "db")


def test_an_ambiguous_name_lists_the_candidates():
    with pytest.raises(CommandError) as refusal:
        _lookup.session(RUNNING, "mai")
    assert str(refusal.value).splitlines() == [
        '"mai" fits several sessions:',
        "  a1f0  acme      idle  main",
        "  d4f0  docs@box  idle  Mainline notes",
    ]
