"""The Claude Code plugin and the systemd unit."""

import configparser
import json
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support import awkward
from tests.support.alerts import blocked
from tests.support.bars import link_command
from tests.support.mock_api import tool_call
from tests.support.sandbox import CCSTATUS, REPOSITORY, require, wait_for

pytestmark = pytest.mark.slow

PLUGIN = REPOSITORY / "integrations" / "claude"
HOOKS = json.loads((PLUGIN / "hooks" / "hooks.json").read_bytes())["hooks"]


def run_hook(sandbox, event, payload):
    """As the client does, on a PATH without ccstatus."""
    ((hook,),) = (matcher["hooks"] for matcher in HOOKS[event])
    assert hook["async"] is True
    stdin = json.dumps({"hook_event_name": event, **payload})
    done = sandbox.execute("/bin/sh", "-c", hook["command"], stdin=stdin, env={"PATH": sandbox.tmp})
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("event", HOOKS)
def test_the_hook_is_harmless_without_ccstatus(sandbox, event):
    run_hook(sandbox, event, {})


@pytest.mark.parametrize(
    ("event", "waiting_for", "payload", "words"),
    [
        (
            "PermissionRequest",
            "permission prompt",
            {"tool_name": "Bash", "tool_input": {"command": "ls"}},
            "ls",
        ),
        ("Elicitation", "input needed", {"mcp_server_name": "tickets", "message": "Which?"}, "tickets"),
    ],
)
def test_the_hook_finds_ccstatus_in_the_home_directory(sandbox, event, waiting_for, payload, words):
    link = sandbox.home / ".local/bin/ccstatus"
    link.parent.mkdir(parents=True)
    link.symlink_to(CCSTATUS)
    shop = sandbox.client("waiting", waiting_for=waiting_for)
    run_hook(sandbox, event, {"session_id": shop.session_id, **payload})
    assert words in sandbox.snapshot()["sessions"][0]["waits"][0]["label"]


@pytest.mark.parametrize(
    ("plugin", "scripts"), [("share/ccstatus/claude", "bin"), ("integrations/claude", ".venv/bin")]
)
def test_the_hook_finds_the_ccstatus_that_it_came_with(sandbox, plugin, scripts):
    link_command(sandbox, f"{awkward.FOLDER}/{scripts}")
    sandbox.env["CLAUDE_PLUGIN_ROOT"] = root = sandbox.home / awkward.FOLDER / plugin
    root.mkdir(parents=True)
    shop = sandbox.client("waiting", waiting_for="permission prompt")
    call = {"tool_name": "Bash", "tool_input": {"command": "make ship"}}
    run_hook(sandbox, "PermissionRequest", {"session_id": shop.session_id, **call})
    assert "make ship" in sandbox.line()


def assert_the_hook_names_a_prompt(sandbox, claude, *arguments):
    shop = claude.start(*arguments)
    claude.submit(shop, "Ship it", tool_call("Bash", command="touch shipped"), "Shipped.")
    note = wait_for(lambda: next(sandbox.state_dir.glob("labels/*.json"), None), shop.screen)
    assert json.loads(note.read_bytes())["label"] == "approve Bash: touch shipped"
    claude.approve(shop)
    shop.wait_for_text("Shipped.")
    assert "hook" not in shop.screen().lower()


def test_the_plugin_works_from_its_folder_in_the_real_client(sandbox, claude):
    assert_the_hook_names_a_prompt(sandbox, claude, "--plugin-dir", PLUGIN)


def test_what_setup_prints_works_in_the_real_client(sandbox, claude):
    printed = sandbox.output(CCSTATUS, "setup", "claude")
    for line in printed.split("\n"):
        if line.startswith("claude "):
            sandbox.output(claude.binary, *shlex.split(line)[1:])
    claude.settings |= json.loads((sandbox.claude_dir / "settings.json").read_bytes())
    claude.settings |= json.loads(printed[printed.index("\n{") :])
    blog = claude.start(project="blog")
    assert_the_hook_names_a_prompt(sandbox, claude)
    claude.submit(api := claude.start(project="api"), "Go", tool_call("Bash", command="touch gone"))
    blog.wait_for_text("api: approve Bash: touch gone")
    assert "api: approve" not in api.screen()


def printed_unit(sandbox):
    """From an installation whose path needs quoting."""
    link = sandbox.home / "100% mine" / "ccstatus"
    link.parent.mkdir()
    link.symlink_to(CCSTATUS)
    return sandbox.output(link, "setup", "systemd")


def test_systemd_accepts_the_unit(sandbox):
    unit = Path(sandbox.home, "ccstatus.service")
    unit.write_text(printed_unit(sandbox))
    done = sandbox.execute(require("systemd-analyze"), "--user", "verify", unit)
    assert done.returncode == 0, done.stderr
    assert "ccstatus" not in done.stderr


def test_the_unit_s_command_announces_with_its_output_thrown_away(sandbox, alerts):
    unit = configparser.ConfigParser(strict=False)  # Environment is repeated
    unit.read_string(printed_unit(sandbox))
    sandbox.start(*shlex.split(unit["Service"]["ExecStart"]), stdout=subprocess.DEVNULL)
    blocked(sandbox)
    assert len(wait_for(alerts.messages)) == 1
    alerts.wait_for_workers()
