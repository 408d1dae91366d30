"""Lets a source keep objects between scans, although the cache holds only plain data."""

from typing import Any, Self


class Saved:
    """An object whose attributes are plain data, or such objects that its constructor makes."""

    def save(self) -> dict[str, Any]:
        return {name: part.save() if isinstance(part, Saved) else part for name, part in vars(self).items()}

    def restore(self, saved: dict[str, Any]) -> Self:
        for name, value in saved.items():
            part = getattr(self, name)
            setattr(self, name, part.restore(value) if isinstance(part, Saved) else value)
        return self
