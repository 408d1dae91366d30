"""What the panel shows of the selected session."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from rich.text import Text

from ccstatus.commands.panel import screen_view
from tests.support.popup import Popup
from tests.support.prompt_pane import DIALOG, PromptPane
from tests.support.sandbox import wait_for
from tests.support.tmux import Tmux


def styled(*rows):
    """Each row's pieces of text, with their styles as the terminal would get them."""
    console = Console(color_system="truecolor", force_terminal=True)
    lines = screen_view.decode(tuple(row.encode() for row in rows))
    pieces = ([piece for piece in line.render(console) if piece.text] for line in lines)
    return ["".join(p.style.render(p.text) if p.style else p.text for p in row) for row in pieces]


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ("\x1b[1;38;5;153mYes\x1b[0m no", "\x1b[1;38;5;153mYes\x1b[0m no"),
        ("\x1b[48;2;1;2;3m \x1b[49m", "\x1b[48;2;1;2;3m \x1b[0m"),
        ("\x1b[4:3m\x1b[58;5;1mcurly", "\x1b[4mcurly\x1b[0m"),
        ("\x1b[5mblink", "blink"),
        ("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("\x1b]52;c;aGk=\x07\x1b]0;title\x07\x1b[2J\x1b[6n\x1b[?1049lplain", "plain"),
        ("a\rb\x08\x07\x0e\x9b\u202ec\x1bc", "a bcc"),
        ("[b]x[/] [@click=app.quit]y", "[b]x[/] [@click=app.quit]y"),
        ("a\tb", "a       b"),
    ],
)
def test_escape_sequences_only_colour(row, shown):
    assert styled(row) == [shown]


def test_a_colour_lasts_from_row_to_row():
    assert styled("\x1b[31ma", "b\x1b[0m", "c") == ["\x1b[31ma\x1b[0m", "\x1b[31mb\x1b[0m", "c"]


@given(st.text("ab日─ ", max_size=40), st.integers(4, 12))
def test_folding_loses_only_the_blanks_and_rules_that_end_a_row(row, columns):
    pieces = screen_view.fold(Text(row), columns)
    assert max(piece.cell_len for piece in pieces) <= columns
    assert "".join(piece.plain.removeprefix("↪ ") for piece in pieces).rstrip("─ ") == row.rstrip("─ ")
    assert len(pieces) == 1 or pieces[-1].plain[-1] in "ab日"


@pytest.mark.parametrize(("height", "shown"), [(9, [0, 1, 2, 3, 4, 5]), (5, [1, 2, 3, 4, 5]), (2, [1, 2, 5])])
def test_blank_rows_go_before_any_other(height, shown):
    assert screen_view.rows_to_show([row == " " for row in " a   b  "], height) == shown


@pytest.mark.slow
def test_the_screen_is_live_in_colour_with_the_dialog_in_view(sandbox, tmux_binary):
    server = Tmux(sandbox, tmux_binary, size=(80, 24))
    link = "\x1b]8;;https://example.com\x1b\\docs\x1b]8;;\x1b\\"
    shop = PromptPane(server, "shop", screen="")
    server("resize-window", "-t", shop.pane.id, "-x", "80", "-y", "60")
    shop.draw("".join(f"row {number}.\n" for number in range(40)) + f"\x1b[38;5;153m{link}\x1b[0m\n{DIALOG}")
    popup = Popup(server)
    popup.wait_for_text("26 rows hidden above")
    assert "2. No" in popup.screen()
    assert "\x1b[38;5;153mdocs" in popup.screen(colours=True)
    assert "example.com" not in popup.screen(colours=True)

    shop.draw("\nand more")
    popup.wait_for_text("and more")
    popup.wait_for_text("27 rows hidden above")
    popup.keys("K", "K", "K")
    popup.wait_for_text("27 rows hidden below")
    assert "shop's screen" in popup.screen()
    popup.hand_over("shop")
    popup.wait_for_text("24 rows hidden above")  # the list has made room
    popup.wheel_up_on("row 30.")
    popup.wait_for_text("hidden below")
    popup.type("x")
    popup.wait_for_text("and more")
    assert (shop.received(), shop.pane.format("#{pane_width}x#{pane_height}")) == (b"x", "80x60")


@pytest.mark.slow
def test_a_dialog_above_other_text_is_in_view(server):
    PromptPane(server, "shop", screen=f"{DIALOG}" + "\nto do" * 19 + "\x1b[3;1H")
    popup = Popup(server)
    popup.wait_for_text("4 rows hidden below")
    assert "Do you want to proceed?" in popup.screen()


@pytest.mark.slow
def test_without_a_pane_the_whole_label_or_the_reply_is_shown(sandbox, server):
    sandbox.snapshot()
    command = " ".join(f"--region=north-{number}" for number in range(9))
    sandbox.client().ask("Bash", {"command": command, "description": "Deploy everywhere"})
    reply = "The cart now keeps its items between visits, and the tests for it pass on every branch I tried."
    api = sandbox.client("busy", "/home/dev/api")
    api.transcript.prompt()
    api.transcript.reply(reply)
    api.set_status("idle")
    popup = Popup(server)

    def wait_for_words(words):
        wait_for(lambda: words in re.sub(r"\s+", " ", popup.screen()), popup.screen)

    wait_for_words(f"approve Bash: {command} Deploy everywhere")
    popup.keys("a")
    popup.wait_for_text("No keys go to shop: it has no tmux pane here.")
    popup.keys("Down")
    wait_for_words(reply)
