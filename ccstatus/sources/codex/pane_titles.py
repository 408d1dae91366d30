"""Matches panes to threads, by titles such as `[ ! ] Action Required | Fix the cart | shop`."""

import os
from typing import TypedDict

from ccstatus.model import secrets
from ccstatus.system import programs, tmux


class TitledPane(TypedDict):
    id: str
    tty: int
    is_shell: bool
    asks: bool
    has_plan_menu: bool
    text: str  # without the sign of activity


class Candidate(TypedDict):
    id: str
    name: str
    cwd: str
    tty: int  # of the process that has the thread; 0 for the daemon
    is_open: bool


_TIMEOUT_SECONDS = 0.5
_ASKING = ("[ ! ] Action Required", "[ . ] Action Required")
# The menu after a plan shows in neither the title nor the rollout. This format searches the pane's screen.
_PLAN_MENU = "C:stay in Plan mode"
_NAME_CHARACTERS = 48  # Codex cuts the parts of a title at these lengths
_PROJECT_CHARACTERS = 24
_ID_CHARACTERS = 29


def read(socket: str) -> list[TitledPane]:
    """The server's panes, or none if it does not answer."""
    fields = ("pane_id", "pane_tty", "pane_dead", "pane_current_command", _PLAN_MENU, "pane_title")
    try:
        rows = tmux.rows(socket, ["list-panes", "-a"], *fields, timeout=_TIMEOUT_SECONDS)
    except programs.Failed:
        return []
    # A window that is linked to several tmux sessions is listed for each.
    return list({row["pane_id"]: _parse_row(row) for row in rows if row["pane_dead"] != "1"}.values())


def match(candidate: Candidate, candidates: list[Candidate], panes: list[TitledPane]) -> TitledPane | None:
    """The pane that shows this thread without doubt."""
    fitting = [pane for pane in panes if _is_only_fit(candidate, candidates, pane)]
    # A killed client leaves its title to the shell, though a shell may also be a script that runs Codex.
    fitting = [pane for pane in fitting if not pane["is_shell"]] or fitting
    # Two clients can show one thread, and then they agree.
    return fitting[0] if len({pane["asks"] for pane in fitting}) == 1 else None


def _is_only_fit(candidate: Candidate, candidates: list[Candidate], pane: TitledPane) -> bool:
    rivals = [other for other in candidates if other["tty"] and other["tty"] == pane["tty"]]
    rivals = rivals or [other for other in candidates if not other["tty"] and _fits(pane["text"], other)]
    if len(rivals) > 1 and pane["asks"]:
        rivals = [other for other in rivals if other["is_open"]]
    return rivals == [candidate]


def _fits(title: str, candidate: Candidate) -> bool:
    if candidate["id"][:_ID_CHARACTERS] in title:
        return True
    name = _cut(candidate["name"], _NAME_CHARACTERS)
    # The project is the repository's folder, which may be above the thread's.
    projects = [_cut(folder, _PROJECT_CHARACTERS) for folder in candidate["cwd"].split("/") if folder]
    before_secret, is_masked, _ = name.partition(secrets.MASK)  # the title has the name as it was given
    if is_masked:
        return title.startswith(before_secret) and title.rpartition(" | ")[2] in projects
    return any(title == (f"{name} | {project}" if name else project) for project in projects)


def _cut(part: str, limit: int) -> str:
    return " ".join((part if len(part) <= limit else f"{part[: limit - 3]}...").split())


def _parse_row(row: dict[str, str]) -> TitledPane:
    title = row["pane_title"]
    asks = title.startswith(_ASKING)
    if asks:
        title = title.partition(" | ")[2]
    elif "\u2800" <= title[:1] <= "\u28ff":  # a Braille spinner
        title = title[1:]
    try:
        tty = os.stat(row["pane_tty"]).st_rdev
    except OSError:
        tty = 0
    is_shell = row["pane_current_command"] in tmux.SHELLS
    return {
        "id": row["pane_id"],
        "tty": tty,
        "is_shell": is_shell,
        "asks": asks,
        "has_plan_menu": row[_PLAN_MENU] != "0",
        "text": title.strip(),
    }
