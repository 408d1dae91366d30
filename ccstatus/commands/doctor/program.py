"""Checks ccstatus itself: its installation, settings, cache and last error."""

import importlib.metadata
import os
import platform
from collections.abc import Iterator
from pathlib import Path

from ccstatus import __version__, cache, config, paths
from ccstatus.commands.doctor.findings import REPORT_IT, Examination, Finding, fault, known_reason, note, ok
from ccstatus.render import words
from ccstatus.system import installation, last_error, programs


def check_installation(_: Examination) -> Iterator[Finding]:
    yield ok(f"ccstatus {__version__} at {installation.command()}")
    yield ok(f"Python {platform.python_version()} on {platform.system()} {platform.release()}")
    launcher = Path(installation.command())
    if launcher.is_file() and b"\nimport re\n" in launcher.read_bytes():
        advice = "Upgrade pip to 25.2 or later and install ccstatus again, or install it with uv."
        yield note("an old pip wrote the launcher, whose `import re` slows every refresh", advice)
    for name in ("cronsim", "orjson", "platformdirs", "psutil"):
        try:
            importlib.import_module(name)
            yield ok(f"{name} {importlib.metadata.version(name)}")
        except ImportError:
            yield fault(f"{name} does not load", "Install ccstatus again, as after a Python upgrade.")


def check_settings(examination: Examination) -> Iterator[Finding]:
    """Names the mistakes in config.toml and the keys that it changes, but never their values."""
    result = examination.result
    path = result["config_file"]
    mistakes = [problem for problem in result["problems"] if problem["source"] == "settings"]
    for mistake in mistakes:
        advice = "Correct the file; docs/settings.md has every key, and says what holds until then."
        yield fault(f"{path}: {mistake['text']}", advice)
    if os.path.exists(path):
        defaults = dict(config.defaults())
        changed = [key for key, value in result["settings"].items() if value != defaults[key]]
        if changed or not mistakes:
            yield ok(f"{path} changes {', '.join(changed) or 'nothing'}")
    elif os.path.islink(path):
        yield note(f"{path} is a link to nothing, so the defaults apply", "Mend the link, or remove it.")
    elif not mistakes:
        yield ok(f"no {path}, so the defaults apply")


def check_state(examination: Examination) -> Iterator[Finding]:
    path = cache.file_path()
    if not cache.save(examination.cached):
        yield fault(
            f"{paths.state_directory()} cannot be written, so each refresh starts from nothing",
            "Check its owner, its permissions and the free space, or set XDG_STATE_HOME.",
        )
    else:
        yield ok(f"{path}, {os.path.getsize(path) / 1024:.0f} KiB")


def check_refresh(_: Examination) -> Iterator[Finding]:
    try:
        programs.run([installation.command()], timeout=20)
    except programs.Failed as error:
        fact = words.joined("a refresh fails", known_reason(str(error)), by=": ")
        yield fault(fact, f"Run `ccstatus` to see why, or install it again. {REPORT_IT}")
    path = Path(last_error.path())
    if os.path.isfile(path):
        advice = f"If it is recent, report it with this output. To forget it, delete {path}"
        yield note(f"last error: {path.read_text('utf-8', errors='replace').strip()}", advice)
    else:
        yield ok("no error on record")
