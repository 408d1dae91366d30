"""Finds an agent's folders. People keep one for each account, such as `~/.claude-work`."""

import os

from ccstatus.reading.scan import Scan

_PREFIXES = (".claude-", ".codex-")  # asked together, so that a quiet refresh lists the home once


def find(scan: Scan, name: str, variable: str, inner: str, *more: str) -> list[str]:
    """The folder in `variable`, `~/NAME`, each `~/NAME-*` and `more`. Those that share `inner` count once."""
    home = os.path.expanduser("~")
    try:
        others = [folder for folder in scan.probe("names", home, _PREFIXES) or [] if folder.startswith(name)]
    except PermissionError:
        others = []
    candidates = [
        os.path.expanduser(os.environ.get(variable, "")),
        *(os.path.join(home, folder) for folder in (name, *others)),
        *more,
    ]
    by_real_path: dict[str, str] = {}
    for folder in filter(None, candidates):
        by_real_path.setdefault(os.path.realpath(f"{folder}/{inner}"), os.path.abspath(folder))
    return list(by_real_path.values())
