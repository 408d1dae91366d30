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
    "an append": (("stamp", "a/b/file"), "echo more >>a/b/file"),
    "a replacement": (("checksum", "a/b/file", 9), "mv a/b/other a/b/file"),
    "a removal": (("stamp", "a/b/file"), "rm a/b/file"),
    "a new mode": (("checksum", "a/b/file", 9), "chmod 0 a/b/file"),
    "a new file": (("stamp", "a/b/new"), "touch a/b/new"),
    "a new folder far above": (("stamp", "a/x/y/new"), "mkdir a/x"),
    "a move far above": (("stamp", "a/b/file"), "mv a z"),
    "a new name": (("names", "a/b", "ne"), "touch a/b/new"),
    "a folder's stamp": (("stamp", "a/b"), "rm a/b/other"),
    "a write behind a link": (("checksum", "link", 9), "echo more >>a/b/file"),
    "a link that leads elsewhere": (("checksum", "link", 9), "ln -sf a/b/other link"),
}
NO_CHANGES = {
    "a read": (("stamp", "a/b/file"), "cat a/b/file"),
    "a neighbour": (("stamp", "a/b/file"), "echo more >>a/b/other; touch a/new"),
    "another prefix": (("names", "a/b", "ne"), "touch a/b/old"),
    "a write in a listed folder": (("names", "a/b", ""), "echo more >>a/b/file"),
}


@pytest.mark.parametrize("case", CHANGES | NO_CHANGES)
def test_an_event_comes_for_a_change_of_an_input_only(sandbox, events, case):
    (probe, path, *arguments), script = (CHANGES | NO_CHANGES)[case]
    sandbox.output("sh", "-c", "mkdir -p a/b; touch a/b/file a/b/other; ln -s a/b/file link")
    question = (probe, str(sandbox.home / path), *arguments)
    assert events.watch([question]) == []
    sandbox.output("sh", "-c", script)
    assert events.read() == ({question} if case in CHANGES else set())


def test_an_event_names_every_input_that_it_concerns_and_no_other(sandbox, events):
    sandbox.output("sh", "-c", "touch file other; ln -s file link")
    file, link, other = (str(sandbox.home / name) for name in ("file", "link", "other"))
    concerned = [("stamp", file), ("stamp", link), ("checksum", link, 9)]
    events.watch([*concerned, ("stamp", other)])
    sandbox.output("sh", "-c", "echo more >>file")
    assert events.read() == set(concerned)


def test_a_loop_of_links_is_watched_until_it_is_mended(sandbox, events):
    sandbox.output("ln", "-s", "loop/inner", "loop")
    events.watch([("stamp", str(sandbox.home / "loop/file"))])
    sandbox.output("rm", "loop")
    assert events.read()


def test_watches_that_are_no_longer_needed_are_given_back(sandbox, events):
    counts = set()
    for number in range(5):
        (folder := sandbox.home / str(number)).mkdir()
        events.watch([("stamp", str(folder / "file"))])
        with open(f"/proc/self/fdinfo/{events.fileno()}") as info:
            counts.add(info.read().count("inotify wd:"))
    assert counts == {len(folder.parts)}


def test_a_file_system_that_is_not_known_to_give_events_is_polled(sandbox, events):
    local, other = ("stamp", str(sandbox.home / "file")), ("stamp", "/proc/uptime")
    assert events.watch([local, other]) == [other]


def refuse(code):
    def refused(*_):
        raise OSError(code, os.strerror(code))

    return refused


def wait_through(change, question):
    """Makes the change while a wait is under way, and says whether that ended the wait."""
    sleeper = changes.Changes(os.getppid())
    inputs = {question: probes.probe(*question)}
    until = probes.now_ms() + PROMPTLY * 1000
    sleeper.wait(inputs, until)  # sets the watches
    threading.Timer(0.05, change).start()
    sleeper.wait(inputs, until)
    sleeper.close()
    return probes.now_ms() < until and not probes.unchanged(inputs)


@pytest.mark.parametrize(("method", "code"), [("add_watch", errno.ENOSPC), ("__init__", errno.EMFILE)])
def test_it_polls_when_watches_run_out(sandbox, monkeypatch, method, code):
    monkeypatch.setattr(file_events.INotify, method, refuse(code))
    assert wait_through((sandbox.home / "file").touch, ("stamp", str(sandbox.home / "file")))


def test_it_polls_a_process_on_a_kernel_without_pidfds(sandbox, monkeypatch):
    monkeypatch.setattr(os, "pidfd_open", refuse(errno.ENOSYS), raising=False)
    process = sandbox.start("sleep", "600")
    assert wait_through(process.kill, ("process", process.pid))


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
        (client.kill, "! ccstatus doctor"),
    ]:
        watch.wait_until_asleep()
        change()
        watch.wait_for(line)
