"""Prints the configuration for a bar or an agent, with the path of this installation. Edits no file.

examples:
  ccstatus setup tmux >> ~/.tmux.conf
  ccstatus setup waybar
"""

import argparse
import importlib
import sys

# Each is a module here with a `text` function.
TARGETS = ("tmux", "waybar", "polybar", "i3blocks", "claude", "systemd", "opencode", "dsh")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", choices=TARGETS, metavar="TARGET", help=f"one of {', '.join(TARGETS)}")


def run(given: argparse.Namespace) -> int:
    text = importlib.import_module(f"{__name__}.{given.target}").text()
    # The files that this goes into are UTF-8 in any locale, and a path must keep its bytes.
    sys.stdout.buffer.write(f"{text.rstrip()}\n".encode(errors="surrogateescape"))
    return 0
