"""How a reply ends, and whether it asks something."""

import pytest

from ccstatus.model import limits
from ccstatus.model.replies import summarize
from tests.model import endings

WIDE = "\N{FULLWIDTH QUESTION MARK}"


@pytest.mark.parametrize(
    ("reply", "line"),
    [
        ("I tidied up.\n\nShould I delete the old file?", "Should I delete the old file?"),
        ("All green. Ship it? I can also wait.\n", "Ship it? I can also wait."),
        ("Done.\r\n\r\n**Want me to push?**", "Want me to push?"),
        ("Ready (shall I go on?)", "Ready (shall I go on?)"),
        ("Shall I run `make clean`?", "Shall I run `make clean`?"),
        ("Should I open https://a.example?", "Should I open https://a.example?"),
        ("Keep it? or drop it.", "Keep it? or drop it."),
        ("Je continue ?", "Je continue ?"),
        (f"完成了。要删除旧文件吗{WIDE}我可以等。", f"要删除旧文件吗{WIDE}我可以等。"),
        ("Which one?\n- red\n- blue", "Which one? - red - blue"),
        ("Fine.\n\nWhich one?\n\n1. red\n   and warm\n\n2) blue", "Which one? 1. red and warm 2) blue"),
        ("Which?\n\n**Option A**: red\n\n**B.** blue", "Which? Option A: red B. blue"),
        ("Which?\n\n- red\n- blue\n\nLet me know.", "Which? - red - blue Let me know."),
        ("Two things:\n\n1. Which port?\n2. Which host?", "Which port? 2. Which host?"),
        ("Shall I run this?\n\n```sh\nmake\n\nmake test\n```", "Shall I run this?"),
        ("Go on?\n\n---\n", "Go on?"),
    ],
)
def test_a_question_begins_the_line(reply, line):
    assert summarize(reply) == (line, True)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Why did it fail? A typo.\n\nAll 12 tests pass.",
        "The pattern is now `colou?`",
        "It reads ``a `b`? C`` now.",
        f"It prints `好吗{WIDE}` now.",
        "Fixed:\n\n```\nready?\n\nsure?\n```",
        "Fixed:\n````md\n```\nready?\n```\n````",
        "Cut off:\n~~~\nready?",
        "Run this:\n\n    grep colou?",
        "See https://a.example/find?q=1 for more.",
        "The endpoint is https://a.example/find?",
        "It now uses ready ? A : B throughout.",
        "I made name? optional.",
        'The dialog now says "Delete it?"',
        "## What changed?\n\n- the cart\n- the tests",
        "You asked:\n> Is it safe?",
        "Why? A typo.\n\nChanges:\n\n- the cart\n- the tests",
        "What changed?\n\n- the cart\n\nAll tests pass.",
        "Let me know if you need more.",
    ],
)
def test_what_asks_nothing(reply):
    assert summarize(reply)[1] is False


def test_the_line_is_the_last_paragraph_made_clean():
    assert summarize("First.\n\nAll **12**\ntests \x1b[1mpass.") == ("All 12 tests pass.", False)


def test_a_long_paragraph_keeps_its_last_sentences():
    assert summarize("word " * 100 + "ends. It works.") == ("It works.", False)
    line, _ = summarize("word " * 100_000 + "end")
    assert (line[0], line[-8:], len(line)) == ("…", "word end", limits.LABEL_CHARACTERS)


def test_a_huge_line_that_is_nearly_a_fence_is_prose():
    assert summarize("~" * limits.MIB + "`\n\nGo on?") == ("Go on?", True)


def test_most_questions_are_found_and_none_is_false():
    missed = [reply for reply in endings.ASKING if not summarize(reply)[1]]
    assert missed == endings.ASKING[-2:]  # they only imply what they need
    assert [reply for reply in endings.NOT_ASKING if summarize(reply)[1]] == []


@pytest.mark.parametrize(
    ("reply", "line"),
    [
        (f"Both stores work.\n\n{endings.TABLE}", "Both stores work."),
        (f"It is fixed. Run this:\n\n{endings.CODE}", "It is fixed."),
        (f"It is fixed.\n\n## Next\n\n**Run this:**\n{endings.CODE}", "It is fixed."),
        (f"I compared the two stores:\n\n{endings.TABLE}", "I compared the two stores"),
        (f"Run this:\n\n{endings.CODE}", ""),
        ("Finished.\n\n<!-- state: done -->", "Finished."),
        (f"Which one?\n\n{endings.TABLE}", "Which one?"),
        ("It drops a column. Please confirm.", "Please confirm."),
    ],
)
def test_the_line_says_something(reply, line):
    assert summarize(reply)[0] == line


def test_a_secret_is_masked_before_its_name_is_cut_off():
    assert summarize(f"I set TOKEN={'a1B2' * 100} for it") == ("I set TOKEN=*** for it", False)
