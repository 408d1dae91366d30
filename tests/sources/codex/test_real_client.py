"""The real Codex CLI, which CCSTATUS_TEST_CODEX names, sealed off with a scripted API."""

import json
import re
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from uuid import uuid4

import pytest

from tests.support.mock_api import MockApi
from tests.support.sandbox import require, wait_for
from tests.support.seal import seal
from tests.support.tmux import Tmux

pytestmark = pytest.mark.slow

_CONFIG = """
model = "mock-model"
model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "read-only"
check_for_update_on_startup = false
model_providers.mock = {{ name = "mock", base_url = "{url}", wire_api = "responses", env_key = "MOCK_KEY" }}
features = {{ default_mode_request_user_input = true, daemon_updates = false }}
analytics.enabled = false
projects."{home}/shop".trust_level = "trusted"
projects."{home}/blog".trust_level = "trusted"
"""
_OPTIONS = [{"label": colour, "description": colour} for colour in ("Red", "Blue")]
_QUESTION = {"id": "colour", "header": "Colour", "question": "Which colour?", "options": _OPTIONS}
# Every command asks first, so none needs Codex's own sandbox, which not every machine can nest in ours.
_ESCALATED = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
# The call with which the model answers each prompt: its namespace, tool and arguments.
_CALLS = {
    "do:deploy": (None, "exec_command", {"cmd": "sleep 600", "yield_time_ms": 30_000, **_ESCALATED}),
    "do:ask": ("message_user", "request_user_input", {"questions": [_QUESTION]}),
    "do:serve": (None, "exec_command", {"cmd": "sleep 601", "yield_time_ms": 300, **_ESCALATED}),
    "do:delegate": ("multi_agent_v1", "spawn_agent", {"message": "do:deploy"}),
}


class _Responses(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = ""
        for item in request["input"] if request.get("tools") else []:
            if item.get("type") == "function_call_output":
                prompt = ""
            elif item.get("role") == "user":
                prompt = (re.findall(r"do:\w+", json.dumps(item)) or [prompt])[-1]
        if prompt == "do:fail":
            return self._send(400, json.dumps({"error": {"message": "Out of credit"}}))
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        if prompt:
            namespace, name, arguments = _CALLS[prompt]
            item = {"type": "function_call", "call_id": uuid4().hex, "namespace": namespace, "name": name}
            item["arguments"] = json.dumps(arguments)
        events = [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": uuid4().hex}},
        ]
        return self._send(200, "".join(f"data: {json.dumps(event)}\n\n" for event in events))

    def _send(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        """Keeps requests out of the test's output."""


class Client:
    def __init__(self, sandbox, server, project, *argv):
        self.sandbox, self.project = sandbox, project
        (sandbox.home / project).mkdir(exist_ok=True)
        self.pane = server.new_pane(*argv, cwd=sandbox.home / project)
        wait_for(lambda: self.pane.format("#{pane_title}").endswith(project), self.pane.screen)

    def submit(self, prompt):
        self.pane.type(prompt)
        typed = f"› {prompt}"

        def input_line():
            return [line for line in self.pane.screen().split("\n") if line.startswith("›")][-1].strip()

        def sent():
            if input_line() != typed:
                return True
            self.pane.keys("Enter")  # again and again, as one that comes with the text counts as pasted
            return False

        wait_for(lambda: input_line() == typed, self.pane.screen)
        wait_for(sent, self.pane.screen, interval=0.5)

    def session(self):
        return next((s for s in self.sandbox.snapshot()["sessions"] if s["name"] == self.project), None)

    def expect(self, state, *, waits=(), tasks=()):
        def as_expected():
            s = self.session()
            seen = s and (s["state"], [w["label"] for w in s["waits"]], [t["kind"] for t in s["tasks"]])
            return s if seen == (state, list(waits), list(tasks)) else None

        return wait_for(as_expected, lambda: f"{self.sandbox.snapshot()}\n{self.pane.screen()}", interval=0.2)


@pytest.mark.parametrize("options", [(), ("--no-daemon",)], ids=["daemon", "no-daemon"])
def test_two_clients_through_every_state(sandbox, options):
    codex, tmux = require("CCSTATUS_TEST_CODEX"), require("tmux")
    api = MockApi(seal(sandbox, Path(codex).resolve().parents[1], Path(tmux).resolve().parents[1]))
    api.RequestHandlerClass = _Responses
    sandbox.enter_context(api)
    sandbox.env |= {"MOCK_KEY": "only-good-for-the-mock-api", "SHELL": require("bash")}
    (sandbox.home / ".codex").mkdir()
    (sandbox.home / ".codex/config.toml").write_text(_CONFIG.format(url=api.url, home=sandbox.home))
    server = Tmux(sandbox, tmux, size=(120, 40))
    blog, shop = (Client(sandbox, server, project, codex, *options) for project in ("blog", "shop"))
    approval = ["approve command: sleep 600"]

    blog.submit("do:fail")
    assert blog.expect("error")["error"] == "Out of credit"

    shop.submit("do:deploy")
    assert shop.expect("blocked", waits=approval)["pane"]["id"] == shop.pane.id
    assert sandbox.run("jump").returncode == 0
    assert server.format("#{pane_id}") == shop.pane.id
    shop.pane.keys("Enter")
    shop.expect("working")
    shop.pane.keys("Escape")
    assert not shop.expect("idle")["unseen"]

    blog.submit("do:ask")
    blog.expect("blocked", waits=["Which colour?"])
    blog.pane.wait_for_text("Which colour?")
    blog.pane.keys("Enter")
    assert blog.expect("idle")["unseen"]

    blog.submit("do:serve")
    blog.expect("blocked", waits=["approve command: sleep 601"])
    blog.pane.keys("Enter")
    blog.expect("idle", tasks=["shell"])
    blog.submit("/stop")
    blog.expect("idle")

    blog.submit("do:delegate")
    killed = blog.expect("blocked", waits=approval, tasks=["subagent"])
    sandbox.output("sh", "-c", f"kill -KILL {killed['pid']}")
    if options:
        wait_for(lambda: not blog.session())
        blog = Client(sandbox, server, "blog", codex, *options, "resume", killed["id"])
        blog.expect("idle")
        shop.expect("idle")
    else:
        wait_for(lambda: killed["pid"] not in [s["pid"] for s in sandbox.snapshot()["sessions"]])
