"""Runs other programs: from a list of arguments, never through a shell, and never for long."""

import os
import subprocess
from collections.abc import Mapping, Sequence


class Failed(Exception):
    """A program is missing, was too slow or exited with an error. The message says which."""


def run(
    argv: Sequence[str], *, stdin: bytes = b"", timeout: float = 5, env: Mapping[str, str] | None = None
) -> str:
    """What the program prints. `env` adds to our own environment."""
    name = os.path.basename(argv[0])
    try:
        done = subprocess.run(
            argv, input=stdin, capture_output=True, timeout=timeout, env={**os.environ, **(env or {})}
        )
    except subprocess.TimeoutExpired:
        raise Failed(f"{name} did not finish within {timeout:g} s") from None
    except OSError as error:
        raise Failed(f"{name}: {error.strerror}") from None
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Failed(f"{name}: {complaint or f'exit status {done.returncode}'}")
    return done.stdout.decode(errors="replace")
