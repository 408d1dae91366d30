"""Takes ccstatus out of tmux, Claude Code and opencode.

It lists the changes, asks once, and makes them. Lines that were pasted from
`ccstatus setup tmux` go too. The program, its settings and its state stay.
"""

import argparse

from ccstatus import paths
from ccstatus.commands import install
from ccstatus.commands.install import steps

add_arguments = install.add_arguments


def run(args: argparse.Namespace) -> int:
    changes = [(step, step.remove) for step in install.find_steps() if step.state != "absent"]
    failed = steps.carry_out("remove", changes, is_confirmed=args.yes)
    to_do = [
        *steps.by_hand(changes),
        "Take out whatever else you added from `ccstatus setup`, such as a service or a status line.",
        f"Uninstall the program with uv, pipx or pip, and delete {paths.state_directory()}.",
    ]
    steps.print_list("Still to do:", to_do)
    return 1 if failed else 0
