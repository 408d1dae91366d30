"""The demo's made-up session, with the moves that only tests make."""

import time
from uuid import uuid4

from ccstatus.commands.demo import client, transcript

_TASK_TYPES = {"a": "local_agent", "w": "local_workflow"}


def now_ms():
    return int(time.time() * 1000)


class Transcript(transcript.Transcript):
    def title(self, text):
        """The client gives the session a generated title."""
        self.write({"type": "ai-title", "aiTitle": text, "sessionId": self.session_id})

    def usage_limit(self, resets_in):
        """The turn ends at a usage limit that resets in so many seconds. Returns that time in ms."""
        resets_at = int(self.clock() + resets_in)
        self.api_error(
            429, "You've hit your limit", quotaLimits={"status": "rejected", "resetsAt": resets_at}
        )
        return resets_at * 1000

    def interrupt(self):
        """The person presses Esc, which also refuses every pending call."""
        during = " for tool use" if self._pending_calls else ""
        for call in list(self._pending_calls):
            self.result(call, "User rejected tool use", error=True, toolDenialKind="user-rejected")
        self._user([{"type": "text", "text": f"[Request interrupted by user{during}]"}])

    def stop(self, task):
        """The assistant calls TaskStop. Only a subagent gets a notification as well."""
        message = f"Successfully stopped task: {task}"
        task_type = _TASK_TYPES.get(task[0], "local_bash")
        result = {"message": message, "task_id": task, "task_type": task_type}
        self.tool("TaskStop", {"task_id": task}, result, text=message)
        if task_type == "local_agent":
            self.finish(task, "killed", delivery="mid_turn")


class Client(client.Client):
    transcript_class = Transcript

    def rename(self, name):
        """As `/rename`."""
        self.update(name=name, nameSource="user", nameSince=now_ms())

    def clear(self):
        """As `/clear`: the same process goes on with a new session id and a new `transcript`."""
        self.update(sessionId=str(uuid4()), sessionSince=now_ms(), promptedAt=None)
        self.transcript = self._new_transcript(self.transcript.outputs)

    def move(self, cwd):
        """As `/cd` or a worktree: the transcript, which must exist, moves to another project folder."""
        self.update(cwd=cwd)
        moved = self._transcript_path()
        moved.parent.mkdir(exist_ok=True)
        self.transcript.path = self.transcript.path.rename(moved)
        self.transcript.cwd = cwd
        self.transcript.write({"type": "relocated", "sessionId": self.session_id, "relocatedCwd": cwd})

    def exit(self):
        """As `/exit`: the process and its entry are gone."""
        self.entry_path.unlink()
        self.kill()
