"""Shows the sessions live with the selected one's screen, and lets you answer it.

keys:
  Up, Down     select (also k, j)
  a            hand the keyboard to the selected session; ctrl-q takes it back
  Enter, 1-9   jump to the selected session, or to the one with that number
  Space        open or close the selected task (also Right, Left, l, h)
  PgUp, PgDn   scroll the open task's output, or else the list (also Home, End)
  K, J         scroll the screen (also Shift-Up, Shift-Down)
  s            snooze the selected session, or end its snooze
  m            put its news away, or bring it back
  /            filter the sessions
  i            show or hide the idle sessions
  Esc, q       close
"""

import argparse
import asyncio
import importlib.util
import os
import shlex
import sys

from ccstatus.commands import CommandError


def run(given: argparse.Namespace) -> int:
    if not importlib.util.find_spec("textual"):
        raise CommandError(
            "this needs the `panel` extra. In the ccstatus clone, run the one that you installed with:\n"
            "  pipx install --force '.[panel]'\n"
            "  uv tool install --force '.[panel]'\n"
            f"  {shlex.quote(sys.executable)} -m pip install '.[panel]'"
        )
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise CommandError("this needs a terminal; `ccstatus list` prints the same once")
    if "TMUX" in os.environ:  # tmux takes every colour, whatever its TERM says
        os.environ.setdefault("TEXTUAL_COLOR_SYSTEM", "truecolor")
    from ccstatus.commands.panel.app import Panel

    panel = Panel()
    # Both `asyncio.run` and a normal exit would wait for a thread whose read hangs.
    panel.run(loop=asyncio.new_event_loop())
    os._exit(panel.return_code or 0)
