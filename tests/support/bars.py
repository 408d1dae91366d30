"""Real bars, configured with what `ccstatus setup` prints."""

import json
import re

from tests.support.sandbox import CCSTATUS


def waybar_setup(sandbox, command=CCSTATUS, flags=()):
    """The module's part of a bar's configuration, and the style."""
    module, mark, style = sandbox.output(command, "setup", "waybar", *flags).partition("\n/*")
    return json.loads(re.sub(r"(?m)^//.*", "", module)), mark + style


def start_waybar(desktop, bars, style):
    config_file, style_file = desktop.sandbox.root / "waybar.json", desktop.sandbox.root / "waybar.css"
    config_file.write_text(json.dumps(bars))
    style_file.write_text(style)
    return desktop.waybar(config_file, style_file)


def start_polybar(desktop, config, *bars, command=CCSTATUS, flags=()):
    config_file = desktop.sandbox.root / "polybar.ini"
    module = desktop.sandbox.output(command, "setup", "polybar", *flags)
    config_file.write_text(f"{config}\n{module}", "utf-8")
    return [desktop.polybar(config_file, bar) for bar in bars]


def link_command(sandbox, folder):
    """ccstatus, as if installed in a folder of that name."""
    command = sandbox.home / folder / "ccstatus"
    command.parent.mkdir(parents=True, exist_ok=True)
    command.symlink_to(CCSTATUS)
    return command
