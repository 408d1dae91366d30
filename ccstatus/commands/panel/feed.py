"""Reads what the panel shows, and keeps files and other programs off the thread that draws."""

import asyncio
import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from ccstatus import collect
from ccstatus.model.schema import Snapshot
from ccstatus.task_output import activity, leftovers

T = TypeVar("T")

_SNAPSHOT_SECONDS = 1
_ACTIVITY_SECONDS = 2


async def in_thread(work: Callable[[], T]) -> T:
    """Runs `work` in a daemon thread, so that work that hangs cannot keep the panel from closing."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


class Feed:
    """The latest snapshot and settings, and what each session, task and leftover is doing."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.result: collect.Result | None = None
        self.activities: activity.Activities = {}
        self.usages: dict[str, leftovers.Usage] = {}
        self._on_change = on_change
        self._reading = asyncio.Lock()

    async def read(self) -> Snapshot:
        async with self._reading:
            result = await in_thread(collect.result)
        if self.result and result["settings"] != self.result["settings"]:
            self.activities = {}  # hide_labels may have been set
        self.result = result
        return result["snapshot"]

    async def refresh(self) -> None:
        await self.read()
        self._on_change()

    async def follow_snapshots(self) -> None:
        while self.result:
            await asyncio.sleep(0 if self.result["snapshot"]["catching_up"] else _SNAPSHOT_SECONDS)
            await self.refresh()

    async def follow_activities(self) -> None:
        while result := self.result:
            read = functools.partial(activity.read, result["snapshot"], result["settings"]["hide_labels"])
            activities = await in_thread(read)
            usages = await in_thread(functools.partial(leftovers.usages, result["snapshot"]["leftovers"]))
            has_changed = (activities, usages) != (self.activities, self.usages)
            if has_changed and result["settings"] == self.result["settings"]:
                self.activities, self.usages = activities, usages
                self._on_change()
            await asyncio.sleep(_ACTIVITY_SECONDS)
