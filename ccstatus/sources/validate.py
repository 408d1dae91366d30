"""Checks a session that comes from outside as JSON, and names the field that is wrong."""

import json
import os
from collections.abc import Collection
from typing import Any, TypeVar, get_args

from ccstatus.model import errors, limits, replies, sessions, text
from ccstatus.model.schema import EndedTask, HeldUp, Json, Pane, Session, Task, Wait
from ccstatus.system import process

Choice = TypeVar("Choice", bound=str)

_EPOCH_SECONDS = 10**9, 10**10  # as milliseconds, these would all be in 1970
_LATEST_MS = 10**14
_QUOTED_CHARACTERS = 40
_CONTAINERS: dict[type, str] = {dict: "an object", list: "a list"}


class Invalid(Exception):
    """Says which field is wrong and what was expected. `quote` adds the text that was found."""

    def __init__(self, text: str, quote: str = "") -> None:
        super().__init__(text + quote)
        self.text = text
        self.quote = quote


class Fields:
    """A JSON object's values, by what they must be. A null is the same as leaving the field out."""

    def __init__(self, given: Json, place: str = "") -> None:
        self._given = given
        self._place = place

    def with_defaults(self, **defaults: object) -> "Fields":
        return Fields(defaults | self._given, self._place)

    def has(self, key: str) -> bool:
        return self._given.get(key) is not None

    def fault(self, key: str, expected: str) -> Invalid:
        if not self.has(key):
            return Invalid(f"{self._place}{key}: missing; expected {expected}")
        value = self._given[key]
        found = _CONTAINERS.get(type(value)) or json.dumps(value, ensure_ascii=False)
        wanted = f"{self._place}{key}: expected {expected}"
        instead = f", not {text.label(found, _QUOTED_CHARACTERS)}"
        return Invalid(wanted, instead) if isinstance(value, str) else Invalid(wanted + instead)

    def label(self, key: str) -> str:
        return text.label(self.typed(key, str, "text", ""))

    def labels(self, key: str) -> list[str]:
        items = self._numbered(key, "a list of texts", limits.TASKS_PER_SESSION)
        return [items.label(name) for name in items._given]

    def identifier(self, key: str) -> str:
        """An id. One with odd characters is refused, since cleaning could make two of them equal."""
        expected = f"text of 1 to {limits.LABEL_CHARACTERS} printable characters"
        value: str = self.typed(key, str, expected, "").strip()
        if not value or value != text.unmasked_label(value):
            raise self.fault(key, expected)
        return value

    def choice(self, key: str, choices: Collection[Choice], default: Choice | None = None) -> Choice:
        expected = f"one of {', '.join(choices)}"
        value: Choice = self.typed(key, str, expected, default)
        if value not in choices:
            raise self.fault(key, expected)
        return value

    def path(self, key: str) -> str | None:
        value: str = self.typed(key, str, "an absolute path", "")
        if value and (not os.path.isabs(value) or len(value) > limits.PATH_CHARACTERS):
            raise self.fault(key, "an absolute path")
        return text.clean(value) or None

    def flag(self, key: str) -> bool:
        return bool(self.typed(key, bool, "true or false", False))

    def whole_number(self, key: str, largest: int, expected: str) -> int:
        value = self._given.get(key, 0)
        if type(value) not in (int, float) or not 0 < value <= largest or value % 1:
            raise self.fault(key, expected)
        return int(value)

    def time(self, key: str) -> int:
        """Epoch milliseconds, or 0 if it is left out."""
        value = self._given[key] if self.has(key) else 0
        in_range = type(value) in (int, float) and 0 <= value < _LATEST_MS
        if not in_range or _EPOCH_SECONDS[0] <= value < _EPOCH_SECONDS[1]:
            raise self.fault(key, "milliseconds since 1970")
        return int(value)

    def child(self, key: str) -> "Fields":
        return Fields(self.typed(key, dict, "an object", {}), f"{self._place}{key}.")

    def children(self, key: str, most: int = limits.TASKS_PER_SESSION) -> list["Fields"]:
        items = self._numbered(key, "a list of objects", most)
        return [items.child(name) for name in items._given]

    def _numbered(self, key: str, expected: str, most: int) -> "Fields":
        items = self.typed(key, list, expected, [])
        if len(items) > most:
            raise Invalid(f"{self._place}{key}: more than {most} entries")
        return Fields({f"{key}[{index}]": item for index, item in enumerate(items)}, self._place)

    def typed(self, key: str, kind: type, expected: str, default: object) -> Any:
        if not self.has(key):
            return default
        if not isinstance(self._given[key], kind):
            raise self.fault(key, expected)
        return self._given[key]


