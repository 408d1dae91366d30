"""One pass through the code of a refresh, which all the checks look at."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ccstatus import inputs, state

if TYPE_CHECKING:
    from ccstatus.collect import Result
    from ccstatus.scan import Scan
    from ccstatus.state import State


class Outcome(NamedTuple):
    state: State
    state_was_discarded: bool
    state_is_saved: bool


class Examination:
    """Runs on first use, so that a failure is a finding of the check that asked."""

    @cached_property
    def outcome(self) -> Outcome:
        from ccstatus import collect

        current = state.load()
        discarded = not current["result"] and os.path.isfile(state.file_path(current["directory"]))
        collect.rebuild(current, inputs.now_ms())
        return Outcome(current, discarded, state.save(current))

    @cached_property
    def result(self) -> Result:
        from ccstatus import collect

        return collect.unpack(self.outcome.state)

    def new_scan(self) -> Scan:
        """For a check that needs more than the snapshot says. It has read only the settings."""
        from ccstatus import collect

        return collect.begin_scan(self.outcome.state, inputs.now_ms())[0]
