"""A desktop notification that jumps to its session on a click, and goes when it is answered."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ccstatus.alerts import events
from ccstatus.model import sessions
from ccstatus.system import notifications, programs

if TYPE_CHECKING:
    from collections.abc import Callable

    from ccstatus.alerts.events import Event
    from ccstatus.model.schema import Session


def send(event: Event, target: list[str], is_current: Callable[[], bool]) -> None:
    try:
        clicked = notifications.offer(
            events.headline(event),
            event["detail"],
            stays=event["kind"] in ("blocked", "error"),
            is_current=is_current,
        )
    except programs.Failed as error:
        raise programs.Unreachable(error) from None
    if clicked and (remark := _jump(event["session"])):
        notifications.show(sessions.full_name(event["session"]), remark)


def _jump(session: Session) -> str:
    from ccstatus import jump

    try:
        return jump.go_to(session)
    except jump.CannotJump as error:
        return str(error)
