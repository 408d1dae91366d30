"""In a detached child: brings one channel's marks up to date, touching only those that differ."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ccstatus import collect, store
from ccstatus.alerts import channels, health, leases, mirrors
from ccstatus.model import fields
from ccstatus.reading import jsonl
from ccstatus.system import programs

if TYPE_CHECKING:
    from ccstatus.alerts.mirrors import Marks


def run(directory: str, channel: str) -> None:
    # Again and again, since a refresh that saw a change in the meantime has left it to us.
    while not mirrors.is_shown(directory, channel, wanted := _wanted(channel)):
        _update(directory, channel, wanted)


def _wanted(channel: str) -> Marks:
    return mirrors.wanted(collect.result())[channel]


def _update(directory: str, channel: str, wanted: Marks) -> None:
    note, mirror = Path(mirrors.path(directory, channel)), channels.load(channel)
    before, after = _shown(note), mirror.locate(wanted)
    # Recorded first: what cannot be recorded would be written over and over.
    if wanted:
        store.put(f"mirrored/{note.stem}", {"for": mirrors.fingerprint(wanted), "shown": after})
    else:
        note.unlink()
    health.clear(directory, channel)
    for place in before | after:
        if before.get(place) != after.get(place):
            leases.renew(str(note))
            try:
                mirror.change(place, before.get(place, {}), after.get(place, {}))
            except (programs.Failed, OSError) as error:
                if place in after:  # otherwise the place has most likely gone with its session
                    health.record(directory, channel, channel, error)


def _shown(note: Path) -> Marks:
    try:
        shown = fields.child(jsonl.parse_file(note.read_bytes()), "shown")
    except (OSError, ValueError):
        return {}
    return {place: fields.child(shown, place) for place in shown}
