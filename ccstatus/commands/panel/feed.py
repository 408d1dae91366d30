"""Reads what the panel shows, and keeps files and other programs off the thread that draws."""

import asyncio
from collections.abc import Callable

from ccstatus import collect
from ccstatus.model.schema import Result, Snapshot
from ccstatus.task_output import activity, leftovers

_SNAPSHOT_SECONDS = 1
_ACTIVITY_SECONDS = 2


class Feed:
    """The latest snapshot and settings, and what each session, task and leftover is doing."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.result: Result | None = None
        self.activities: activity.Activities = {}
        self.usages: dict[str, leftovers.Usage] = {}
        self._on_change = on_change
        self._reading = asyncio.Lock()

    async def read(self) -> Snapshot:
        async with self._reading:
            result = await asyncio.to_thread(collect.result)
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
            snapshot, settings = result["snapshot"], result["settings"]
            activities = await asyncio.to_thread(activity.read, snapshot, settings["hide_labels"])
            usages = await asyncio.to_thread(leftovers.usages, snapshot["leftovers"])
            has_changed = (activities, usages) != (self.activities, self.usages)
            if has_changed and settings == self.result["settings"]:
                self.activities, self.usages = activities, usages
                self._on_change()
            await asyncio.sleep(_ACTIVITY_SECONDS)
