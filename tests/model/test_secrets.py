"""Secrets are masked, and nothing else is. Run as a module, this writes the rules for the plugins."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccstatus.model import limits, secrets, text
from tests.support.sandbox import REPOSITORY
from tests.support.secrets import MASKED, ORDINARY, PLACES, SECRET

PLUGIN_RULES = REPOSITORY / "integrations/shared/secrets.json"
PATTERNS = [pattern for _, _, pattern in secrets.RULES]

values = st.from_regex(r"Zq7[A-Za-z0-9_-]{12,60}x", fullmatch=True)
shell_pieces = st.sampled_from(
    [
        *("TOKEN=", "password: ", "--token ", "mysql -p", "curl -u a:", "Cookie: a=", "https://me:", "@host"),
        *(
            '"',
            "'",
            '\\"',
            " ",
            "abc1",
            "$",
            "=",
            ":",
            "sk-",
            "Bearer ",
            "***",
            "-----BEGIN PRIVATE KEY-----",
        ),
    ]
)
odd_commands = st.lists(shell_pieces, max_size=8).map("".join)


@pytest.mark.parametrize(("before", "after"), MASKED)
def test_the_name_stays_and_the_value_goes(before, after):
    assert secrets.mask(before) == after
    assert text.label(before) == text.unmasked_label(after) == text.label(text.label(before))


@pytest.mark.parametrize("command", ORDINARY)
def test_ordinary_text_stays(command):
    assert text.label(command) == command


@settings(max_examples=300)
@given(st.sampled_from(ORDINARY), st.sampled_from(PLACES), values, st.integers(20, 300))
def test_no_cut_leaves_the_start_of_a_secret(before, place, value, length):
    assert "Zq7" not in text.label(f"{before} && {place.replace('§', value)}", length)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(ORDINARY), min_size=2, max_size=4), st.sampled_from([" && ", "; ", "\n"]))
def test_ordinary_commands_stay_in_a_row_too(commands, separator):
    assert secrets.mask(separator.join(commands)) == separator.join(commands)


@settings(max_examples=500)
@given(odd_commands, st.sampled_from(["; {} ", " && {} ", "|{} ", "\n{} ", "$({})", "`{}`"]), odd_commands)
def test_what_will_be_run_is_never_hidden(before, way, after):
    assert "rm -rf build" in text.label(before + way.format("rm -rf build") + after, 1000)


@settings(max_examples=500)
@given(odd_commands)
def test_masking_again_changes_nothing(command):
    assert text.label(text.label(command)) == text.label(command)


def test_the_cheap_tests_skip_no_rule_that_would_match():
    for example in [*ORDINARY, *(before for before, _ in MASKED)]:
        masked = example
        for pattern in PATTERNS:
            masked = re.sub(pattern, r"\1***", masked, flags=re.ASCII)
        assert masked == secrets.mask(example)


@pytest.mark.parametrize("label", ["approve Bash: pytest tests/auth -q", "All tests pass.", "Fix the login"])
def test_an_ordinary_label_compiles_no_rule(label, monkeypatch):
    monkeypatch.setattr(re, "sub", None)
    assert text.label(label) == label


def test_a_colour_code_hides_no_secret():
    assert text.label(f"\x1b[1mTOKEN\x1b[0m={SECRET}") == "TOKEN=***"


def test_line_breaks_and_cuts_show():
    assert text.label("echo checking\r\n\n  rm -rf build\n") == "echo checking ↵ rm -rf build"
    assert text.label("x" * limits.MIB) == "x" * (limits.LABEL_CHARACTERS - 1) + "…"
    assert text.label(f"TOKEN={'x' * limits.MIB} make") == "TOKEN=***…"


def test_the_plugins_have_the_same_rules():
    assert json.loads(PLUGIN_RULES.read_text()) == PATTERNS, "run: python -m tests.model.test_secrets"


if __name__ == "__main__":
    PLUGIN_RULES.write_text(json.dumps(PATTERNS, indent=2) + "\n")