def document(content: bytes, limit: int) -> Fields:
    """The JSON object in `content`. It may have a BOM and lone surrogates."""
    if len(content) > limit:
        raise Invalid(f"larger than {limit >> 10} KiB")
    if not content.strip():
        raise Invalid("empty; expected one JSON object")
    try:
        given = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"not valid JSON: {error}") from None
    if not isinstance(given, dict):
        raise Invalid("expected one JSON object")
    return Fields(given)


def session(given: Fields, machine: str) -> Session:
    """Reads what any agent may say of itself. Times that are left out are 0, and other fields are ignored."""
    found = sessions.new_session(
        key="",
        id=given.identifier("id"),
        agent=given.identifier("agent"),
        pid=pid(given),
        state=given.choice("state", sessions.STATES),
        cwd=text.clean(given.typed("cwd", str, "text", "")[: limits.PATH_CHARACTERS]),
        since=given.time("since"),
    )
    found["key"] = sessions.key(machine, found["agent"], found["id"])
    for name in ("name", "short_name"):
        found[name] = given.label(name)
    for label in ("title", "branch", "window", "question"):
        found[label] = given.label(label) or None
    found["error"] = errors.own_words(given.typed("error", str, "text", "")) or None
    for flag in ("unseen", "error_seen"):
        found[flag] = given.flag(flag)
    for time in ("wakes_at", "resets_at", "asked_at", "held_up_since"):
        found[time] = given.time(time) or None
    found["held_up"] = given.choice("held_up", get_args(HeldUp)) if given.has("held_up") else None
    found["reply"], found["asks"] = _reply(given)
    found["waits"] = [_wait(wait) for wait in given.children("waits")]
    found["tasks"] = _tasks(given.children("tasks"))
    found["ended_tasks"] = [_ended_task(task) for task in given.children("ended_tasks")]
    found["pane"] = _pane(given.child("pane")) if given.has("pane") else None
    found["transcript"] = given.path("transcript")
    return found


def pid(given: Fields) -> int:
    return given.whole_number("pid", process.LARGEST_PID, "a process id, as a number")


def _reply(given: Fields) -> tuple[str | None, bool | None]:
    """The end of the reply, and whether it asks. A short one that comes with `asks` is summed up already."""
    reply: str = given.typed("reply", str, "text", "")
    if not given.has("asks"):
        end, asks = replies.summarize(reply)
        return (end, asks) if end else (None, None)
    if len(reply) > limits.LABEL_CHARACTERS:
        reply, _ = replies.summarize(reply)
    return text.label(reply) or None, given.flag("asks")


def _wait(given: Fields) -> Wait:
    kind = given.choice("kind", sessions.GENERAL_LABELS, "other")
    wait: Wait = {"kind": kind, "label": given.label("label"), "since": given.time("since")}
    if description := given.label("description"):
        wait["description"] = description
    return wait


def _tasks(listed: list[Fields]) -> list[Task]:
    by_id: dict[str, Task] = {}
    for given in listed:
        task = _task(given)
        if by_id.setdefault(task["id"], task) is not task:
            raise given.fault("id", "an id that no other task has")
    return list(by_id.values())


def _task(given: Fields) -> Task:
    return {
        "id": given.identifier("id"),
        "kind": given.choice("kind", sessions.TASK_KINDS, "task"),
        "description": given.label("description"),
        "command": given.label("command") or None,
        "agent_type": given.label("agent_type") or None,
        "started_at": given.time("started_at"),
        "output": given.path("output"),
        "transcript": given.path("transcript"),
    }


def _ended_task(given: Fields) -> EndedTask:
    task = sessions.ended(_task(given), given.label("status") or "ended", given.time("ended_at"))
    if given.has("unseen"):
        task["unseen"] = given.flag("unseen") and task["unseen"]  # only a failure is news
    return task


def _pane(given: Fields) -> Pane:
    if not process.is_pane_id(given.label("id")):
        raise given.fault("id", 'a tmux pane id such as "%3"')
    return {"socket": given.path("socket"), "id": given.label("id")}
