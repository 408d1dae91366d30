"""Claude Code: the plugin that gives exact labels, and the status line."""

import os
import shlex

import orjson

from ccstatus.system import installation

_REFRESH_SECONDS = 2  # by itself, the client redraws the line only when its own session moves
_FOR_HOOKS = "~/.local/bin/ccstatus"  # where they look after the client's PATH, which lacks a .venv


def text() -> str:
    command = shlex.quote(installation.command())
    is_found = os.path.exists(os.path.expanduser(_FOR_HOOKS))
    link = "" if is_found else f"mkdir -p {os.path.dirname(_FOR_HOOKS)} && ln -sf {command} {_FOR_HOOKS}\n"
    plugin = shlex.quote(str(installation.integrations() / "claude"))
    status_line = {
        "type": "command",
        "command": f"{command} --format statusline",
        "refreshInterval": _REFRESH_SECONDS,
    }
    return f"""\
# Both parts are optional: ccstatus sees Claude Code's sessions without them.

# Exact labels. With this plugin, an alert always says what a prompt asks.
# Run these, then restart Claude Code:
{link}claude plugin marketplace add {plugin}
claude plugin install ccstatus@ccstatus

# The status line, which shows the other session that needs you and the background tasks.
# Merge this into ~/.claude/settings.json. It replaces any status line that you have:
{orjson.dumps({"statusLine": status_line}, option=orjson.OPT_INDENT_2).decode()}
"""
