"""Made-up Codex threads: a stand-in process that holds writer locks, and the rollouts that it would write.

thread = Codex(sandbox).thread("Fix the cart")
thread.start_turn()
thread.call("exec_command", cmd="make deploy")
"""

import itertools
import json
import subprocess
import sys
from datetime import UTC, datetime
from uuid import uuid4

# Takes or releases the lock of each path that it is sent.
_HOLDER = """
import fcntl, sys
held = {}
for path in map(str.strip, sys.stdin):
    if path in held:
        held.pop(path).close()
    else:
        held[path] = open(path, "a")
        fcntl.flock(held[path], fcntl.LOCK_EX)
    print(flush=True)
"""


class Codex:
    """Stands for the daemon, which has no terminal. `env` adds to its environment."""

    def __init__(self, sandbox, env=None, home=None):
        self.home = home or sandbox.home / ".codex"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self.process = sandbox.start(sys.executable, "-c", _HOLDER, env=env, start_new_session=True, **pipes)

    def thread(self, name="", cwd="/home/dev/shop", **meta):
        """A loaded thread. Its rollout comes with its first record."""
        return Thread(self, name, cwd, meta)

    def toggle_lock(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.process.stdin.write(f"{path}\n".encode())
        assert self.process.stdout.readline()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Thread:
    def __init__(self, codex, name, cwd, meta):
        self.codex = codex
        self.id = str(uuid4())
        self._ordinals = itertools.count()
        self.lock = codex.home / "thread-writer-locks" / f"{self.id}.lock"
        began = datetime.now(UTC)
        self.path = (
            codex.home / f"sessions/{began:%Y/%m/%d}/rollout-{began:%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        )
        self.meta = {"id": self.id, "session_id": self.id, "cwd": cwd, "cli_version": "0.177.3"} | meta
        codex.toggle_lock(self.lock)
        if name:
            self.rename(name)

    def subagent(self, nickname, **meta):
        family = {"session_id": self.meta["session_id"], "parent_thread_id": self.id}
        return self.codex.thread(cwd=self.meta["cwd"], agent_nickname=nickname, **family, **meta)

    def rename(self, name):
        with (self.codex.home / "session_index.jsonl").open("a") as index:
            print(json.dumps({"id": self.id, "thread_name": name}), file=index)

    def release(self):
        """Lets go of the lock, and changes no file."""
        self.codex.toggle_lock(self.lock)

    def write(self, record_type, at=None, **payload):
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch()
            self.write("session_meta", at, **self.meta)
        timestamp = (at or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        record = {"timestamp": timestamp, "ordinal": next(self._ordinals), "type": record_type}
        with self.path.open("a") as file:
            print(json.dumps(record | {"payload": payload}), file=file)

    def start_turn(self, at=None):
        self.write("event_msg", at, type="task_started")

    def finish_turn(self, reply=None, at=None, **error):
        self.write("event_msg", at, type="task_complete", last_agent_message=reply, error=error or None)

    def interrupt(self):
        self.write("event_msg", type="turn_aborted", reason="interrupted")

    def call(self, tool, at=None, **arguments):
        """Returns the call's id."""
        call = f"call_{uuid4().hex[:10]}"
        self.write(
            "response_item",
            at,
            type="function_call",
            name=tool,
            call_id=call,
            arguments=json.dumps(arguments),
        )
        return call

    def ask(self, question):
        return self.call("request_user_input", questions=[{"question": question}])

    def answer(self, call, output="", at=None):
        self.write("response_item", at, type="function_call_output", call_id=call, output=output)

    def start_shell(self, command, id, at=None):
        heading = f"Wall time: 0.3 seconds\nProcess running with session ID {id}\nOutput:\n"
        self.answer(self.call("exec_command", at, cmd=command), heading, at)

    def end_shell(self, id, exit_code=0, command="make"):
        item = {"type": "CommandExecution", "process_id": id, "command": ["/bin/bash", "-lc", command]}
        item |= {"status": "failed" if exit_code else "completed", "exit_code": exit_code}
        self.write("event_msg", type="item_completed", item=item)

    def list_shells(self, changes):
        """Codex's own record of which commands run, by their ids."""
        self.write("world_state", state={"command_sessions": {"sessions": changes}})

    def script(self, code):
        """Calls tools as most models do. Returns the call's id."""
        call = f"call_{uuid4().hex[:10]}"
        self.write("response_item", type="custom_tool_call", name="exec", call_id=call, input=code)
        return call

    def print(self, call, *values, heading="Script completed"):
        """Answers a script's call with what it has printed."""
        texts = [value if isinstance(value, str) else json.dumps(value) for value in values]
        output = [{"type": "input_text", "text": t} for t in (f"{heading}\nWall time 1 s\nOutput:\n", *texts)]
        self.write("response_item", type="custom_tool_call_output", call_id=call, output=output)

    def ask_aside(self, question, at=None):
        """Asks, and works on. Returns the call's id."""
        call = self.call("request_user_input_async", at, questions=[{"title": question}])
        self.answer(call, '{"accepted":true}')
        return call

    def answer_aside(self, call):
        reply = json.dumps([{"answer": "Yes", "questionItemId": json.dumps(["", call, 0])}])
        content = [{"type": "text", "text": f"<send_user_message_question_reply>\n{reply}"}]
        self.write("event_msg", type="item_completed", item={"type": "UserMessage", "content": content})
