"""One module for each channel, named after it.

One that announces has `send(event, target, is_current)`, and raises `programs.Failed`.
One that mirrors has `locate(wanted)`, which adds what a refresh has no time to find out, and
`change(place, before, after)`, where an empty mark stands for none.
"""

import importlib
from types import ModuleType


def load(channel: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{channel}")
