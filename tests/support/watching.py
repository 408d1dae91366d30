"""A running `ccstatus --watch`, and an installation that a test may upgrade or break."""

import shutil
import subprocess
import sys
import threading

import psutil

from tests.support import awkward
from tests.support.confined import own_processes
from tests.support.sandbox import CCSTATUS, REPOSITORY, wait_for

PROMPTLY = 30  # seconds: less than the minute after which a watcher looks again with no event


class Watch:
    """`lines` holds all that it has printed."""

    def __init__(self, sandbox, *args, command=(CCSTATUS,), **options):
        self.popen = sandbox.start(*command, "--watch", *args, stdout=subprocess.PIPE, text=True, **options)
        self.process = psutil.Process(self.popen.pid)
        self.lines = []
        threading.Thread(target=self._read, daemon=True).start()
        wait_for(lambda: self.lines)

    def _read(self):
        for line in self.popen.stdout:
            self.lines.append(line.removesuffix("\n"))

    def wait_for(self, line):
        wait_for(lambda: self.lines[-1] == line, lambda: self.lines, PROMPTLY, interval=0.01)

    def wait_until_asleep(self):
        """Until it has not woken for longer than a poll takes, so that only an event shows what follows."""
        counts = [None]

        def slept():
            counts.append(self.process.num_ctx_switches())
            return counts[-1] == counts[-2] and self.process.status() == psutil.STATUS_SLEEPING

        wait_for(slept, interval=0.35, timeout=PROMPTLY)


class Installation:
    """A copy of the package in the sandbox, which all that runs there imports, and a command for it."""

    def __init__(self, sandbox):
        self.package = sandbox.home / "venv/site-packages/ccstatus"
        self.command = sandbox.home / awkward.FOLDER / "ccstatus"
        self.command.parent.mkdir(parents=True)
        sandbox.env["PYTHONPATH"] = f"{self.package.parent}:{own_processes.FOLDER}"
        self.install()

    def install(self, working="working"):
        """The new version has this word for a session that works."""
        self.remove()
        shutil.copytree(REPOSITORY / "ccstatus", self.package)
        shutil.copytree(REPOSITORY / "integrations", self.package.parent / "integrations", dirs_exist_ok=True)
        with (self.package / "refresh.py").open("a") as refresh:
            refresh.write(
                f"\n_write = write\nwrite = lambda text: _write(text.replace('1 working', '1 {working}'))\n"
            )
        self.command.write_text(f"#!{sys.executable}\nfrom ccstatus.__main__ import main\nmain()\n")
        self.command.chmod(0o755)

    def watchers(self):
        """The pids of this command's `--watch` processes, whoever their parent is."""
        arguments = {str(self.command), "--watch"}
        return [p.pid for p in psutil.process_iter(["cmdline"]) if arguments <= set(p.info["cmdline"] or ())]

    def remove(self):
        self.command.unlink(missing_ok=True)
        shutil.rmtree(self.package, ignore_errors=True)
