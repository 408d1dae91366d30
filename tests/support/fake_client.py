"""A made-up live session: a stand-in process, its registry entry and its transcript.

with Client(folder / ".claude", "busy", cwd="/home/dev/shop") as shop:
    shop.transcript.prompt("Ship it")
    shop.ask("Bash", {"command": "deploy staging"})
"""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import psutil

from tests.support.client_files import create, encode, project_folder
from tests.support.transcript import VERSION, Json, Transcript


def now_ms() -> int:
    return int(time.time() * 1000)


def _ms_ago(seconds: float) -> int:
    return now_ms() - int(seconds * 1000)


def process_identity(pid: int) -> Json:
    """The fields by which an entry tells its process from a later one with the same pid."""
    if sys.platform == "linux":
        after_name = Path(f"/proc/{pid}/stat").read_bytes().rsplit(b") ", 1)[1]
        machine_file = Path("/etc/machine-id")
        machine = machine_file.read_text().strip() if machine_file.exists() else ""
        start = after_name.split()[19].decode()
        domain = f"linux:{machine}:{os.readlink('/proc/self/ns/pid')}"
    else:
        start = time.asctime(time.gmtime(psutil.Process(pid).create_time()))
        domain = sys.platform
    return {"pid": pid, "procStart": start, "pidDomain": domain}


def _stand_in(env: Mapping[str, str] | None) -> subprocess.Popen[bytes]:
    """cat leaves when its pipe closes, so it cannot outlive us, however we end."""
    process = subprocess.Popen(
        ["/bin/cat"], bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env
    )
    assert process.stdin
    assert process.stdout
    process.stdin.write(b"\n")
    with process.stdout as echo:
        echo.read(1)  # until it runs, Linux may show its environment as empty
    return process


class Client:
    """A session in the config directory `root`, alive until `kill()` or the end of `with`.

    `status` is `idle`, `busy`, `shell`, `waiting`, any other word, or None for an entry without one.
    `fields` go into the registry entry as in `update`. Task output goes under `tmp`.
    The stand-in runs with the environment `env`; with `pid`, that process stands in and is never ended.
    """

    def __init__(
        self,
        root: Path,
        status: str | None = "idle",
        cwd: str = "/home/dev/shop",
        *,
        tmp: Path | None = None,
        env: Mapping[str, str] | None = None,
        pid: int | None = None,
        **fields: Any,
    ) -> None:
        self.root = root
        self.process: subprocess.Popen[bytes] | None = None
        if pid is None:
            self.process = _stand_in(env)
            pid = self.process.pid
        self.pid = pid
        self.entry_path = root / "sessions" / f"{pid}.json"
        self.entry: Json = {
            **process_identity(pid),
            "sessionId": str(uuid4()),
            "cwd": cwd,
            "startedAt": _ms_ago(3600),
            "version": VERSION,
            "kind": "interactive",
            "entrypoint": "cli",
            "name": f"{Path(cwd).name}-{pid % 256:02x}",
            "nameSource": "derived",
        }
        create(self.entry_path)
        self.set_status(status, **fields)
        user_tmp = (tmp or root / "tmp") / f"claude-{os.getuid()}"
        self.transcript = self._new_transcript(user_tmp / project_folder(cwd) / self.session_id / "tasks")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def session_id(self) -> str:
        return str(self.entry["sessionId"])

    def update(self, **fields: Any) -> None:
        """Sets registry fields, in place as the real client does. None removes a field."""
        self.entry = {key: value for key, value in (self.entry | fields).items() if value is not None}
        with self.entry_path.open("r+b") as file:
            file.write(encode(self.entry))
            file.truncate()

    def set_status(
        self, status: str | None, waiting_for: str = "permission prompt", *, age: float = 0, **fields: Any
    ) -> None:
        """The status changed `age` seconds ago. Other waits are `input needed` and `dialog open`."""
        changed = _ms_ago(age)
        usual = {
            "status": status,
            "waitingFor": waiting_for if status == "waiting" else None,
            "updatedAt": changed,
            "statusUpdatedAt": changed if status else None,
        }
        self.update(**usual | fields)

    def begin(self, title: str, status: str, *, age: float) -> None:
        """Got its first prompt, which is also its title, `age` seconds ago, and has had that status since."""
        self.set_status(status, age=age, name=title, nameSource="auto")
        self.transcript.age = age
        self.transcript.prompt(title)

    def ask(self, tool: str, arguments: Json, *, age: float = 0) -> str:
        """Has been blocked on a tool call for `age` seconds. Returns the call's id."""
        usual_age, self.transcript.age = self.transcript.age, age
        call = self.transcript.call(tool, arguments)
        self.transcript.age = usual_age
        reason = "input needed" if tool == "AskUserQuestion" else "permission prompt"
        self.set_status("waiting", reason, age=age)
        return call

    def rename(self, name: str) -> None:
        """As `/rename`."""
        self.update(name=name, nameSource="user", nameSince=now_ms())

    def clear(self) -> None:
        """As `/clear`: the same process goes on with a new session id and a new `transcript`."""
        self.update(sessionId=str(uuid4()), sessionSince=now_ms(), promptedAt=None)
        self.transcript = self._new_transcript(self.transcript.outputs)

    def move(self, cwd: str) -> None:
        """As `/cd` or a worktree: the transcript, which must exist, moves to another project folder."""
        self.update(cwd=cwd)
        moved = self._transcript_path()
        moved.parent.mkdir(exist_ok=True)
        self.transcript.path = self.transcript.path.rename(moved)
        self.transcript.cwd = cwd
        self.transcript.write({"type": "relocated", "sessionId": self.session_id, "relocatedCwd": cwd})

    def exit(self) -> None:
        """As `/exit`: the process and its entry are gone."""
        self.entry_path.unlink()
        self.kill()

    def kill(self) -> None:
        """As `kill -9`: the process is gone and its entry stays."""
        if self.process:
            with self.process:
                self.process.kill()

    def _transcript_path(self) -> Path:
        return self.root / "projects" / project_folder(self.entry["cwd"]) / f"{self.session_id}.jsonl"

    def _new_transcript(self, outputs: Path) -> Transcript:
        return Transcript(self._transcript_path(), self.session_id, self.entry["cwd"], outputs)
