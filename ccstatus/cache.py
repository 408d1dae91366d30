"""Keeps the saved result true: checks it against its inputs, and redoes only what is out of date."""

from __future__ import annotations

from ccstatus import inputs
from ccstatus import state as state_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.collect import Result
    from ccstatus.model import Snapshot
    from ccstatus.state import State

_PATIENCE_WITHOUT_STATE_MS = 10_000


def result() -> Result:
    """The snapshot and the settings, for commands and other programs."""
    from ccstatus import collect

    state = state_file.load()
    if update(state):
        state_file.save(state)
    return collect.unpack(state)


def snapshot() -> Snapshot:
    return result()["snapshot"]


def update(state: State) -> bool:
    """Brings the result up to date. True if that leaves something to save."""
    began = inputs.now_ms()
    if state["since"] <= began < state["until"] and inputs.unchanged(state["inputs"]):
        grown = [c for c in state["cursors"].values() if inputs.look("stamp", c["path"]) != c["stamp"]]
        if not grown:
            return False
        from ccstatus import follow

        if all(map(follow.skip_unmarked, grown)):
            return True
    from ccstatus import collect

    # Progress that cannot be saved would never add up, so then this run has to finish the backlog.
    while collect.rebuild(state, inputs.now_ms())["catching_up"] and not state_file.save(state):
        if inputs.now_ms() - began > _PATIENCE_WITHOUT_STATE_MS:
            break
    return True
