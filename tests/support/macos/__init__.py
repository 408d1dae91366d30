"""A simulated Mac, for the commands that a test starts and their children. Use the `mac` fixture.

mac.sandbox.client("waiting")
mac.sandbox.line("--notify")
wait_for(lambda: mac.calls("osascript"))

It shows that our code takes its macOS branches and needs nothing of Linux. It cannot show what macOS does.
"""

import json
import os
import shlex
import time
from pathlib import Path

import psutil

from tests.support.programs import stand_in
from tests.support.sandbox import require

# What launchd's PATH has, as far as tests need it. It has no tmux, which `Tmux.env` adds.
_SYSTEM_PROGRAMS = "awk basename cat cut dirname env grep head readlink sed sh sleep stty tail touch tr"


class Mac:
    """Changes the sandbox: a home with a space, no XDG variables, a bare PATH, and sessions as on a Mac.

    `osascript`, `open` and `launchctl` are stand-ins. Task output is in /tmp/claude-UID for ccstatus, and in
    `sandbox.tmp` in truth. The test fails if ccstatus reads /proc, or forks while it has threads.
    """

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self._folder = sandbox.root / "mac"
        self._bin = self._folder / "bin"
        self._bin.mkdir(parents=True)
        self._calls = {}
        self._refused = {}
        self._write_settings()
        (self._folder / "faults").touch()
        (self._folder / "sitecustomize.py").symlink_to(Path(__file__).with_name("sitecustomize.py"))
        for name in _SYSTEM_PROGRAMS.split():
            (self._bin / name).symlink_to(require(name))
        for name in ("osascript", "open", "launchctl"):
            self.install(name)
        self._move_in()
        self._linux_client = sandbox.client
        sandbox.client = self._client

    def install(self, name, script=""):
        """Adds or replaces a stand-in, such as terminal-notifier. `script` is what it does, in sh."""
        self._calls[name] = stand_in(self._bin, name, script)

    def install_terminal_notifier(self):
        """Returns the file that collects what it reads from stdin."""
        bodies = self._folder / "bodies"
        bodies.touch()
        self.install("terminal-notifier", f"cat >>{shlex.quote(str(bodies))}")
        return bodies

    def calls(self, name):
        """The arguments of each call of a stand-in."""
        return self._calls[name]()

    def refuse(self, method, error="AccessDenied"):
        """Makes a method of `psutil.Process` raise `AccessDenied` or `OSError`."""
        self._refused[method] = error
        self._write_settings()

    def ignore_sigchld(self):
        """Starts what follows as SketchyBar starts its scripts."""
        self.sandbox.launcher = (require("env"), "--ignore-signal=CHLD")

    def take_faults(self):
        """What the guards have reported since the last call."""
        log = self._folder / "faults"
        faults = log.read_text()
        log.write_text("")
        return faults

    def _write_settings(self):
        settings = {"tmp": str(self.sandbox.tmp), "refused": self._refused}
        (self._folder / "settings.json").write_text(json.dumps(settings))

    def _move_in(self):
        box = self.sandbox
        box.home = box.home.rename(box.root / "my home")
        box.claude_dir = box.home / ".claude"
        box.state_dir = box.home / "Library/Application Support/ccstatus"
        box.config_file = box.state_dir / "config.toml"
        (self._folder / "T").mkdir()
        box.env = {name: value for name, value in box.env.items() if not name.startswith("XDG_")} | {
            "HOME": str(box.home),
            "PATH": str(self._bin),
            "PYTHONPATH": f"{self._folder}:{box.env['PYTHONPATH']}",
            "TMPDIR": f"{self._folder}/T/",
        }
        os.environ.clear()
        os.environ.update(box.env)

    def _client(self, *args, **options):
        client = self._linux_client(*args, **options)
        began = time.asctime(time.gmtime(psutil.Process(client.pid).create_time()))
        client.update(pidDomain="darwin", procStart=began)
        return client
