"""config.toml: where it is, what is wrong in it, and which keys it changes. Never their values."""

import os
from collections.abc import Iterator

from ccstatus import config
from ccstatus.commands.doctor.examination import Examination
from ccstatus.commands.doctor.findings import Finding, fault, note, ok


def check(examination: Examination) -> Iterator[Finding]:
    path, settings = examination.result["config_file"], examination.result["settings"]
    mistakes = [problem for problem in examination.result["problems"] if problem["source"] == "settings"]
    for mistake in mistakes:
        yield fault(
            f"{path}: {mistake['text']}",
            "Correct the file; docs/settings.md has every key. Until then, defaults stand in.",
        )
    if os.path.exists(path):
        defaults = dict(config.defaults())
        changed = [key for key, value in settings.items() if value != defaults[key]]
        if changed or not mistakes:
            yield ok(f"{path} changes {', '.join(changed) or 'nothing'}")
    elif os.path.islink(path):
        yield note(f"{path} is a link to nothing, so the defaults apply", "Mend the link, or remove it.")
    elif not mistakes:
        yield ok(f"no {path}, so the defaults apply")
