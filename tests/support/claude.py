"""The real Claude Code client, which CCSTATUS_TEST_CLAUDE names, sealed off with a scripted API.

shop = claude.start()
claude.submit(shop, "Ship it", tool_call("Bash", command="touch shipped"), "Shipped.")
shop.wait_for_text("Do you want to proceed?")
assert sandbox.snapshot()["counts"]["blocked"] == 1
"""

import json
from pathlib import Path

from tests.support.mock_api import MockApi
from tests.support.sandbox import require, wait_for
from tests.support.seal import seal
from tests.support.tmux import Tmux

_MADE_UP_KEY = "sk-ant-only-good-for-the-mock-api"
_INPUT_MARK = "❯\N{NO-BREAK SPACE}"  # menus and earlier prompts have a plain space


class Claude:
    """Seals the sandbox: from here on its `run`, `line`, `snapshot` and every Tmux see the clients.

    Made-up clients stay outside, so start real ones for company. Change `settings` before `start`.
    """

    def __init__(self, sandbox, *, tmux_binary="tmux", tmux_config="", size=(120, 40)):
        self.sandbox = sandbox
        self.binary = require("CCSTATUS_TEST_CLAUDE")
        tmux = require(tmux_binary)
        listener = seal(sandbox, Path(self.binary).resolve().parent, Path(tmux).resolve().parents[1])
        self.api = sandbox.enter_context(MockApi(listener))
        sandbox.env |= {
            "SHELL": require("bash"),
            "ANTHROPIC_API_KEY": _MADE_UP_KEY,
            "ANTHROPIC_BASE_URL": self.api.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        self.settings = {"permissions": {"defaultMode": "default", "allow": []}}
        self.tmux = Tmux(sandbox, tmux, config=tmux_config, size=size)
        self.tmux("set-option", "-g", "remain-on-exit", "on")  # a failed start stays readable
        sandbox.claude_dir.mkdir(exist_ok=True)
        first_run_answers = {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "customApiKeyResponses": {"approved": [_MADE_UP_KEY[-20:]]},
            "projects": {str(sandbox.root): {"hasTrustDialogAccepted": True}},
        }
        (sandbox.home / ".claude.json").write_text(json.dumps(first_run_answers))

    def start(self, *args, project="shop"):
        """Starts a client in ~/`project`, in a hidden window of `tmux`. Returns its Pane, ready for input."""
        cwd = self.sandbox.home / project
        cwd.mkdir(parents=True, exist_ok=True)
        (self.sandbox.claude_dir / "settings.json").write_text(json.dumps(self.settings))
        pane = self.tmux.new_pane(self.binary, *args, cwd=cwd)
        pane.wait_for_text(_INPUT_MARK)
        wait_for(lambda: self.entry(pane).get("status"), pane.screen)
        return pane

    def entry(self, pane):
        """The client's registry entry, or {} while it is missing or half written."""
        try:
            return json.loads((self.sandbox.claude_dir / "sessions" / f"{pane.pid}.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return {}

    def submit(self, pane, prompt, *replies):
        """Types a short prompt or a slash command and presses Enter. `replies` are as in `api.script`."""
        self.api.script(prompt, *replies)
        pane.type(prompt)
        # An Enter that arrives with the text would count as part of a paste.
        pane.wait_for_text(_INPUT_MARK + prompt)
        pane.keys("Enter")

    def approve(self, pane):
        """Waits for a permission prompt, and says yes."""
        pane.wait_for_text("❯ 1. Yes")
        asked = wait_for(lambda: self._waiting_since(pane), pane.screen)

        def answered():
            if self._waiting_since(pane) != asked:
                return True
            pane.keys("Enter")  # again and again, as a fresh prompt ignores keys for a moment
            return False

        wait_for(answered, pane.screen, interval=0.5)

    def _waiting_since(self, pane):
        entry = wait_for(lambda: self.entry(pane))
        return entry["statusUpdatedAt"] if entry["status"] == "waiting" else None
