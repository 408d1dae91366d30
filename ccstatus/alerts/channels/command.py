"""The person's own command, which gets the event as JSON on stdin."""

from __future__ import annotations

import shutil
from typing import TYPE_CHECKING

import orjson

from ccstatus.alerts import events
from ccstatus.system import programs

if TYPE_CHECKING:
    from collections.abc import Callable

    from ccstatus.alerts.events import Event

_PATIENCE_SECONDS = 30


def send(event: Event, argv: list[str], is_current: Callable[[], bool]) -> None:
    if not shutil.which(argv[0]):
        raise programs.Unreachable(f"{argv[0]}: not found, or not executable")
    fields = {
        "event": event["kind"],
        "message": events.message(event),
        "since": event["since"],
        "session": event["session"],
    }
    programs.run(argv, stdin=orjson.dumps(fields) + b"\n", timeout=_PATIENCE_SECONDS)
