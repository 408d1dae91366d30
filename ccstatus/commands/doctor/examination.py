"""One pass through the code of a refresh, which all the checks look at."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ccstatus import cache, probes

if TYPE_CHECKING:
    from ccstatus.cache import Cache
    from ccstatus.collect import Result
    from ccstatus.reading.scan import Scan


class Outcome(NamedTuple):
    state: Cache
    state_was_discarded: bool
    state_is_saved: bool


class Examination:
    """Runs on first use, so that a failure is a finding of the check that asked."""

    @cached_property
    def outcome(self) -> Outcome:
        from ccstatus import collect

        current = cache.load()
        discarded = not current["result"] and os.path.isfile(cache.file_path())
        collect.rebuild(current, probes.now_ms())
        return Outcome(current, discarded, cache.save(current))

    @cached_property
    def result(self) -> Result:
        from ccstatus import collect

        return collect.unpack(self.outcome.state)

    def new_scan(self) -> Scan:
        """For a check that needs more than the snapshot says. It has read only the settings."""
        from ccstatus import collect

        return collect.begin_scan(self.outcome.state, probes.now_ms())[0]
