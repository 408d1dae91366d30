"""The configuration that `ccstatus setup` prints, drawn by real waybar, polybar and i3blocks.

Text is read off the screen by comparison: a second bar draws the expected text without ccstatus.
"""

import json
import os
import signal
import subprocess

import pytest

from tests.support import awkward
from tests.support.bars import link_command, start_polybar, start_waybar, waybar_setup
from tests.support.desktop import Sway, Xvfb
from tests.support.sandbox import require, wait_for
from tests.support.watching import Installation

pytestmark = pytest.mark.slow
both_modes = pytest.mark.parametrize("flags", [(), ("--watch",)], ids=["one-shot", "watch"])

BLOCKED, ERROR = "#ffaf00", "#d70000"
ALERT = "⚠ shop: approve Bash: deploy staging 4m"
GONE = "! ccstatus does not start"
# The reference has no classes, so with this no class has a look.
_NO_CLASSES = "window#waybar #custom-ccstatus { background: none; color: white; box-shadow: none; }"
_WIDTH, _HEIGHT = 900, 40  # of one bar

_POLYBAR = f"""
[bar/ours]
height = {_HEIGHT}
background = #202020
font-0 = DejaVu Sans Mono:size=10
modules-left = ccstatus end
[bar/expected]
inherit = bar/ours
bottom = true
modules-left = expected end
[module/expected]
type = custom/script
exec = cat ~/expected
interval = 0.2
[module/end]
type = custom/text
content = end
content-background = #0000ff
"""


class TwoBars:
    """ccstatus above and the reference below. A blue module follows each, and shows where it ends."""

    def __init__(self, sandbox, desktop):
        self.desktop = desktop
        self.expected = sandbox.home / "expected"
        self.expected.write_text("\n")

    def wait_until_both_show(self, content):
        self.expected.write_text(f"{content}\n", "utf-8")

        def both_changed_alike():
            ours, expected = self._halves()
            return ours == expected != self.shown and ours

        self.shown = wait_for(both_changed_alike, lambda: f"{content!r} is not drawn\n{self.desktop.log()}")

    def wait_until_empty(self):
        self.expected.write_text("\n")

        def only_the_end():
            end = self.desktop.find_colour("#0000ff")
            return end and (end.left, end.height) == (0, 2 * _HEIGHT) and end.width < 40

        wait_for(only_the_end, self.desktop.log)
        self.shown = self._halves()[0]

    def _halves(self):
        pixels, stride = self.desktop.pixels(), 3 * _WIDTH
        # Without the right edge, where the pointer rests.
        rows = [pixels[start : start + stride - 30] for start in range(0, len(pixels), stride)]
        return rows[:_HEIGHT], rows[_HEIGHT:]


@pytest.fixture
def command(sandbox):
    sandbox.configure("[notify]\ndesktop = false")
    return link_command(sandbox, awkward.FOLDER)


def two_waybars(sandbox, command, *flags, style=_NO_CLASSES):
    bars = TwoBars(sandbox, Sway(sandbox, (_WIDTH, 2 * _HEIGHT)))
    module, shipped_style = waybar_setup(sandbox, command, flags)
    shared = {"height": _HEIGHT, "custom/end": {"format": "end"}}
    ours = shared | module | {"modules-left": ["custom/ccstatus", "custom/end"]}
    # Under the same name, for the same style. waybar does the escaping here.
    reference = {"exec": "cat ~/expected", "interval": 1, "escape": True}
    expected = ours | {"position": "bottom", "custom/ccstatus": reference}
    colours = "window#waybar { background: #202020; color: white; } #custom-end { background: #0000ff; }"
    bars.ours = start_waybar(bars.desktop, [ours, expected], shipped_style + colours + style)
    return bars


def two_polybars(sandbox, command, *flags):
    bars = TwoBars(sandbox, Xvfb(sandbox, (_WIDTH, 2 * _HEIGHT)))
    bars.ours, _ = start_polybar(bars.desktop, _POLYBAR, "ours", "expected", command=command, flags=flags)
    return bars


def ask(client, command, age=0):
    client.transcript.prompt("Go on")
    client.ask("Bash", {"command": command}, age=age)


def busy_with_a_task(sandbox):
    api = sandbox.client("busy", "/home/dev/api")
    api.transcript.shell("Serve", "make serve")
    return api


def polybar_badge(content):
    # Any tag that does nothing would keep a %{ from being one.
    content = content.replace("%{", "%%{T-}{")
    return f"%{{F#000 B{BLOCKED} O4}} {content} %{{O4 F- B- O4}}"


def wait_until_snoozed(sandbox):
    wait_for(lambda: sandbox.line() == "1 snoozed", sandbox.line)


def test_waybar_text(sandbox, command):
    waybar = two_waybars(sandbox, command)
    waybar.wait_until_empty()
    api = busy_with_a_task(sandbox)
    waybar.wait_until_both_show("1 working · 1 shell")
    shop = sandbox.client("busy")
    ask(shop, "deploy staging", age=241)
    waybar.wait_until_both_show(f"{ALERT} · 1 working · 1 shell")
    api.exit()
    for label in awkward.FOR_WAYBAR:
        ask(shop, label)
        waybar.wait_until_both_show(f"⚠ shop: approve Bash: {label}")
    shop.exit()
    waybar.wait_until_empty()
    command.unlink()
    waybar.wait_until_both_show(GONE)


