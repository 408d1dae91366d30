"""What wakes a watcher, and what does not."""

import errno
import os
import shutil
import sys
import threading

import pytest

from ccstatus import probes
from ccstatus.watch import changes
from tests.support.watching import PROMPTLY, Watch

if sys.platform != "linux":
    pytest.skip("needs inotify", allow_module_level=True)

from ccstatus.watch import file_events


@pytest.fixture
def events():
    events = file_events.FileEvents()
    yield events
    events.close()


# Each runs in a folder with a/b/file, a/b/other, and link, which leads to a/b/file.
CHANGES = {
    "an append": ("a/b/file", "echo more >>a/b/file"),
    "a replacement": ("a/b/file", "mv a/b/other a/b/file"),
    "a removal": ("a/b/file", "rm a/b/file"),
    "a new mode": ("a/b/file", "chmod 0 a/b/file"),
    "a new file": ("a/b/new", "touch a/b/new"),
    "a new folder far above": ("a/x/y/new", "mkdir a/x"),
    "a move of the folder": ("a/b/file", "mv a/b z"),
    "a new name": ("a/b", "touch a/b/new"),
    "a name less": ("a/b", "rm a/b/other"),
    "a write behind a link": ("link", "echo more >>a/b/file"),
    "a replacement behind a link": ("link", "mv a/b/other a/b/file"),
    "a link that leads elsewhere": ("link", "ln -sf a/b/other link"),
}
NO_CHANGES = {
    "a read": ("a/b/file", "cat a/b/file"),
    "a neighbour": ("a/b/file", "echo more >>a/b/other; touch a/b/new a/new"),
    "a write in a listed folder": ("a/b", "echo more >>a/b/file"),
}


@pytest.mark.parametrize("case", CHANGES | NO_CHANGES)
def test_an_event_comes_for_a_change_of_an_input_only(sandbox, events, case):
    path, script = (CHANGES | NO_CHANGES)[case]
    sandbox.output("sh", "-c", "mkdir -p a/b; touch a/b/file a/b/other; ln -s a/b/file link")
    events.watch({str(sandbox.home / path)})
    sandbox.output("sh", "-c", script)
    assert events.read() == (case in CHANGES)


def test_a_loop_of_links_is_watched_until_it_is_mended(sandbox, events):
    sandbox.output("ln", "-s", "loop/inner", "loop")
    events.watch({str(sandbox.home / "loop/file")})
    sandbox.output("rm", "loop")
    assert events.read()


def test_watches_that_are_no_longer_needed_are_given_back(sandbox, events):
    counts = set()
    for number in range(5):
        (folder := sandbox.home / str(number)).mkdir()
        events.watch({str(folder / "file")})
        with open(f"/proc/self/fdinfo/{events.fileno()}") as info:
            counts.add(info.read().count("inotify wd:"))
    assert counts == {1}


def refuse(code):
    def refused(*_):
        raise OSError(code, os.strerror(code))

    return refused


@pytest.fixture
def wakes(monkeypatch):
    """Says whether a wait ends long before its tick, if a change is made meanwhile."""
    monkeypatch.setattr(changes, "_TICK_MS", PROMPTLY * 1000)

    def wakes(change, paths=(), pids=()):
        sleeper = changes.Changes(os.getppid())
        until = probes.now_ms() + PROMPTLY * 1000
        sleeper.wait(set(paths), set(pids), until)  # sets the watches
        threading.Timer(0.05, change).start()
        sleeper.wait(set(paths), set(pids), until)
        return probes.now_ms() < until - 1000

    return wakes


@pytest.mark.parametrize(("method", "code"), [("add_watch", errno.ENOSPC), ("__init__", errno.EMFILE)])
def test_it_polls_when_watches_run_out(sandbox, monkeypatch, wakes, method, code):
    monkeypatch.setattr(file_events.INotify, method, refuse(code))
    assert wakes((sandbox.home / "file").touch, paths=[str(sandbox.home / "file")])


def test_a_file_wakes_it(sandbox, wakes):
    assert wakes((sandbox.home / "file").touch, paths=[str(sandbox.home / "file")])


@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="this Python has no pidfds")
def test_the_end_of_a_process_wakes_it(sandbox, wakes):
    process = sandbox.start("sleep", "600")
    assert wakes(process.kill, pids=[process.pid])


def test_the_tick_finds_a_change_that_gives_no_event(sandbox):
    sandbox.client("busy")
    sandbox.output("sh", "-c", "mkdir -p ../a/b; mv .claude ../a/b; ln -s ../a/b/.claude .claude")
    watch = Watch(sandbox)
    watch.wait_for("1 working")
    watch.wait_until_asleep()
    (sandbox.root / "a").rename(sandbox.root / "z")
    watch.wait_for("")


def test_a_sleeping_watcher_follows_a_profile_from_nothing_and_back(sandbox):
    watch = Watch(sandbox)
    for _ in range(2):
        watch.wait_until_asleep()
        client = sandbox.client("busy")
        watch.wait_for("1 working")
        watch.wait_until_asleep()
        client.transcript.shell()
        watch.wait_for("1 working · 1 shell")
        shutil.rmtree(sandbox.claude_dir)
        watch.wait_for("")


def test_a_sleeping_watcher_sees_settings_a_snooze_and_a_killed_process(sandbox):
    client = sandbox.client("waiting")
    watch = Watch(sandbox)
    for change, line in [
        (lambda: sandbox.run("snooze"), "1 snoozed"),
        (lambda: sandbox.configure("not toml"), "! ccstatus doctor · 1 snoozed"),
        (client.kill, "✗ shop: died mid-turn · ! ccstatus doctor"),
    ]:
        watch.wait_until_asleep()
        change()
        watch.wait_for(line)
