"""Where sessions come from. To add an agent, write a module like these and name it in the table."""

import importlib
from typing import Any, Protocol

from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan


class Source(Protocol):
    def collect(self, scan: Scan, memory: dict[Any, Any]) -> list[Session]:
        """The live sessions. `memory` is plain data, saved with the cursors until the next scan."""


SOURCES = ("claude", "reports", "codex", "remotes")


def load(name: str) -> Source:
    source: Source = importlib.import_module(f"{__name__}.{name}")
    return source