@both_modes
def test_waybar_colours_tooltip_and_right_click(sandbox, command, flags):
    shop = sandbox.client("busy")
    ask(shop, awkward.FOR_WAYBAR[0])
    style = "tooltip label { background: #00ff00; padding: 2px; }"
    desktop = two_waybars(sandbox, command, *flags, style=style).desktop
    badge = desktop.wait_for_colour(BLOCKED)
    desktop.hover(*badge.centre)
    assert desktop.wait_for_colour("#00ff00").width > 200  # bad markup would leave it empty
    desktop.click(*badge.centre, "right")
    wait_until_snoozed(sandbox)
    wait_for(lambda: not desktop.find_colour(BLOCKED))
    sandbox.configure("not toml")
    desktop.wait_for_colour(ERROR)


def test_polybar_text(sandbox, command):
    polybar = two_polybars(sandbox, command)
    polybar.wait_until_empty()
    api = busy_with_a_task(sandbox)
    polybar.wait_until_both_show("1 working · 1 shell")
    shop = sandbox.client("busy")
    ask(shop, "deploy staging", age=241)
    polybar.wait_until_both_show(f"{polybar_badge(ALERT)} 1 working · 1 shell")
    api.exit()
    for label in awkward.FOR_POLYBAR:
        ask(shop, label)
        polybar.wait_until_both_show(polybar_badge(f"⚠ shop: approve Bash: {label}"))
    shop.exit()
    polybar.wait_until_empty()
    command.unlink()
    polybar.wait_until_both_show(GONE)


@both_modes
def test_polybar_right_click_snoozes_whatever_the_label_says(sandbox, command, flags):
    polybar = two_polybars(sandbox, command, *flags)
    ask(sandbox.client("busy"), "%{A3:touch ran:}click here, please%{A}")
    badge = polybar.desktop.wait_for_colour(BLOCKED)
    polybar.desktop.click(badge.left + badge.width * 3 // 4, badge.centre[1], "right")
    wait_until_snoozed(sandbox)
    assert not (sandbox.home / "ran").exists()


@pytest.mark.parametrize(
    ("two_bars", "reload"),
    [(two_waybars, signal.SIGUSR2), (two_polybars, signal.SIGUSR1)],
    ids=["waybar", "polybar"],
)
def test_a_bar_has_one_watcher_and_a_live_line_whatever_happens(sandbox, two_bars, reload):
    installation = Installation(sandbox)
    bars = two_bars(sandbox, installation.command, "--watch")
    bars.wait_until_empty()
    api = sandbox.client("busy", "/home/dev/api")
    shells = []

    def only_watcher(word="working", other_than=None):
        """Shows that the line still follows a change, and returns the watcher's pid."""
        wait_for(lambda: set(installation.watchers()) - {other_than}, bars.desktop.log)
        shells.extend([api.transcript.shell(), api.transcript.shell()])
        bars.wait_until_both_show(f"1 {word} · {len(shells)} shells")
        wait_for(lambda: len(installation.watchers()) == 1, installation.watchers)
        return installation.watchers()[0]

    first = only_watcher()
    bars.ours.send_signal(reload)
    second = only_watcher(other_than=first)
    os.kill(second, signal.SIGKILL)
    third = only_watcher(other_than=second)
    installation.install(working="busy")
    assert only_watcher("busy") == third

    installation.remove()
    bars.wait_until_both_show(GONE)
    installation.install(working="back")
    assert only_watcher("back") == third

    installation.remove()
    os.kill(third, signal.SIGKILL)  # now the marker has to come from the bar's own command
    bars.wait_until_both_show(GONE)
    installation.install()
    only_watcher()

    bars.ours.kill()
    wait_for(lambda: not installation.watchers(), installation.watchers)


def test_waybar_has_a_watcher_for_each_monitor(sandbox):
    installation = Installation(sandbox)
    bars = two_waybars(sandbox, installation.command, "--watch")
    for command, count in [("nop", 1), ("create_output", 2)]:
        bars.desktop.output("swaymsg", command)
        wait_for(lambda count=count: len(installation.watchers()) == count, installation.watchers)
    bars.ours.terminate()
    wait_for(lambda: not installation.watchers(), installation.watchers)


def test_i3blocks_text_urgency_and_right_click(sandbox, command):
    config_file, stream_file = sandbox.root / "i3blocks.conf", sandbox.root / "stream"
    config_file.write_text(sandbox.output(command, "setup", "i3blocks"), "utf-8")
    with stream_file.open("wb") as stream:
        i3blocks = sandbox.start(require("i3blocks"), "-c", config_file, stdin=subprocess.PIPE, stdout=stream)

    def wait_until_shown(*expected, meanwhile=lambda: None):
        """i3blocks draws nothing itself: it tells the bar, in a line of JSON for each change."""

        def shown():
            meanwhile()
            lines = stream_file.read_text("utf-8").split("\n")[2:-1]
            blocks = json.loads(lines[-1].lstrip(",")) if lines else []
            return [(b["full_text"], b.get("urgent", False)) for b in blocks if b.get("full_text")]

        wait_for(lambda: shown() == list(expected), shown, interval=0.2)

    def right_click():  # i3blocks ignores one that comes while the command runs
        i3blocks.stdin.write(b'{"name":"ccstatus","button":3}\n')
        i3blocks.stdin.flush()

    shop = sandbox.client("busy")
    wait_until_shown(("1 working", False))
    for label in awkward.FOR_WAYBAR:
        ask(shop, label)
        wait_until_shown((f"⚠ shop: approve Bash: {label}", True))
    wait_until_shown(("1 snoozed", False), meanwhile=right_click)
    shop.exit()
    wait_until_shown()
    command.unlink()
    wait_until_shown((GONE, False))
