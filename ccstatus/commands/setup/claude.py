"""Claude Code: the plugin that gives exact labels, and the status line."""

import shlex

import orjson

from ccstatus import installation

_REFRESH_SECONDS = 2  # by itself, the client redraws the line only when its own session moves


def text() -> str:
    plugin = shlex.quote(str(installation.integrations() / "claude"))
    status_line = {
        "type": "command",
        "command": f"{shlex.quote(installation.command())} --format statusline",
        "refreshInterval": _REFRESH_SECONDS,
    }
    return f"""\
# Both parts are optional: ccstatus sees Claude Code's sessions without them.

# Exact labels. With this plugin, an alert always says what a prompt asks.
# Run these, then restart Claude Code:
claude plugin marketplace add {plugin}
claude plugin install ccstatus@ccstatus

# The status line, which shows the other session that needs you and the background tasks.
# Merge this into ~/.claude/settings.json. It replaces any status line that you have:
{orjson.dumps({"statusLine": status_line}, option=orjson.OPT_INDENT_2).decode()}
"""
