"""A folder's git branch, read from the repository's files: git itself would cost more than a refresh."""

import os

from ccstatus import probes
from ccstatus.model import limits, text
from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan

_BRANCH = "ref: refs/heads/"
_NOT_IN_HEAD = ".invalid"  # what a repository with a reftable has there


def branch(scan: Scan, session: Session) -> tuple[str | None, bool]:
    """A local session's branch, and whether that is checked out in a linked worktree."""
    cwd = os.fsdecode(session["cwd"].encode())  # agents write UTF-8, whatever our locale is
    git_folder, is_linked = scan.memo(
        ("repository", session["key"]), (cwd, session["since"]), lambda: _find(cwd)
    )
    try:
        found = scan.parsed(f"{git_folder}/HEAD", _branch_in) if git_folder else None
    except OSError:
        found = None  # a name is no reason for the marker
    return found, is_linked


def _find(folder: str) -> tuple[str, bool]:
    """The git folder of the nearest repository above a folder, and whether it is a linked worktree's."""
    while os.path.isabs(folder):
        dot_git = os.path.join(folder, ".git")
        try:
            pointer = os.fsdecode(probes.read_start(dot_git, limits.PATH_CHARACTERS))
        except IsADirectoryError:
            return dot_git, False
        except OSError:
            pointer = ""
        if pointer.startswith("gitdir: ") and "\0" not in pointer:
            git_folder = os.path.join(folder, pointer.removeprefix("gitdir: ").strip())
            return git_folder, os.path.exists(f"{git_folder}/commondir")  # a submodule has none
        parent = os.path.dirname(folder)
        folder = parent if parent != folder else ""
    return "", False


def _branch_in(head: bytes) -> str | None:
    reference = head.decode(errors="replace")
    name = text.label(reference.removeprefix(_BRANCH))
    return name if reference.startswith(_BRANCH) and name != _NOT_IN_HEAD else None
