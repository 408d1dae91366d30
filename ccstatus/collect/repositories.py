"""A folder's git branch, read from the repository's files. Only a reftable is worth running git for."""

import os

from ccstatus import probes
from ccstatus.model import limits, text
from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan

_BRANCH = "refs/heads/"
_IN_A_REFTABLE = ".invalid"  # the branch that HEAD names in such a repository
_BEING_REBASED = ("rebase-merge/head-name", "rebase-apply/head-name")


def branch(scan: Scan, session: Session) -> tuple[str | None, str | None]:
    """A local session's branch, and the name that a linked worktree gives it: the branch that it had last."""
    cwd = os.fsdecode(session["cwd"].encode())  # agents write UTF-8, whatever our locale is
    git_folder, is_linked = scan.memo(
        ("repository", session["key"]), (cwd, session["since"]), lambda: _find(cwd)
    )
    try:
        found = _read_branch(scan, git_folder) if git_folder else None
    except OSError:
        found = None  # a name is no reason for the marker
    if not is_linked:
        return found, None
    last_branch = ("last branch", session["key"])
    if found:
        scan.memos[last_branch] = git_folder, found
    return found, scan.memo(last_branch, git_folder, lambda: None)


def _read_branch(scan: Scan, git_folder: str) -> str | None:
    found = scan.parsed(f"{git_folder}/HEAD", _branch_in)
    if found == _IN_A_REFTABLE:
        # Each change of a reference replaces a table.
        tables = scan.parsed(f"{git_folder}/reftable/tables.list", bytes)
        found = scan.memo(("reftable", git_folder), tables, lambda: _ask_git(git_folder))
    for name in _BEING_REBASED:
        found = found or scan.parsed(f"{git_folder}/{name}", _branch_in)
    return found


def _ask_git(git_folder: str) -> str | None:
    from ccstatus.system import programs

    try:
        head = programs.run(["git", f"--git-dir={git_folder}", "symbolic-ref", "HEAD"], timeout=1)
    except programs.Failed:
        return None  # also if HEAD is detached
    found = _branch_in(head.encode())
    return found if found != _IN_A_REFTABLE else None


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


def _branch_in(content: bytes) -> str | None:
    reference = content.decode(errors="replace").removeprefix("ref: ")
    return text.label(reference.removeprefix(_BRANCH)) if reference.startswith(_BRANCH) else None
