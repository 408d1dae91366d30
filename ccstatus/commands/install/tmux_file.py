"""Puts the lines that load the plugin into tmux's configuration, and takes them out.

Our lines are known by their shape, so that those pasted from `setup` count too. They always end in LF,
because tmux 3.3 takes a CR for part of the value.
"""

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import platformdirs.unix

from ccstatus.commands import setup
from ccstatus.commands.install.steps import Action, State, Step
from ccstatus.system import tmux

_HEADING = "# Added by ccstatus install. To take it out, run: ccstatus uninstall\n"
_MARKS = "set -goq @ccstatus-marks on\n"  # -o leaves the person's own choice alone
_WATCH = "set -g @ccstatus-watch on\n"

_LOAD = r"run-shell '.*/ccstatus\.tmux['\\]+"
_HEADINGS = (
    r"# (?:Added by ccstatus install|For ~/\.tmux\.conf\. Then run: tmux source-file|For the end of ~/\.tmux)"
)
_OUR_LINES = (
    rf"{_HEADINGS}.*(?:\n\r?$)?",
    r"# Puts a marker on the bar if the plugin.*",
    r"if -F '#\{m:\*@ccstatus_command.*\n.*ccstatus is not installed.*\n[ \t]*\}",
    rf"set -g @ccstatus-command '.*'(?=\s*(?:set.* @ccstatus-.*\s+)*?(?:{_LOAD}|{_MARKS.strip()}))",
    rf"{_WATCH.strip()}(?=\s*{_LOAD})",
    _MARKS.strip(),
    _LOAD,
)
# A run of our lines, with the line break that was written before its heading.
_OURS = re.compile(
    rf"(?P<gap>\r?\n(?={_HEADINGS}))?(?:^[ \t]*(?:{'|'.join(_OUR_LINES)})[ \t\r]*(?:\n|\Z))+", re.MULTILINE
)
_LOADED_OTHERWISE = re.compile(
    r"""^[ \t]*(?:set.*@plugin\s.*/ccstatus(?:\.git)?[#'"\s]|run.*/ccstatus\.tmux)""", re.MULTILINE
)
# What must stay last: the line that starts TPM, if it is in no block, and the end of Oh my tmux's settings.
_LAST_LINE = re.compile(r"""(?m)(?<!\\\n)^(?:run.*/tpm['"]?(?: +#.*)?|# EOF)[ \t\r]*$(?!\s*(?:\}|%endif))""")


def find() -> Iterator[Step]:
    """A step for the file that is to load the plugin, and for each other one that has lines of ours."""
    try:
        texts = {path: _read(path) for path in _candidates()}
    except OSError as error:
        yield Step(str(error.filename), "", "absent", f"it cannot be read: {error.strerror}", "", is_bar=True)
        return
    mentioned = [path for path, text in texts.items() if _OURS.search(text) or _LOADED_OTHERWISE.search(text)]
    if not mentioned and shutil.which(tmux.program(None)):
        mentioned = [next(iter(texts))]
    for path in mentioned:
        yield _step(path, texts[path])
        if _LOADED_OTHERWISE.search(_without_ours(texts[path])):
            advice = "remove your own line that loads the plugin."
            yield Step(str(path), "your own line, which loads the plugin", "in place", "", advice)


def _candidates() -> list[Path]:
    """The files that tmux reads, or else the one to make. Oh my tmux's own file must not be edited."""
    home = Path.home()
    folders = (platformdirs.unix.Unix("tmux").user_config_path, home / ".config/tmux")
    usual = (home / ".tmux.conf", *(folder / "tmux.conf" for folder in folders))
    existing: dict[str, Path] = {}
    for path in filter(os.path.lexists, usual):
        is_oh_my_tmux = "_apply_configuration" in _read(path)
        existing.setdefault(os.path.realpath(path), Path(f"{path}.local") if is_oh_my_tmux else path)
    return list(existing.values()) or [usual[0]]


def _step(path: Path, text: str) -> Step:
    state: State = "in place" if _with_ours(text) == text else "partial" if _OURS.search(text) else "absent"
    add: Action = partial(_add, path)
    remove: Action = partial(_remove, path)
    if not _can_replace(path):
        add = "it cannot be edited safely, so give it the lines from above yourself."
        remove = "it cannot be edited safely, so take out the lines for ccstatus yourself."
    what = "the lines for the tmux plugin and its window marks"
    return Step(str(path), what, state, add, remove, is_bar=True, lines=_lines_for(text))


def _lines_for(text: str) -> str:
    if _LOADED_OTHERWISE.search(_without_ours(text)):
        return f"{_HEADING}{setup.tmux_command_line()}{_MARKS}"
    is_watching = any(_WATCH.strip() in run[0] for run in _OURS.finditer(text))
    return _HEADING + setup.tmux_plugin_lines(_MARKS + (_WATCH if is_watching else ""))


def _with_ours(text: str) -> str:
    """Writes our lines where the last of them are, or else as late as they may stand."""
    lines, runs = _lines_for(text), list(_OURS.finditer(text))
    if "".join(run[0] for run in runs).split() == lines.split():
        return text
    start, end = runs[-1].span() if runs else (_latest_place(text),) * 2
    gap = "" if runs and not start and not runs[-1]["gap"] else "\n"
    return _without_ours(text[:start]) + gap + lines + text[end:]


def _latest_place(text: str) -> int:
    """The end, or else the place before a line that must stay last, its comment and a blank line."""
    if not (last := _LAST_LINE.search(text)):
        return len(text)
    lines = text[: last.start()].splitlines(keepends=True)
    while lines and lines[-1].startswith("#"):
        lines.pop()
    if lines and lines[-1].isspace():
        lines.pop()
    return len("".join(lines))


def _without_ours(text: str) -> str:
    def kept(run: re.Match[str]) -> str:
        """The gap stays if it is all that parts two of the person's lines."""
        parts_lines = run.start() and text[run.start() - 1] != "\n" and run.end() < len(text)
        return run["gap"] or "" if parts_lines else ""

    return _OURS.sub(kept, text)


def _add(path: Path) -> None:
    _replace(path, _with_ours(_read(path)) if path.exists() else _lines_for(""))


def _remove(path: Path) -> None:
    text = _read(path)
    if (rest := _without_ours(text)) or not text.startswith(_HEADING):
        _replace(path, rest)
    else:
        path.resolve().unlink()  # only a file that we made has no gap before the heading


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except FileNotFoundError:
        return ""


def _can_replace(path: Path) -> bool:
    """Not if it or its folder is read-only, or if a new file would lose its kind, owner or a hard link."""
    target = path.resolve()
    if target.exists():
        found = target.stat()
        is_own_file = target.is_file() and found.st_uid == os.getuid() and found.st_nlink == 1
        if not (is_own_file and found.st_mode & stat.S_IWUSR):
            return False
    return os.access(target.parent, os.W_OK)


def _replace(path: Path, text: str) -> None:
    """Writes all of a file or none, through any link and with the mode that it had."""
    target = path.resolve()
    with tempfile.TemporaryDirectory(prefix=".ccstatus", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        with draft.open("wb") as file:
            file.write(text.encode(errors="surrogateescape"))
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
