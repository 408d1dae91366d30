"""One pass through a real tmux, set up as a user would. It is not marked slow, so that every run has it."""

from tests.support.prompt_pane import PromptPane
from tests.support.sandbox import CCSTATUS, wait_for
from tests.support.tmux import Tmux


def test_a_prompt_shows_is_visited_and_is_answered_in_the_panel(sandbox):
    sandbox.configure("[notify]\ntmux = false")  # an announcement would cover the status line
    server = Tmux(sandbox, config=sandbox.output(CCSTATUS, "setup", "tmux"))
    shop = PromptPane(server, "shop")
    terminal = server.attach()
    terminal.wait_for_text("⚠ shop: approve Bash: deploy shop")

    terminal.keys("C-b", "g")
    terminal.wait_for_text("shop's screen")
    terminal.keys("C-b", "g")
    terminal.wait_until_gone("shop's screen")

    terminal.keys("C-b", "G")
    terminal.wait_for_text("shop's screen")
    terminal.keys("a")
    terminal.wait_for_text("Your keys go to shop.")
    terminal.type("1")
    shop.wait_to_receive(b"1")
    shop.client.set_status("busy")
    wait_for(lambda: "1 working" in terminal.status_line(), terminal.screen)
