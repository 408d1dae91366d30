"""Headless desktops for real bars: sway for waybar, Xvfb for polybar. They end with the sandbox.

desktop = Sway(sandbox)
desktop.waybar(config_file, style_file)
desktop.click(*desktop.wait_for_colour("#ff0000").centre)
"""

import os
import pwd
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.support.sandbox import require, wait_for
from tests.support.wayland_pointer import WaylandPointer

# No service directories: the bus starts nothing that we would not know to end.
_BUS_CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:dir={folder}</listen>
  <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>"""
_X_BUTTONS = {"left": "1", "middle": "2", "right": "3"}


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def centre(self):
        return self.left + self.width // 2, self.top + self.height // 2


def session_bus(sandbox):
    """Starts a private D-Bus. Returns the environment that leads to it."""
    config = sandbox.root / "bus.conf"
    config.write_text(_BUS_CONFIG.format(folder=sandbox.root))
    argv = (require("dbus-daemon"), f"--config-file={config}", "--print-address")
    daemon = sandbox.start(*argv, stdout=subprocess.PIPE)
    address = daemon.stdout.readline().decode().strip()
    assert address, "dbus-daemon did not start"
    return {"DBUS_SESSION_BUS_ADDRESS": address}


class Desktop:
    """A screen of `size` pixels with a session bus. `env` leads to both: `sandbox.run(env=desktop.env)`."""

    def __init__(self, sandbox, size):
        self.sandbox = sandbox
        self.size = size
        self.env = session_bus(sandbox) | {"NO_AT_BRIDGE": "1"}
        self._folder = Path(tempfile.mkdtemp(prefix="desktop", dir=sandbox.root))
        self._log = self._folder / "log"

    def start(self, program, *args, env=None, **options):
        """Starts a program on this desktop, and returns its Popen. What it prints goes to `log()`."""
        with self._log.open("ab") as log:
            options = {"stdout": log, "stderr": log} | options
            return self.sandbox.start(require(program), *args, env=self.env | (env or {}), **options)

    def output(self, program, *args):
        """What a program prints on this desktop. It must succeed."""
        return self.sandbox.output(require(program), *args, env=self.env)

    def log(self):
        return self._log.read_text(errors="replace")

    def pixels(self):
        """The screen as bytes of red, green and blue, row by row."""
        width, height = self.size
        return self.screenshot(self._folder / "screen.ppm").read_bytes()[-3 * width * height :]

    def find_colour(self, colour):
        """The Box around all pixels of exactly this `#rrggbb`, or None."""
        wanted = bytes.fromhex(colour.removeprefix("#"))
        starts = (match.start() for match in re.finditer(b"(?=%b)" % re.escape(wanted), self.pixels()))
        points = [divmod(start // 3, self.size[0]) for start in starts if start % 3 == 0]
        if not points:
            return None
        rows, columns = zip(*points, strict=True)
        left, top = min(columns), min(rows)
        return Box(left, top, max(columns) - left + 1, max(rows) - top + 1)

    def wait_for_colour(self, colour):
        return wait_for(lambda: self.find_colour(colour), lambda: f"{colour} is not drawn\n{self.log()}")


class Sway(Desktop):
    """Wayland. `config` adds lines to sway's."""

    def __init__(self, sandbox, size=(1280, 200), config=""):
        super().__init__(sandbox, size)
        # Beside the sandbox, which another user cannot enter.
        home = Path(sandbox.enter_context(tempfile.TemporaryDirectory(prefix="ccs", dir="/tmp")))
        config_file = home / "config"
        config_file.write_text(f"xwayland disable\noutput * resolution {size[0]}x{size[1]}\n{config}\n")
        user = {}
        if os.geteuid() == 0:  # sway refuses to run as root
            nobody = pwd.getpwnam("nobody")
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": ()}
            for path in (home, config_file):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        env = {
            "HOME": home,
            "XDG_RUNTIME_DIR": home,
            "XDG_CACHE_HOME": home,
            "WLR_BACKENDS": "headless",
            "WLR_RENDERER": "pixman",
        }
        self.start("sway", "--config", config_file, env=env, cwd=home, **user)
        display = wait_for(lambda: next(home.glob("wayland-?"), None), self.log)
        ipc = wait_for(lambda: next(home.glob("sway-ipc.*.sock"), None), self.log)
        self.env |= {"WAYLAND_DISPLAY": str(display), "SWAYSOCK": str(ipc), "GDK_BACKEND": "wayland"}
        self.output("swaymsg", "-t", "get_outputs")  # answered once sway is up
        self._pointer = WaylandPointer(display, size)
        sandbox.callback(self._pointer.close)
        self._pointer.move(size[0] - 1, size[1] - 1)

    def waybar(self, config_file, style_file):
        return self.start("waybar", "--config", config_file, "--style", style_file)

    def hover(self, x, y):
        # GTK shows a tooltip after motion within a widget; entering it is not enough.
        self._pointer.move(x, y + 1)
        self._pointer.move(x, y)

    def click(self, x, y, button="left"):
        self.hover(x, y)
        self._pointer.click(button)

    def screenshot(self, path):
        """Saves the screen as .png or .ppm, and returns the path."""
        path = Path(path).absolute()
        self.output("grim", "-t", path.suffix[1:], path)
        return path


class Xvfb(Desktop):
    """X11, with no window manager until `i3()`."""

    def __init__(self, sandbox, size=(1280, 200)):
        super().__init__(sandbox, size)
        screen = ("-screen", "0", f"{size[0]}x{size[1]}x24")
        server = self.start(
            "Xvfb", *screen, "-displayfd", "1", "-noreset", "-nolisten", "tcp", stdout=subprocess.PIPE
        )
        number = server.stdout.readline().decode().strip()
        assert number, self.log()
        self.env["DISPLAY"] = f":{number}"

    def i3(self, config=""):
        """Starts i3, with these lines in its configuration."""
        ipc, config_file = self._folder / "i3.sock", self._folder / "i3.conf"
        config_file.write_text(f"# i3 config file (v4)\nfont pango:monospace 10\n{config}\n", "utf-8")
        self.env["I3SOCK"] = str(ipc)
        process = self.start("i3", "-c", config_file)
        ask = (require("i3-msg"), "-t", "get_version")
        wait_for(lambda: self.sandbox.execute(*ask, env=self.env).returncode == 0, self.log)
        return process

    def polybar(self, config_file, bar):
        return self.start("polybar", f"--config={config_file}", bar)

    def hover(self, x, y):
        self.output("xdotool", "mousemove", str(x), str(y))

    def click(self, x, y, button="left"):
        self.hover(x, y)
        self.output("xdotool", "click", _X_BUTTONS[button])

    def screenshot(self, path):
        """Saves the screen as .png or .ppm, and returns the path."""
        path = Path(path).absolute()
        self.output("import", "-silent", "-window", "root", "-depth", "8", path)
        return path
