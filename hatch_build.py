"""Gives `ccstatus` the installer's own launcher where bin/ccstatus could not start.

pip writes Python's path into that script's #! line as it is, and such a line cannot hold a space.
Its launcher for an entry point can, and replaces a script of the same name.
"""

import sys
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class Launcher(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["scripts"] = {"ccstatus": "ccstatus.__main__:main"} if " " in sys.executable else {}
