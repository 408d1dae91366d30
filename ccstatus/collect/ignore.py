"""The `ignore` setting: which sessions to leave out."""

import os

from ccstatus.model.schema import Leftover, Session


def matches(session: Session | Leftover, patterns: list[str]) -> bool:
    """Whether a pattern fits the session's name, its folder, or a folder above that."""
    return any(_fits(session, pattern) for pattern in patterns)


def wider_pattern(session: Session, pattern: str) -> str:
    """The pattern that would fit, if this one is a name and only a folder of the session has that name."""
    name = pattern.strip("/")
    is_missed = not os.path.isabs(pattern) and not _fits(session, pattern) and _fits(session, f"*/{name}")
    return f"*/{name}" if is_missed else ""


def _fits(session: Session | Leftover, pattern: str) -> bool:
    """A pattern is tried as a glob and as it is written, since a folder's name may hold brackets."""
    from fnmatch import fnmatchcase

    if session["name"] == pattern or fnmatchcase(session["name"], pattern):
        return True
    folders = {pattern.rstrip("/")}
    if os.path.isabs(pattern) and not session["host"]:
        folders.add(os.path.realpath(pattern).rstrip("/"))  # an agent gives its folder with links resolved
    cwd = f"{session['cwd']}/"
    spellings = [spelled for folder in folders for spelled in (folder, folder.replace("[", "[[]"))]
    return any(fnmatchcase(cwd, f"{folder}/*") for folder in spellings)
