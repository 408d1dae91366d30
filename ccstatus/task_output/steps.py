"""What a subagent, or the agents of a workflow, said and did: one line for each step."""

import itertools
import os
import time
from collections.abc import Iterator
from pathlib import Path

from ccstatus import probes
from ccstatus.model import fields, text
from ccstatus.model.schema import Json, Task
from ccstatus.reading import jsonl
from ccstatus.render import words
from ccstatus.sources.claude.transcript import task_events, tool_calls

_NAME_CELLS = 24


class Steps:
    unfinished = ""  # a step is never shown in part

    def __init__(self) -> None:
        self._paths: set[Path] = set()  # all so far: /clear gives a running task a new one
        self._stamps: dict[Path, object] = {}
        self._seen: set[int] = set()  # records, by content, since their files can move

    def read(self, task: Task, last: int | None = None) -> Iterator[str]:
        """The steps taken since the previous call, or only the `last` of them. Raises OSError."""
        return (words.joined(_clock(at), text.unmasked_label(step)) for at, step in self._timed(task, last))

    def latest(self, task: Task) -> tuple[int, str]:
        """The time and the words of the newest step that was not read yet, or 0 and nothing."""
        at, step = next(iter(self._timed(task, 1)), (0, ""))
        return at, text.label(step)

    def _timed(self, task: Task, last: int | None) -> list[tuple[int, str]]:
        # A subagent's output is a link to the transcript that it began with.
        self._paths |= {Path(os.path.realpath(path)) for path in (task["transcript"], task["output"]) if path}
        steps: list[tuple[int, str]] = []
        for path in self._changed_files():
            name = _agent_name(path) if task["kind"] == "workflow" else ""
            # One more than needed, so that even for none the next call knows where to stop.
            newest = itertools.islice(self._unseen(path), None if last is None else last + 1)
            steps += [(at, words.joined(name, step)) for at, step in newest][::-1]
        steps.sort(key=lambda step: step[0])
        return steps if last is None else steps[max(0, len(steps) - last) :]

    def _changed_files(self) -> Iterator[Path]:
        for place in sorted(self._paths):
            for path in sorted(place.glob("agent-*.jsonl")) if place.is_dir() else [place]:
                stamp = probes.peek(str(path))
                if path.suffix == ".jsonl" and path.is_file() and stamp != self._stamps.get(path):
                    yield path
                    self._stamps[path] = stamp

    def _unseen(self, path: Path) -> Iterator[tuple[int, str]]:
        """The steps that were not read yet, each with its time, last first."""
        for line in jsonl.lines_backward(str(path)):
            if hash(line) in self._seen:
                return
            for record in reversed(jsonl.parse(line)):
                for step in reversed(_in_words(record)):
                    self._seen.add(hash(line))
                    yield fields.timestamp(record), step


def _in_words(record: Json) -> list[str]:
    if record.get("type") not in ("assistant", "user"):
        return []
    steps = []
    for block in fields.children(fields.child(record, "message"), "content"):
        if block.get("type") == "tool_use":
            steps.append(tool_calls.step(fields.text(block, "name"), fields.child(block, "input")))
        elif block.get("type") == "text" and record["type"] == "assistant":
            steps.append(" ".join(fields.text(block, "text").split()))
        elif block.get("is_error"):
            steps.append(words.joined("failed", *task_events.texts(block.get("content")), by=": "))
    return [step for step in steps if step.strip()]


def _agent_name(transcript: Path) -> str:
    about = jsonl.read_file(str(transcript.with_suffix(".meta.json")))
    name = fields.text(about, "description") or transcript.stem
    return f"[{text.shorten(text.label(name), _NAME_CELLS)}]"


def _clock(at: int) -> str:
    return time.strftime("%H:%M:%S", time.localtime(at / 1000)) if at else ""
