"""The versions that a bug report needs, and whether the libraries load."""

import importlib
import platform
from collections.abc import Iterator

from ccstatus import __version__
from ccstatus.commands.doctor.examination import Examination
from ccstatus.commands.doctor.findings import Finding, fault, ok
from ccstatus.system import installation

_LIBRARIES = ("orjson", "platformdirs", "psutil")


def check(_: Examination) -> Iterator[Finding]:
    yield ok(f"ccstatus {__version__} at {installation.command()}")
    yield ok(f"Python {platform.python_version()} on {platform.system()} {platform.release()}")
    loaded = []
    for name in _LIBRARIES:
        try:
            loaded.append(f"{name} {importlib.import_module(name).__version__}")
        except ImportError:
            yield fault(
                f"{name} does not load", "Install ccstatus again, as is needed after a Python upgrade."
            )
    if loaded:
        yield ok(", ".join(loaded))
