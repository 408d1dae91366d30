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
_DEPLOY = {"cmd": "sleep 600", "yield_time_ms": 30_000, **_ESCALATED}
_SERVE = {"cmd": "sleep 601", "yield_time_ms": 300, **_ESCALATED}


def _function(namespace, name, **arguments):
    return {"type": "function_call", "namespace": namespace, "name": name, "arguments": json.dumps(arguments)}


def _script(command):
    code = f"text((await tools.exec_command({json.dumps(command)})).output)"  # which hides the process id
    return {"type": "custom_tool_call", "name": "exec", "input": code}


def _reply(text):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


# The items with which the model answers each prompt, one after the other.
_ANSWERS = {
    "do:ask": [_function("message_user", "request_user_input", questions=[_QUESTION])],
    "do:plan": [_reply("<proposed_plan>\n- Paint it\n</proposed_plan>")],
    "do:aside": [
        _function(None, "request_user_input_async", questions=[{"title": "Keep the logo?"}]),
        _function("clock", "sleep", duration_ms=600_000),
    ],
}
# Codex's default model calls its tools from a script. One that Codex does not know calls them directly.
_SCRIPTED = _ANSWERS | {
    "do:deploy": [_script(_DEPLOY)],
    "do:serve": [_script(_SERVE)],
    "do:detach": [_script({"cmd": "setsid sleep 700 >/dev/null 2>&1 & sleep 1", **_ESCALATED})],
    "do:delegate": [_function("collaboration", "spawn_agent", task_name="ship", message="do:deploy")],
}
_DIRECT = _ANSWERS | {
    "do:deploy": [_function(None, "exec_command", **_DEPLOY)],
    "do:serve": [_function(None, "exec_command", **_SERVE)],
    "do:delegate": [_function("multi_agent_v1", "spawn_agent", message="do:deploy")],
}
_OTHER_MODEL = "mock-model"
_LIMIT = {"type": "usage_limit_reached", "resets_at": 4_000_000_020}


class _Responses(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = ""
        calls_answered = 0
        has_tools = request.get("tools") or "additional_tools" in [i.get("type") for i in request["input"]]
        for item in request["input"] if has_tools else []:
            if item.get("type", "").endswith("call_output"):
                calls_answered += 1
            elif item.get("role") == "user" or item.get("type") == "agent_message":
                prompts = re.findall(r"do:\w+", json.dumps(item))
                if prompts:
                    prompt = prompts[-1]
                    calls_answered = 0
        if prompt == "do:fail":
            return self._send(400, json.dumps({"error": {"message": "Out of credit"}}))
        if prompt == "do:limit":
            return self._send(429, json.dumps({"error": _LIMIT}))
        answers = (_DIRECT if request["model"] == _OTHER_MODEL else _SCRIPTED).get(prompt, [])
        item = _reply("Done. Ship it?")
        if answers[calls_answered:]:
            item = answers[calls_answered] | {"call_id": uuid4().hex}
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


def start(sandbox, model=None):
    """Seals the sandbox, and returns a tmux server in which Codex can run."""
    codex, tmux = require("CCSTATUS_TEST_CODEX"), require("tmux")
    api = MockApi(seal(sandbox, Path(codex).resolve().parents[1], Path(tmux).resolve().parents[1]))
    api.RequestHandlerClass = _Responses
    sandbox.enter_context(api)
    sandbox.env |= {"MOCK_KEY": "only-good-for-the-mock-api", "SHELL": require("bash")}
    (sandbox.home / ".codex").mkdir()
    chosen = f'model = "{model}"' if model else ""
    (sandbox.home / ".codex/config.toml").write_text(chosen + _CONFIG.format(url=api.url, home=sandbox.home))
    return Tmux(sandbox, tmux, size=(120, 40))


def test_a_plan_a_limit_and_a_question_on_the_side(sandbox):
    shop = Client(sandbox, start(sandbox), "shop", require("CCSTATUS_TEST_CODEX"))
    shop.submit("do:limit")
    stopped = shop.expect("error")
    assert (stopped["error"], stopped["resets_at"]) == ("usage limit", _LIMIT["resets_at"] * 1000)

    shop.submit("do:aside")
    shop.expect("blocked", waits=["Keep the logo?"])
    shop.pane.keys("Escape")
    shop.expect("idle")

    shop.submit("/plan")
    shop.submit("do:plan")
    shop.pane.wait_for_text("Implement this plan?")
    shop.expect("blocked", waits=["approve plan"])
    shop.pane.keys("Escape")
    shop.expect("idle")


def test_a_detached_process_is_left_running_and_a_background_command_is_not(sandbox):
    shop = Client(sandbox, start(sandbox), "shop", require("CCSTATUS_TEST_CODEX"))
    for prompt in ("do:serve", "do:detach"):
        shop.submit(prompt)
        wait_for(lambda: (shop.session() or {}).get("state") == "blocked", shop.pane.screen)
        shop.pane.keys("Enter")
        shop.expect("idle", tasks=["shell"])
    left = wait_for(lambda: sandbox.snapshot()["leftovers"])
    assert [(each["command"], each["short_name"]) for each in left] == [("sleep 700", "shop")]


@pytest.mark.parametrize(
    ("model", "options"),
    [(None, ()), (None, ("--no-daemon",)), (_OTHER_MODEL, ())],
    ids=["daemon", "no-daemon", "other-model"],
)
def test_two_clients_through_every_state(sandbox, model, options):
    server = start(sandbox, model)
    codex = require("CCSTATUS_TEST_CODEX")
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
    done = blog.expect("idle")
    assert (done["unseen"], done["reply"], done["asks"]) == (True, "Ship it?", True)

    blog.submit("do:serve")
    blog.expect("blocked", waits=["approve command: sleep 601"])
    blog.pane.keys("Enter")
    assert blog.expect("idle", tasks=["shell"])["tasks"][0]["command"] == "sleep 601"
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


@pytest.mark.parametrize("is_killed", [True, False], ids=["killed", "pane closed"])
def test_a_kill_in_a_turn_is_a_death_and_a_closed_pane_is_not(sandbox, is_killed):
    server = start(sandbox)
    under_a_shell = ("sh", "-c", '"$0" --no-daemon; sleep 600', require("CCSTATUS_TEST_CODEX"))
    shop = Client(sandbox, server, "shop", *under_a_shell)
    shop.submit("do:ask")
    asking = shop.expect("blocked", waits=["Which colour?"])
    if is_killed:
        sandbox.output("sh", "-c", f"kill -KILL {asking['pid']}")
    else:
        server("kill-pane", "-t", shop.pane.id)
    wait_for(lambda: not shop.session())
    assert [session["id"] for session in sandbox.snapshot()["died"]] == [asking["id"]] * is_killed
