"""Claude Code's own `claude agents --json`, with no network and a /tmp of its own."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench

_SEAL = ("unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child")
_PREPARE = 'ip link set lo up && mount -t tmpfs none /tmp && exec "$@"'


def measure(command: Path) -> Iterator[tuple[str, str]]:
    client = shutil.which("claude")
    if not client:
        yield "claude agents --json", "skipped: no claude on PATH"
        return
    again = (sys.executable, "-m", __name__, str(command), client)
    sealed = subprocess.run([*_SEAL, "sh", "-c", _PREPARE, "-", *again], stdout=subprocess.PIPE, text=True)
    yield "claude agents --json", sealed.stdout.strip() or "skipped: it could not be run sealed off"


if __name__ == "__main__":
    with Bench(Path(sys.argv[1])) as bench:
        bench.sessions(10, megabytes=1)
        bench.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "ANTHROPIC_API_KEY": "made-up"}
        print(f"{bench.against_python(sys.argv[2], 'agents', '--json'):.1f}")
