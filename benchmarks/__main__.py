"""Measures a ccstatus that is installed as a user would have it. Needs Linux, GNU time and 2 GB of disk."""

import argparse
import os
import shutil
import sys
from pathlib import Path

from benchmarks import backlog, claude_agents, leftovers, panel, refreshes, shipped, week

PARTS = {
    "shipped": shipped.measure,
    "week": week.measure,
    "refreshes": refreshes.by_bar,
    "history": refreshes.by_history,
    "backlog": backlog.measure,
    "leftovers": leftovers.measure,
    "panel": panel.measure,
    "claude": claude_agents.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--command", default=Path(sys.executable).with_name("ccstatus"), help="its path")
    parser.add_argument("--only", choices=PARTS)
    args = parser.parse_args()
    command = Path(shutil.which(args.command) or parser.error(f"no {args.command}")).resolve()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # cores differ in speed; children inherit this
    print("Bare numbers are multiples of `python -c pass`.")
    for part in [args.only] if args.only else PARTS:
        for name, figure in PARTS[part](command):
            print(f"{name:<35}{figure}", flush=True)


main()
