"""Prints the configuration for a bar or an agent.

It has the path of this installation in it. No file is edited.

examples:
  ccstatus setup tmux >> ~/.tmux.conf
  ccstatus setup waybar
"""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Callable

import orjson

from ccstatus.system import installation

_BARE_COMMAND = re.compile(r"\bccstatus(?= (--format|jump|snooze)\b)")
_STATUS_LINE_SECONDS = 2  # without an interval, Claude Code redraws it only when its own session changes
_LINK_FOR_HOOKS = "~/.local/bin/ccstatus"  # the hooks try this if the command is not on Claude Code's PATH


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", choices=TARGETS, help="the program to configure")


def run(args: argparse.Namespace) -> int:
    text = TARGETS[args.target]()
    # The files that this goes into are UTF-8 in any locale, and a path must keep its bytes.
    sys.stdout.buffer.write(f"{text.rstrip()}\n".encode(errors="surrogateescape"))
    return 0


def _read(name: str) -> str:
    return (installation.integrations() / name).read_text("utf-8")


def _with_absolute_path(name: str, escape: Callable[[str], str] = str) -> str:
    """A file of integrations/, with our path quoted for the shell and then escaped for the file's syntax."""
    command = escape(shlex.quote(installation.command()))
    return _BARE_COMMAND.sub(lambda _: command, _read(name))


def _tmux() -> str:
    plugin = installation.integrations() / "tmux" / "ccstatus.tmux"
    load = shlex.quote(str(plugin)).replace("#", "##")  # run-shell expands formats, then starts a shell
    return (
        "\n"  # in case it is appended to a file with no final newline
        f"{_read('tmux/ccstatus.conf')}"
        f"set -g @ccstatus-command {_tmux_quote(installation.command())}\n"
        f"run-shell {_tmux_quote(load)}\n"
    )


def _tmux_quote(value: str) -> str:
    """Quotes as for a shell, but always: a bare % can start one of tmux's directives."""
    return "'" + value.replace("'", "'\\''") + "'"


def _waybar() -> str:
    module = _with_absolute_path("waybar/ccstatus.jsonc", lambda path: orjson.dumps(path).decode()[1:-1])
    return f"{module}\n{_read('waybar/ccstatus.css')}"


def _polybar() -> str:
    return _with_absolute_path("polybar/ccstatus.ini", lambda path: path.replace("\\", "\\\\"))


def _i3blocks() -> str:
    return _with_absolute_path("i3blocks/ccstatus.conf")


def _claude() -> str:
    command = shlex.quote(installation.command())
    link = ""
    if not os.path.exists(os.path.expanduser(_LINK_FOR_HOOKS)):
        link = f"mkdir -p {os.path.dirname(_LINK_FOR_HOOKS)} && ln -sf {command} {_LINK_FOR_HOOKS}\n"
    plugin = shlex.quote(str(installation.integrations() / "claude"))
    status_line = {
        "type": "command",
        "command": f"{command} --format statusline",
        "refreshInterval": _STATUS_LINE_SECONDS,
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


def _systemd() -> str:
    command = installation.command().replace("%", "%%")  # a single one would start a specifier
    return _read("systemd/ccstatus.service").replace("%h/.local/bin/ccstatus", f'"{command}"')


def _opencode() -> str:
    folder = shlex.quote(str(installation.integrations() / "opencode"))
    return f"""\
# Run these in sh, as with `ccstatus setup opencode | sh`, then restart opencode.
# They are right for opencode 1 and 2, and the links follow upgrades of ccstatus.
plugins="${{XDG_CONFIG_HOME:-$HOME/.config}}/opencode/plugins"
mkdir -p "$plugins/ccstatus"
ln -sf {folder}/v1.mjs "$plugins/ccstatus.js"
ln -sf {folder}/v2.mjs "$plugins/ccstatus/tui.js"
"""


def _dsh() -> str:
    url = (installation.integrations() / "dsh" / "ccstatus.mjs").as_uri()  # has no quotes or spaces
    return f"""\
# Add this to ~/.dsh/cordis.patch.yml (or the one in $DSH_HOME), then restart dsh.
- insert:
    - id: ccstatus
      name: {url}
      # Without this, dsh would refuse to start once ccstatus is moved or removed.
      disabled: !!js "!process.getBuiltinModule('fs').existsSync(new URL('{url}'))"
"""


TARGETS: dict[str, Callable[[], str]] = {
    "tmux": _tmux,
    "waybar": _waybar,
    "polybar": _polybar,
    "i3blocks": _i3blocks,
    "claude": _claude,
    "systemd": _systemd,
    "opencode": _opencode,
    "dsh": _dsh,
}
