"""Screenshots of made-up sessions in tmux, waybar and polybar, each as `ccstatus setup` configures it."""

import json
import time
from typing import NamedTuple

from ccstatus.commands import demo
from tests.pictures import afternoon
from tests.support.bars import start_polybar, start_waybar, waybar_setup
from tests.support.desktop import Sway, Xvfb
from tests.support.sandbox import CCSTATUS, Sandbox, require, wait_for
from tests.support.tmux import Tmux


class Theme(NamedTuple):
    bar: str
    text: str
    accent: str
    behind: str


_THEMES = {
    "dark": Theme("#24283b", "#c8d0f0", "#7aa2f7", "#16161e"),
    "light": Theme("#e6e9ef", "#3c4056", "#1e66f5", "#fafafc"),
}
_BADGE = "#ffaf00"
_COLUMNS = 112
_DAY_SIZE = 116, 22
_SCALE = 2  # sharp on a dense screen too
_WIDTH = 880 * _SCALE

_TMUX = """
set -g default-terminal tmux-256color
set -g status-style 'bg={bar},fg={text}'
set -g status-left '#[bg={accent},fg={bar},bold] main #[default] '
set -g window-status-format ' #I #W#{{ccstatus_window}} '
set -g window-status-current-format '#[fg={accent},bold] #I #W#{{ccstatus_window}} '
set -g window-status-separator ''
set -g status-right '#[fg={accent}] 14:32 '
"""
_WAYBAR = """
* {{ font: 13px "DejaVu Sans"; }}
window#waybar {{ background: {bar}; color: {text}; }}
#custom-workspace {{ padding: 0 14px; color: {accent}; font-weight: bold; }}
#custom-others {{ padding: 0 6px; }}
#custom-clock {{ padding: 0 14px 0 8px; color: {accent}; }}
tooltip {{ background: {bar}; border: 1px solid alpha({text}, 0.25); }}
tooltip label {{ color: {text}; text-shadow: none; }}
"""
_POLYBAR = """
[bar/top]
height = 44
border-top-size = 10
border-bottom-size = 10
border-color = {bar}
dpi = 192
background = {bar}
foreground = {text}
font-0 = DejaVu Sans:size=10;5
padding = 3
module-margin = 2
modules-left = workspace others
modules-right = ccstatus clock
[module/workspace]
type = custom/text
content = 1
content-foreground = {accent}
[module/others]
type = custom/text
content = 2     3
[module/clock]
type = custom/text
content = 14:32
content-foreground = {accent}
"""


def draw(folder):
    """Saves day.png and BAR-THEME.png in `folder`."""
    _save(day, _THEMES["dark"], folder / "day.png")
    for shoot in (tmux, waybar, polybar):
        for name, theme in _THEMES.items():
            _save(shoot, theme, folder / f"{shoot.__name__}-{name}.png")


def _save(shoot, theme, picture):
    with Sandbox() as sandbox:
        sandbox.first_ran_yesterday()
        (afternoon.stage if shoot is day else _report_the_demo)(sandbox)
        sandbox.configure("[notify]\ntmux = false\ndesktop = false")
        desktop, crop = shoot(sandbox, theme)
        _wait_until_still(desktop)
        screen = desktop.screenshot(sandbox.root / "screen.png")
        shrink = ("-strip", "+dither", "-colors", "255")
        margin = ("+repage", "-bordercolor", theme.behind, "-border", "24" if shoot is day else "0")
        sandbox.output(require("convert"), screen, "-crop", crop, *margin, *shrink, picture)


def _report_the_demo(sandbox):
    for report in demo.reports(sandbox.start("sleep", "600").pid):
        sandbox.output(CCSTATUS, "report", stdin=json.dumps(report))


def day(sandbox, theme):
    """`ccstatus list` in a terminal, with the line under it."""
    desktop, server = _terminal(sandbox, theme, *_DAY_SIZE)
    wait_for(lambda: server("list-clients") and sandbox.snapshot()["leftovers"])
    server("respawn-pane", "-k", r"printf '$ ccstatus list\n\033[?25l'; ccstatus list; cat")
    wait_for(lambda: "preview.py" in server("capture-pane", "-p"))
    bar = desktop.wait_for_colour(theme.accent)
    return desktop, f"{desktop.find_colour(theme.behind).width}x{bar.top + bar.height}+0+0"


def tmux(sandbox, theme):
    desktop, server = _terminal(sandbox, theme, _COLUMNS, rows=2)
    pane = server.new_pane()
    server("rename-window", "-t", pane.id, "shop")
    server("set", "-p", "-t", pane.id, "@ccstatus-state", "blocked")
    badge = desktop.wait_for_colour(_BADGE)
    bar = desktop.find_colour(theme.bar)
    return desktop, f"{bar.left + bar.width}x{badge.height}+0+{badge.top}"


def _terminal(sandbox, theme, columns, rows):
    server = Tmux(sandbox, config=_TMUX.format(**theme._asdict()) + sandbox.run("setup", "tmux").stdout)
    server("rename-window", "zsh")
    desktop = Xvfb(sandbox, size=(2 * _WIDTH, 40 * rows))
    font = ("-fa", "DejaVu Sans Mono:pixelsize=26")
    looks = (
        "-geometry",
        f"{columns}x{rows}+0+0",
        "-b",
        "0",
        "-bw",
        "0",
        "-bg",
        theme.behind,
        "-fg",
        theme.text,
    )
    client = (server.binary, "-u", "-T", "RGB", "-S", server.socket, "attach-session")
    desktop.start("xterm", *font, *looks, "-e", *client)
    return desktop, server


def waybar(sandbox, theme):
    module, style = waybar_setup(sandbox)
    bar = {
        **module,
        "height": 32,
        "modules-left": ["custom/workspace", "custom/others"],
        "modules-right": ["custom/ccstatus", "custom/clock"],
        "custom/workspace": {"format": "1"},
        "custom/others": {"format": "2     3"},
        "custom/clock": {"format": "14:32"},
    }
    size = (_WIDTH, 380 * _SCALE)
    desktop = Sway(sandbox, size, f"output * scale {_SCALE}\noutput * bg {theme.behind} solid_color")
    start_waybar(desktop, bar, _WAYBAR.format(**theme._asdict()) + style)
    badge = desktop.wait_for_colour(_BADGE)
    desktop.hover(badge.left + badge.width - 14, badge.top + badge.height - 14)  # clear of the text
    wait_for(lambda: desktop.find_colour(theme.bar).height > size[1] // 2, desktop.log)
    return desktop, f"{size[0]}x{size[1]}+0+0"


def polybar(sandbox, theme):
    desktop = Xvfb(sandbox, size=(_WIDTH, 200))
    start_polybar(desktop, _POLYBAR.format(**theme._asdict()), "top")
    desktop.wait_for_colour(_BADGE)
    return desktop, f"{_WIDTH}x64+0+0"


def _wait_until_still(desktop):
    def still():
        before = desktop.pixels()
        time.sleep(0.5)
        return desktop.pixels() == before

    wait_for(still)
