"""How Claude Code names, creates and encodes its files."""

import json
import os
import re
import struct
from pathlib import Path


def encode(value: object) -> bytes:
    """Compact JSON in UTF-8. As in JavaScript, a lone surrogate becomes its escape."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def create(path: Path, content: bytes = b"") -> None:
    """Makes a file that only its owner can read. Raises FileExistsError rather than touch another."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(content)


def project_folder(cwd: str) -> str:
    """The folder under `projects/` for a working directory. A long name is cut and ends in a hash."""
    units = [unit for (unit,) in struct.iter_unpack("<H", cwd.encode("utf-16-le", "surrogatepass"))]
    name = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    return name if len(name) <= 200 else f"{name[:200]}-{_base36_hash(units)}"


def _base36_hash(units: list[int]) -> str:
    signed = 0
    for unit in units:
        signed = (signed * 31 + unit + 2**31) % 2**32 - 2**31
    rest, digits = abs(signed), ""
    while rest:
        rest, digit = divmod(rest, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits
