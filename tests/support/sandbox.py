"""A scratch home in which to run ccstatus, made-up sessions and other programs."""

import atexit
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from tests.support.confined import own_processes
from tests.support.fake_client import Client

REPOSITORY = Path(__file__).parents[2]
CCSTATUS = Path(sys.executable).with_name("ccstatus")
DEADLINE = 60  # seconds; only a failing test waits this long

# Read on import, before any test clears the environment.
PATH = f"{CCSTATUS.parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
CI = bool(os.environ.get("CI"))
_NAMED_PROGRAMS = {name: path for name, path in os.environ.items() if name.startswith("CCSTATUS_TEST_")}


def require(program):
    """The path of a program on PATH, or of the one that a CCSTATUS_TEST_* variable names. Else skips."""
    found = shutil.which(_NAMED_PROGRAMS.get(program, program), path=PATH)
    if not found:
        pytest.skip(f"needs {program}")
    return os.path.abspath(found)


def wait_for(condition, explain=lambda: "", timeout=20, interval=0.05):
    """Polls until `condition()` is true, and returns its value. A failure shows `explain()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {timeout} s\n{explain()}"
        time.sleep(interval)
    return value


def has_ended(process):
    """Of a `psutil.Process` that is not ours to reap."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def end_process_tree(process):
    """Ends a process that we started, and all that it has started."""
    if process.poll() is None:
        parent = psutil.Process(process.pid)
        family = [parent, *parent.children(recursive=True)]
        parent.terminate()  # first, so that a server removes its sockets and lock files
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(5)
        for member in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


class Sandbox(contextlib.ExitStack):
    """Use with `with`: at its end every process is ended and every file removed.

    `env` is the whole environment of what runs here, and may be changed.
    """

    def __init__(self):
        super().__init__()
        # Not in TMPDIR, which can be too long for the path of a socket.
        self.root = Path(tempfile.mkdtemp(prefix="ccs", dir="/tmp")).resolve()
        self.callback(wait_for, self._remove_files)
        atexit.register(self._remove_files)  # a late child may have made its state folder again
        self.home = self.root / "home"
        self.tmp = self.root / "tmp"
        self.claude_dir = self.home / ".claude"
        for folder in (self.home, self.tmp, self.root / "run"):
            folder.mkdir(mode=0o700)
        self.env = {
            "PATH": PATH,
            # The code that the tests import, however ccstatus is installed.
            "PYTHONPATH": f"{REPOSITORY}:{own_processes.FOLDER}",
            "LANG": "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/sh",
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "TMUX_TMPDIR": str(self.tmp),
            "XDG_RUNTIME_DIR": str(self.root / "run"),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "XDG_CACHE_HOME": str(self.home / ".cache"),
            "XDG_DATA_HOME": str(self.home / ".local/share"),
            "XDG_STATE_HOME": str(self.home / ".local/state"),
        }
        self.launcher = ()  # put before every command
        self.state_dir = Path(self.env["XDG_STATE_HOME"], "ccstatus")
        self.config_file = Path(self.env["XDG_CONFIG_HOME"], "ccstatus", "config.toml")

    def _remove_files(self):
        """False while a detached child of the last refresh still writes."""
        shutil.rmtree(self.root, ignore_errors=True)
        return not self.root.exists()

    def client(self, status="idle", cwd="/home/dev/shop", *, root=None, env=None, **options):
        """A made-up `Client` in ~/.claude or `root`. `env` adds to its process's environment."""
        root = root or self.claude_dir
        return self.enter_context(Client(root, status, cwd, tmp=self.tmp, env=self.environ(env), **options))

    def configure(self, toml):
        """Writes config.toml, from text or bytes."""
        self.config_file.parent.mkdir(parents=True, exist_ok=True)
        self.config_file.write_bytes(toml if isinstance(toml, bytes) else toml.encode())

    def first_ran_yesterday(self):
        """Makes turns that ended some minutes ago count as news."""
        self.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        first_run = {"version": 1, "at": int(time.time() - 24 * 3600) * 1000}
        (self.state_dir / "first-run.json").write_text(json.dumps(first_run))

    def environ(self, changes=None):
        """`env` with some changes. None removes a variable."""
        merged = self.env | (changes or {})
        return {name: str(value) for name, value in merged.items() if value is not None}

    def execute(self, *argv, stdin="", env=None):
        """Runs any program to its end. Returns the CompletedProcess, with text."""
        done = subprocess.run(
            (*self.launcher, *argv),
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            env=self.environ(env),
            cwd=self.home,
            capture_output=True,
            timeout=DEADLINE,
        )
        # Text mode would hide a stray carriage return.
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def output(self, *argv, **options):
        """What any program prints. It must succeed."""
        done = self.execute(*argv, **options)
        assert done.returncode == 0, f"{argv} exited with {done.returncode}: {done.stderr}"
        return done.stdout

    def start(self, *argv, env=None, **options):
        """Starts any program, to be ended with the sandbox. `options` and the result are Popen's."""
        options = {"stdin": subprocess.DEVNULL, "cwd": self.home} | options
        process = subprocess.Popen((*self.launcher, *argv), env=self.environ(env), **options)
        self.enter_context(process)
        self.callback(end_process_tree, process)
        return process

    def run(self, *args, stdin="", env=None):
        """Runs ccstatus to its end. Returns the CompletedProcess, with text."""
        return self.execute(CCSTATUS, *args, stdin=stdin, env=env)

    def line(self, *args, **options):
        """Runs a refresh, holds it to the contract with the bars, and returns its line."""
        done = self.run(*args, **options)
        assert (done.returncode, done.stderr) == (0, ""), done
        line, newline, rest = done.stdout.partition("\n")
        assert (newline, rest) == ("\n", ""), f"not one line: {done.stdout!r}"
        return line

    def snapshot(self, **options):
        """The JSON, once ccstatus has caught up."""

        def caught_up():
            snapshot = json.loads(self.line("--format", "json", **options))
            return None if snapshot["catching_up"] else snapshot

        return wait_for(caught_up)
