"""Reads a session's tmux pane and writes to it, without resizing, moving or selecting it."""

import functools
import io
import os
import re
from collections.abc import Iterator
from typing import NamedTuple, cast

from ccstatus.commands.panel.keyboard import PASTE_END, PASTE_START
from ccstatus.model.schema import Pane, Session
from ccstatus.system import programs, tmux

_FRAMES_A_CALL = 16
_HEADER = (
    "#{pane_height} #{pane_width} #{pane_pid} #{cursor_x} #{cursor_y} #{cursor_flag} #{pane_in_mode} "
    "#{keypad_cursor_flag} #{pane_input_off} #{pane_current_command}"
)
_ARROW = re.compile(rb"\x1b[\[O]([A-D])")
_BUFFER = f"ccstatus-keys-{os.getpid()}"


class Frame(NamedTuple):
    """A pane at one moment."""

    rows: tuple[bytes, ...]  # with escape sequences
    program: bytes  # the one in the foreground
    width: int
    pid: int
    cursor_column: int
    cursor_row: int
    shows_cursor: int
    in_copy_mode: int
    application_arrows: int
    input_off: int


def frames(pane: Pane, interval: float) -> Iterator[Frame]:
    """Yields a few frames, so many seconds apart. Raises `programs.Failed`.

    One call of tmux takes them all, since starting tmux costs ten times as much as a frame.
    """
    capture = [
        ["display-message", "-p", "-t", pane["id"], _HEADER],
        ["capture-pane", "-p", "-e", "-N", "-t", pane["id"]],
        ["run-shell", "-d", str(interval)],
    ]
    lines = _output_lines(tmux.command_line(pane["socket"], *capture * _FRAMES_A_CALL))
    for header in lines:
        *numbers, program = header.split(b" ", 9)
        if len(numbers) == 9 and all(map(bytes.isdigit, numbers)):  # else the pane has gone, as tmux will say
            height, *facts = map(int, numbers)
            yield Frame(tuple(row for _, row in zip(range(height), lines, strict=False)), program, *facts)


def _output_lines(argv: list[str]) -> Iterator[bytes]:
    """A program's lines as they come. If they are not read to the end, it is left to finish by itself."""
    running = programs.start(argv)
    assert running.stdin
    assert running.stderr
    with running.stdin, running.stderr, io.BufferedReader(cast(io.RawIOBase, running.stdout)) as output:
        for line in output:
            yield line.removesuffix(b"\n")
        programs.outcome(argv, running.wait(), b"", running.stderr.read())


def holds(frame: Frame, session: Session) -> bool:
    """Whether the pane is the session's. It has a window once tmux has borne out its claim."""
    try:
        return bool(session["window"]) or os.getsid(session["pid"]) == frame.pid
    except OSError:
        return False


def send(pane: Pane, frame: Frame, key: bytes) -> bool:
    """Writes a key or a paste to the pane of `frame`. False if that has ended.

    It goes through a buffer: `send-keys` would reach the other panes under `synchronize-panes`, and none in
    copy mode. Raises `programs.Failed`.
    """
    flags = "-dr"
    if _escapes_pastes(pane["socket"]):
        flags += "S"
    if key.startswith(PASTE_START) and not frame.in_copy_mode:
        # tmux adds the brackets if the program wants them. In copy mode it never does, so they stay.
        key = key.removeprefix(PASTE_START).removesuffix(PASTE_END)
        flags += "p"
    elif arrow := _ARROW.fullmatch(key):
        key = (b"\x1bO" if frame.application_arrows else b"\x1b[") + arrow[1]
    if not key:
        return True
    is_same = f"#{{==:#{{pane_pid}} #{{pane_dead}},{frame.pid} 0}}"
    paste = f"paste-buffer {flags} -b {_BUFFER} -t {pane['id']}"
    refuse = f"delete-buffer -b {_BUFFER} ; display-message -p refused"
    check = ["if-shell", "-F", "-t", pane["id"], is_same, paste, refuse]
    return not tmux.run(pane["socket"], ["load-buffer", "-b", _BUFFER, "-"], check, stdin=key)


@functools.cache
def _escapes_pastes(socket: str | None) -> bool:
    """Whether the server spells out a buffer's control characters unless it gets -S, as from tmux 3.7."""
    return bool(re.search(r"\[-\w*S", tmux.run(socket, ["list-commands", "paste-buffer"])))
