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
    changes = [steps.Change(step, step.remove) for step in install.find_steps() if step.state != "absent"]
    failed = steps.carry_out("remove", changes, is_confirmed=args.yes)
    program = (
        f"To remove ccstatus itself, uninstall it with uv, pipx or pip. Delete {paths.state_directory()}."
    )
    steps.print_list("Still to do:", [*steps.by_hand(changes), program])
    return 1 if failed else 0
