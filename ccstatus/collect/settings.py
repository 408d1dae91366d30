"""Reads the settings for a scan, and applies `ignore`. The parser is loaded only for a changed file."""

import os

from ccstatus import config
from ccstatus.model.schema import Leftover, Session, Settings
from ccstatus.reading.scan import Scan
from ccstatus.system import files


def read(scan: Scan, places: list[str]) -> tuple[str, Settings]:
    """The first of these files that exists, and its settings."""

    def parse(content: bytes) -> tuple[Settings, list[str]]:
        from ccstatus.config import reader

        return reader.read(path, content)

    for path in places:
        try:
            parsed = scan.parsed(path, parse)
            if not parsed and config.has_lost_target(path):
                scan.names(os.path.dirname(path))  # so that removing the link is noticed
                os.stat(path)  # raises the error that the reading has passed over
        except OSError as error:
            from ccstatus.config import reader

            scan.unreadable(path, error)
            return path, reader.last_good(path)
        if parsed:
            settings, mistakes = parsed
            for mistake in mistakes:
                scan.problem(path, mistake)
            return path, settings
        files.remove(config.copy_path(path))  # settings that were deleted must not come back
    return places[-1], config.defaults()


def is_ignored(scan: Scan, session: Session | Leftover) -> bool:
    """Whether a pattern of `ignore` fits the session's name, its folder, or a folder above that."""
    return any(_fits(session, pattern) for pattern in scan.settings["ignore"])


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
