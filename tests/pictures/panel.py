"""A screenshot of the panel in a tmux popup, in an xterm of 80 by 24."""

from pathlib import Path

from tests.support import scene
from tests.support.desktop import Xvfb
from tests.support.popup import Popup
from tests.support.sandbox import Sandbox, require, wait_for
from tests.support.tmux import Tmux

_TMUX_CONFIG = """
set -g default-terminal tmux-256color
set -g status-style bg=default
set -g status-right ''
set -g automatic-rename off
"""
_XTERM = ("-geometry", "80x24+0+0", "-fa", "DejaVu Sans Mono", "-fs", "12", "-b", "8", "-bw", "0")


def draw(folder, background="#1c1c22", foreground="#dcdcdc"):
    """Saves panel.png in `folder`."""
    with Sandbox() as sandbox, scene.busy_afternoon(sandbox.claude_dir):
        server = Tmux(sandbox, config=_TMUX_CONFIG, size=(80, 24))
        server("rename-window", "shop")
        popup = Popup(server, width="100%", height="23")
        popup.wait_for_text("npm run dev")
        popup.keys("Down", "Space")
        popup.wait_for_text("GET /cart/39")

        # The xterm looks on at the terminal that the popup is in.
        desktop = Xvfb(sandbox, size=(1200, 700))
        popup.server("select-window", "-t", popup.id)
        attach = (popup.server.binary, "-u", "-S", popup.server.socket, "attach-session")
        desktop.start("xterm", *_XTERM, "-bg", background, "-fg", foreground, "-e", *attach)
        desktop.wait_for_colour("#ffaf00")
        wait_for(lambda: desktop.pixels() == desktop.pixels())
        box = desktop.find_colour(background)
        screen = desktop.screenshot(sandbox.root / "screen.png")
        crop = ("-crop", f"{box.width}x{box.height}+{box.left}+{box.top}", "+repage", "-strip")
        sandbox.output(require("convert"), screen, *crop, Path(folder, "panel.png").absolute())
