"""What the real Claude Code leaves running, among its hooks, an MCP server and its daemon."""

import json

import pytest

from tests.support.mock_api import tool_call
from tests.support.sandbox import CCSTATUS, wait_for

pytestmark = pytest.mark.slow

_DETACHED = "nohup sleep 800 >/dev/null 2>&1 &"


@pytest.mark.parametrize("ending", ["/exit", "kill -9"])
def test_a_server_outlasts_the_client_and_leaves_when_it_ends(sandbox, claude, ending):
    def left():
        return {each["command"]: each for each in sandbox.snapshot()["leftovers"]}

    hooks = [
        {"type": "command", "command": _DETACHED},
        {"type": "command", "command": "sleep 801", "async": True},
    ]
    claude.settings["hooks"] = {"UserPromptSubmit": [{"hooks": hooks}]}
    claude.settings["permissions"]["allow"] = ["Bash"]
    server = {"command": "sh", "args": ["-c", f"setsid {_DETACHED} exec sleep 802"]}
    shop = claude.start("--mcp-config", json.dumps({"mcpServers": {"silent": server}}))
    calls = [
        tool_call("Bash", command="CLAUDE_PROJECT_DIR=. nohup sh -c 'echo up; exec sleep 700' &"),
        tool_call("Bash", command="sleep 701; echo 'all built'", run_in_background=True),
        tool_call("Bash", command=f"{claude.binary} daemon run >/dev/null 2>&1 &"),
    ]
    claude.submit(shop, "Serve", *calls, "Serving.")
    shop.wait_for_text("Serving.")
    wait_for(lambda: sandbox.line().endswith("1 shell · 1 left running"), left)
    pid = str(left()["sleep 700"]["pid"])
    assert sandbox.output(CCSTATUS, "tail", pid) == "up\n"

    expected = {"sleep 700"}
    if ending == "/exit":
        claude.submit(shop, "/exit")
        wait_for(lambda: shop.keys("Enter") or not claude.entry(shop), shop.screen, interval=0.5)
    else:
        sandbox.output("sh", "-c", f"kill -9 {shop.pid}")
        expected.add("sleep 701; echo 'all built'")
    wait_for(lambda: {command for command, each in left().items() if each["session_ended"]} == expected, left)

    for row in sandbox.output(CCSTATUS, "list").splitlines():
        if " · kill " in row:
            sandbox.output("sh", "-c", row.rpartition(" · ")[2])
    wait_for(lambda: "left" not in sandbox.line(), left)
