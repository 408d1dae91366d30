"""The option `@ccstatus-state` of each agent's tmux pane."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ccstatus.system import tmux

if TYPE_CHECKING:
    from ccstatus.alerts.mirrors import Marks
    from ccstatus.model.schema import Json

_OPTION = "@ccstatus-state"


def locate(wanted: Marks) -> Marks:
    return wanted


def change(place: str, before: Json, after: Json) -> None:
    pane_id, _, socket = place.partition(" ")
    setting = [_OPTION, after["state"]] if after else ["-u", _OPTION]
    tmux.run(socket, ["set-option", "-q", "-p", "-t", pane_id, *setting])
