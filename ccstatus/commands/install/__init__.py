"""Sets ccstatus up in tmux, Claude Code and opencode.

It lists the changes, asks once, and makes them. For waybar and polybar it
prints the lines to add. `ccstatus uninstall` takes the changes back.
"""

import argparse

from ccstatus.commands.install import agents, bars, steps, tmux_file, tmux_server


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="do not ask")


def run(args: argparse.Namespace) -> int:
    found = find_steps()
    changes = [(step, step.add) for step in found if step.state != "in place"]
    failed = steps.carry_out("add", changes, is_confirmed=args.yes)
    for step, action in changes:
        if step.lines and not callable(action):
            print(f"\n{step.lines}", end="")
    in_place = [s for s in found if s.state == "in place" or (callable(s.add) and s not in failed)]
    works, to_do = tmux_server.review()
    if any(step.what == agents.CLAUDE_PLUGIN and step.state != "in place" for step in in_place):
        works.append("A running Claude Code takes its plugin up once it has been idle for a few seconds.")
    if not any(step.is_bar for step in found):
        to_do.append("No tmux, waybar or polybar was found. For other bars, see `ccstatus setup --help`.")
    steps.print_list("In place:", [*map(str, in_place), *works])
    steps.print_list("Still to do:", [*to_do, *steps.by_hand(changes)])
    return 1 if failed else 0


def find_steps() -> list[steps.Step]:
    """All that can be set up on this machine."""
    return [*tmux_file.find(), *tmux_server.find(), *agents.find(), *bars.find()]
