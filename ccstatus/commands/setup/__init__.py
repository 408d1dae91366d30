"""Prints the configuration for a bar or an agent.

It has the path of this installation in it. No file is edited.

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
    parser.add_argument("target", choices=TARGETS, help="the program to configure")


def run(given: argparse.Namespace) -> int:
    text = importlib.import_module(f"{__name__}.{given.target}").text()
    # The files that this goes into are UTF-8 in any locale, and a path must keep its bytes.
    sys.stdout.buffer.write(f"{text.rstrip()}\n".encode(errors="surrogateescape"))
    return 0
