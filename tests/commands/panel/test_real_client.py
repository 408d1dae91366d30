"""The real Claude Code client, answered through the panel."""

import json
import re

import pytest

from tests.support.claude import Claude
from tests.support.mock_api import tool_call
from tests.support.popup import Popup
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.slow

QUESTION = {
    "question": "Which colour?",
    "header": "Colour",
    "multiSelect": False,
    "options": [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}],
}


def told(claude):
    """All that the clients have told the model."""
    return json.dumps(claude.api.requests, ensure_ascii=False)


def propose_plan(claude, pane):
    """The client shows a plan from a file whose name it tells only the model."""
    claude.submit(pane, "Think", "Thought.")
    path = wait_for(lambda: re.search(r"/[\w/.-]+/plans/[\w-]+\.md", told(claude)))[0]
    pane.wait_for_text("Thought.")
    write = tool_call("Write", file_path=path, content="# Cart plan\n\n1. Add a cart.\n")
    claude.submit(pane, "Plan", write, tool_call("ExitPlanMode"), "Building the cart.")
    pane.wait_for_text("Would you like to proceed")


def test_a_permission_a_question_and_a_plan_are_answered(sandbox, tmux_binary):
    claude = Claude(sandbox, tmux_binary=tmux_binary, size=(80, 24))
    shop = claude.start()
    claude.submit(
        shop, "Ship", tool_call("Bash", command="touch one"), tool_call("Bash", command="touch two")
    )
    shop.wait_for_text("Do you want to proceed?")
    blog = claude.start(project="blog")
    claude.submit(blog, "Paint", tool_call("AskUserQuestion", questions=[QUESTION]))
    blog.wait_for_text("Which colour?")
    cart = claude.start("--permission-mode", "plan", project="cart")
    propose_plan(claude, cart)
    start = claude.tmux.format("#{pane_id}")

    popup = Popup(claude.tmux)
    popup.wait_for_text("❯ 1. Yes")
    popup.hand_over("shop")
    popup.type("1\r")  # the Enter must not approve the call that follows
    wait_for((sandbox.home / "shop/one").exists)

    popup.hand_over("blog")
    popup.keys("Down")
    popup.wait_for_text("❯ 2. Blue")
    popup.keys("Enter")
    blog.wait_for_text("Which colour? → Blue")

    popup.hand_over("cart")
    assert "Add a cart." in popup.screen()
    popup.keys("Down", "Enter")
    cart.wait_for_text("Building the cart.")

    popup.hand_over("shop")
    assert "touch two" in popup.screen()
    popup.keys("Down", "Down", "Down", "Tab")
    popup.wait_for_text("what to do differently")
    popup.type("not 2 but \x1b[200~thré3\x1b[201~")
    popup.wait_for_text("not 2 but thré3")
    popup.keys("Enter")
    wait_for(lambda: "not 2 but thré3" in told(claude))
    popup.wait_until_closed()
    assert not (sandbox.home / "shop/two").exists()
    assert claude.tmux.format("#{pane_id}") == start


def test_a_prompt_is_answered_after_the_terminal_has_shrunk(sandbox, tmux_binary):
    claude = Claude(sandbox, tmux_binary=tmux_binary, size=(80, 30))
    shop = claude.start()
    name = "x" * 70 + "-the-end" + "y" * 30
    claude.submit(shop, "Ship", tool_call("Bash", command=f"touch {name}"))
    shop.wait_for_text("Do you want to proceed?")
    popup = Popup(claude.tmux, size=(78, 30))
    assert shop.format("#{pane_width}") == "80"  # tmux resizes a hidden window only when it is shown
    popup.hand_over("shop")
    assert name in re.sub(r"[\s│↪]", "", popup.screen().partition("Bash command")[2])
    popup.type("1")
    wait_for((sandbox.home / "shop" / name).exists, popup.screen)
    assert shop.format("#{pane_width}") == "80"


def test_a_prompt_of_several_lines_reaches_a_finished_session(sandbox):
    claude = Claude(sandbox, tmux_config="set -s extended-keys on", size=(80, 24))
    shop = claude.start()
    popup = Popup(claude.tmux)
    popup.keys("i")
    popup.hand_over("shop")
    for typed, shown in (
        ("one", "one"),
        ("\x1b[13;2u", "one"),
        ("two", "two"),
        ("\x1b[200~\rsix\x1b[201~", "six"),
    ):
        popup.type(typed)
        shop.wait_for_text(shown)
    popup.keys("Enter")
    wait_for(lambda: r"one\ntwo\nsix" in told(claude), shop.screen)


def test_a_background_sessions_prompt_is_answered_in_the_popup(sandbox, claude):
    claude.start()  # which writes the settings
    claude.api.script("Ship", tool_call("Bash", command="touch shipped"))
    sandbox.output(claude.binary, "--bg", "Ship")
    (sandbox.home / "bin").mkdir()
    (sandbox.home / "bin/claude").symlink_to(claude.binary)
    popup = Popup(claude.tmux, f"PATH={sandbox.home}/bin:$PATH ccstatus panel")
    popup.wait_for_text("approve Bash: touch shipped")
    popup.keys("a")
    popup.wait_for_text("❯ 1. Yes")
    # Again and again, as a fresh prompt ignores keys for a moment.
    wait_for(lambda: (sandbox.home / "shipped").exists() or popup.keys("Enter"), popup.screen, interval=1)
    popup.keys("C-z")
    popup.wait_for_keyboard()
    popup.wait_for_text("It runs in the background.")


def test_a_background_session_that_is_open_in_a_pane_is_answered_there(sandbox, claude):
    claude.start()  # which writes the settings
    claude.api.script("Ship", tool_call("Bash", command="touch shipped"))
    sandbox.output(claude.binary, "--bg", "Ship")
    (job,) = wait_for(lambda: [s for s in sandbox.snapshot()["sessions"] if s["job_id"] and s["waits"]])
    claude.tmux.new_pane(claude.binary, "attach", job["job_id"]).wait_for_text("❯ 1. Yes")
    popup = Popup(claude.tmux)
    popup.wait_for_text("❯ 1. Yes")
    popup.keys("a")
    popup.wait_for_text("Your keys go to")
    popup.keys("Enter")
    wait_for((sandbox.home / "shipped").exists, popup.screen)
