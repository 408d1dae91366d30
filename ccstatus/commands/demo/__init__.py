"""Shows the line for made-up sessions, read by the real code.

examples:
  ccstatus demo --max-width 30
  ccstatus demo --format waybar
"""

import argparse
import os
import tempfile
from pathlib import Path

from ccstatus import cache, probes, refresh, store
from ccstatus.commands import _options
from ccstatus.commands.demo import scene
from ccstatus.render import words

add_arguments = _options.add_arguments


def run(given: argparse.Namespace) -> int:
    options = _options.read(given)
    with tempfile.TemporaryDirectory(prefix="ccstatus-demo-") as home:
        os.environ.clear()  # hides the person's own sessions, settings and state
        os.environ["HOME"] = home
        store.first_run(probes.now_ms() - words.DAY_MS)
        with scene.busy_afternoon(Path(home, ".claude")):
            refresh.write(refresh.line({"key": "demo", "options": options, "lines": {}}, cache.load()))
    return 0
