"""waybar and polybar, whose files have too many shapes to be edited safely."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import platformdirs.unix

from ccstatus.commands import setup
from ccstatus.commands.install.steps import State, Step
from ccstatus.model import limits


def find() -> Iterator[Step]:
    for bar in ("waybar", "polybar"):
        folder = platformdirs.unix.Unix(bar).user_config_path
        if shutil.which(bar) or os.path.isdir(folder):
            names = [str(path.relative_to(folder)) for path in sorted(folder.rglob("*")) if _names_us(path)]
            has_module = any(not name.endswith(".css") for name in names)
            state: State = "in place" if has_module else "partial" if names else "absent"
            add = f"if you use {bar}, add its lines from above and restart it."
            remove = f"take the module out of {', '.join(names)}."
            lines = setup.TARGETS[bar]()
            yield Step(str(folder), f"the {bar} module", state, add, remove, is_bar=True, lines=lines)


def _names_us(path: Path) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return b"ccstatus" in file.read(limits.MIB)
