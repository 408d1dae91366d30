"""Prints the configuration for a bar or an agent.

It has the path of this installation in it. No file is edited.

examples:
  ccstatus setup tmux >> ~/.tmux.conf
  ccstatus setup waybar --watch
"""

import argparse
import json
import os
import plistlib
import re
import shlex
import sys
from collections.abc import Callable

from ccstatus import cache
from ccstatus.commands import CommandError
from ccstatus.system import installation

_BARE_COMMAND = re.compile(r"\bccstatus(?= (--format|jump|snooze)\b)")
_STATUS_LINE_SECONDS = 2  # without an interval, Claude Code redraws it only when its own session changes
_MAC_PATH = ("/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")
_GUARDED_ON_A_MAC = ("Desktop", "Documents", "Downloads")
_LAUNCHD_COMMENT = """\
<!-- Announces blocked agents while no bar runs, as when tmux is detached.
     Save this as ~/Library/LaunchAgents/ccstatus.plist, then:
       launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/ccstatus.plist -->
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target", nargs="?", choices=TARGETS, metavar="TARGET", help=f"one of {', '.join(TARGETS)}"
    )
    parser.add_argument(
        "--watch",
        action="store_true",
        help=f"keep one ccstatus running, which is cheaper and quicker; for {', '.join(WATCH_TARGETS)}",
    )


def run(args: argparse.Namespace) -> int:
    if not args.target:
        raise CommandError(f"name one of {', '.join(TARGETS)}", status=2)
    targets = WATCH_TARGETS if args.watch else TARGETS
    if args.target not in targets:
        raise CommandError(f"--watch is only for {', '.join(WATCH_TARGETS)}", status=2)
    text = targets[args.target]()
    # The files that this goes into are UTF-8 in any locale, and a path must keep its bytes.
    sys.stdout.buffer.write(f"{text.rstrip()}\n".encode(errors="surrogateescape"))
    return 0


def _read(name: str) -> str:
    return (installation.integrations() / name).read_text("utf-8")


def _with_absolute_path(name: str, escape: Callable[[str], str] = str) -> str:
    """A file of integrations/, with our path quoted for the shell and then escaped for the file's syntax."""
    command = escape(shlex.quote(installation.command()))
    return _BARE_COMMAND.sub(lambda _: command, _read(name))


def _tmux(options: str = "") -> str:
    # It starts with a line break, since it may be appended to a file with no final newline.
    return f"\n# For ~/.tmux.conf. Then run: tmux source-file ~/.tmux.conf\n\n{tmux_plugin_lines(options)}"


def tmux_plugin_lines(options: str) -> str:
    plugin = installation.integrations() / "tmux" / "ccstatus.tmux"
    load = shlex.quote(str(plugin)).replace("#", "##")  # run-shell expands formats, then starts a shell
    return f"{_read('tmux/ccstatus.conf')}{tmux_command_line()}{options}run-shell {_tmux_quote(load)}\n"


def tmux_command_line() -> str:
    return f"set -g @ccstatus-command {_tmux_quote(installation.command())}\n"


def _tmux_quote(value: str) -> str:
    """Quotes as for a shell, but always: a bare % can start one of tmux's directives."""
    return "'" + value.replace("'", "'\\''") + "'"


def _waybar(name: str = "ccstatus.jsonc") -> str:
    module = _with_absolute_path(f"waybar/{name}", lambda path: json.dumps(path, ensure_ascii=False)[1:-1])
    return f"{module}\n{_read('waybar/ccstatus.css')}"


def _polybar(name: str = "ccstatus.ini") -> str:
    return _with_absolute_path(f"polybar/{name}", lambda path: path.replace("\\", "\\\\"))


def _claude() -> str:
    command = shlex.quote(installation.command())
    plugin = shlex.quote(str(installation.integrations() / "claude"))
    status_line = {
        "type": "command",
        "command": f"{command} --format statusline",
        "refreshInterval": _STATUS_LINE_SECONDS,
    }
    return f"""\
# Both parts are optional: ccstatus sees Claude Code's sessions without them.

# Exact labels. With this plugin, an alert always says what a prompt asks.
# Run these, or `ccstatus install`. A running client takes the plugin up:
claude plugin marketplace add {plugin}
claude plugin install ccstatus@ccstatus

# The status line, which shows the other session that needs you and the background tasks.
# Merge this into ~/.claude/settings.json. It replaces any status line that you have:
{json.dumps({"statusLine": status_line}, ensure_ascii=False, indent=2)}
"""


def _service_environment() -> dict[str, str]:
    """The folders that this shell names. With another state folder, a service would repeat every alert."""
    names = [name for name in cache.PLACES_AND_STATE if name != "HOME"]
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def _systemd() -> str:
    variables = [f"{name}={value}" for name, value in _service_environment().items()]
    lines = [f"Environment={_systemd_quote(variable)}" for variable in variables]
    lines.append(f"ExecStart={_systemd_quote(installation.command())}")
    return _read("systemd/ccstatus.service").replace("ExecStart=%h/.local/bin/ccstatus", "\n".join(lines))


def _systemd_quote(value: str) -> str:
    """systemd reads C's escapes, and a single % would start a specifier."""
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _launchd() -> str:
    command = installation.command()
    for folder in _GUARDED_ON_A_MAC:
        if os.path.realpath(command).startswith(os.path.realpath(os.path.expanduser(f"~/{folder}")) + "/"):
            print(f"macOS may keep launchd out of ~/{folder}: install ccstatus elsewhere.", file=sys.stderr)
    # launchd's own PATH lacks Homebrew, and with it tmux and terminal-notifier.
    path = dict.fromkeys(filter(os.path.isabs, [*os.get_exec_path(), *_MAC_PATH]))
    agent = {
        "Label": "ccstatus",
        "ProgramArguments": [command, "--watch", "--notify"],
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "EnvironmentVariables": {"PATH": os.pathsep.join(path), **_service_environment()},
    }
    return plistlib.dumps(agent, sort_keys=False).decode().replace("<plist ", f"{_LAUNCHD_COMMENT}<plist ")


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
    # It starts with a line break, since it may be appended to a file with no final newline.
    return f"""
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
    "i3blocks": lambda: _with_absolute_path("i3blocks/ccstatus.conf"),
    "claude": _claude,
    "systemd": _systemd,
    "launchd": _launchd,
    "opencode": _opencode,
    "dsh": _dsh,
}
WATCH_TARGETS: dict[str, Callable[[], str]] = {
    "tmux": lambda: _tmux("set -g @ccstatus-watch on\n"),
    "waybar": lambda: _waybar("ccstatus-watch.jsonc"),
    "polybar": lambda: _polybar("ccstatus-watch.ini"),
}
