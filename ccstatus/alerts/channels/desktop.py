"""A desktop notification that jumps to its session on a click, and goes when it is answered."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ccstatus import programs, sessions
from ccstatus.alerts import desktop, events
from ccstatus.alerts.channels import Unreachable

if TYPE_CHECKING:
    from collections.abc import Callable

    from ccstatus.alerts.events import Event
    from ccstatus.model import Session


def send(event: Event, target: list[str], is_current: Callable[[], bool]) -> None:
    try:
        clicked = desktop.offer(
            events.headline(event),
            event["detail"],
            stays=event["kind"] in ("blocked", "error"),
            is_current=is_current,
        )
    except programs.Failed as error:
        raise Unreachable(error) from None
    if clicked and (remark := _jump(event["session"])):
        desktop.show(sessions.full_name(event["session"]), remark)


def _jump(session: Session) -> str:
    from ccstatus import navigation

    try:
        return navigation.jump(session)
    except navigation.CannotJump as error:
        return str(error)
