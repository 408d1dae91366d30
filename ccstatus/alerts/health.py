"""The last failure of each channel, kept for `doctor`."""

from __future__ import annotations

import os

from ccstatus import probes, store
from ccstatus.model import fields, limits, text
from ccstatus.reading import jsonl
from ccstatus.system import files

_KEPT_MS = 24 * 3600_000


def record(directory: str, route: str, channel: str, error: Exception) -> None:
    """`route` tells apart the places that one channel goes to, such as two tmux servers."""
    until = probes.now_ms() + _KEPT_MS
    note = {"channel": channel, "error": text.label(str(error)), "until": until}
    store.put(f"failures/{route}", note)


def clear(directory: str, route: str) -> None:
    files.remove(f"{_folder(directory)}/{route}.json")


def failures(directory: str) -> dict[str, str]:
    """By channel, why its last attempt failed. Forgets what is more than a day old."""
    folder, found = _folder(directory), {}
    for name in sorted(os.listdir(folder)) if os.access(folder, os.R_OK) else ():
        try:
            note = jsonl.parse_file(probes.read_start(f"{folder}/{name}", limits.SMALL_FILE_BYTES))
        except (OSError, ValueError):
            continue
        if fields.number(note, "until") > probes.now_ms():
            found[text.label(fields.text(note, "channel"))] = text.label(fields.text(note, "error"))
        else:
            files.remove(f"{folder}/{name}")
    return found


def _folder(directory: str) -> str:
    return f"{directory}/failures"
