"""Checks that each profile of Claude Code tells ccstatus what its prompts ask."""

import os
from collections.abc import Iterator

from ccstatus import collect, probes
from ccstatus.commands.doctor.findings import Examination, Finding, ok, warning
from ccstatus.model import fields
from ccstatus.reading import jsonl
from ccstatus.sources.claude import registry

_INSTALL = "Run `ccstatus install`."


def check(examination: Examination) -> Iterator[Finding]:
    scan, _ = collect.begin_scan(examination.cached, probes.now_ms())
    used = [root for root in registry.roots(scan) if os.path.isdir(f"{root}/sessions")]
    if scan.settings["hide_labels"] or not used:
        yield ok("none to show")
    else:
        yield from map(_profile, used)


def _profile(root: str) -> Finding:
    settings = jsonl.read_file(f"{root}/settings.json")
    marketplace = fields.child(fields.child(settings, "extraKnownMarketplaces"), "ccstatus")
    folder = fields.text(fields.child(marketplace, "source"), "path")
    has_plugin = fields.child(settings, "enabledPlugins").get("ccstatus@ccstatus")
    if settings.get("disableAllHooks"):
        cause, advice = "has disableAllHooks", "Take that out of its settings.json."
    elif has_plugin and folder and not os.path.isdir(folder):
        cause, advice = "has the plugin of an installation that is gone", _INSTALL
    elif has_plugin or "ccstatus hook" in str(settings.get("hooks")):
        return ok(f"{root} has the plugin's hooks")
    else:
        cause, advice = "lacks the plugin", _INSTALL
    return warning(f"{root} {cause}, so most prompts will say only that they need permission", advice)
