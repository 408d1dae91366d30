"""Tells sessions of the same name apart."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Session


def tell_apart(sessions: list[Session]) -> None:
    """By the folder above where that is enough (`work/shop`), else by number (`shop#2`)."""
    for namesakes in _namesakes(sessions):
        parents = [os.path.basename(os.path.dirname(session["cwd"])) for session in namesakes]
        if len(set(parents)) > 1:
            for session, parent in zip(namesakes, parents, strict=True):
                session["name"] = os.path.join(parent, session["name"])
    for namesakes in _namesakes(sessions):
        # In an order that does not follow their states, so that each keeps its number.
        namesakes.sort(key=lambda session: (session["pid"], session["id"]))
        for number, session in enumerate(namesakes[1:], start=2):
            session["name"] += f"#{number}"


def _namesakes(sessions: list[Session]) -> list[list[Session]]:
    groups: dict[tuple[str | None, str], list[Session]] = {}
    for session in sessions:
        groups.setdefault((session["host"], session["name"]), []).append(session)
    return [group for group in groups.values() if len(group) > 1]
