"""A pane belongs to the session that runs in it."""

import os
import sys

import psutil
import pytest

from ccstatus.sources.claude import locate
from tests.support.in_process import only_session, snapshot
from tests.support.sandbox import wait_for
from tests.support.tmux import Tmux

pytestmark = pytest.mark.slow

# Runs `sleep` on a terminal of its own, with so many rows fewer than the pane.
_RELAY = """
import os, pty, sys, termios, time
rows, columns = termios.tcgetwinsize(0)
if not pty.fork()[0]:
    termios.tcsetwinsize(0, (rows - int(sys.argv[1]), columns))
    os.execlp("sleep", "sleep", "600")
time.sleep(600)
"""


@pytest.fixture
def server(sandbox, monkeypatch):
    monkeypatch.setattr("ccstatus.collect.windows._TIMEOUT_SECONDS", 60)
    return Tmux(sandbox)


def child_of(pid):
    return wait_for(
        lambda: [child.pid for child in psutil.Process(pid).children() if child.name() == "sleep"]
    )[0]


def panes():
    return {session["pid"]: session["pane"] and session["pane"]["id"] for session in snapshot()["sessions"]}


def test_a_claim_falls_when_tmux_disproves_it_and_stands_when_it_cannot_be_asked(sandbox, server):
    pane = server.new_pane("sh", "-c", "sleep 600; :")
    inside = sandbox.client(pid=child_of(pane.pid))
    editors = sandbox.client(pid=server.pane.pid, entrypoint="claude-vscode")
    inherited = sandbox.client(env=pane.env)
    closed = sandbox.client(env=pane.env | {"TMUX_PANE": "%99"})
    unasked = sandbox.client(env={"TMUX": f"{sandbox.tmp}/gone,1,0", "TMUX_PANE": "%7"})
    without = dict.fromkeys((editors.pid, inherited.pid, closed.pid))
    assert panes() == {inside.pid: pane.id, unasked.pid: "%7", **without}


@pytest.mark.parametrize(("rows_fewer", "has_it"), [(0, True), (2, False)], ids=["sudo", "editor"])
def test_a_terminal_inside_the_pane_counts_only_if_it_fills_it(sandbox, server, rows_fewer, has_it):
    pane = server.new_pane(sys.executable, "-c", _RELAY, str(rows_fewer))
    client = sandbox.client(pid=child_of(pane.pid))
    assert panes() == {client.pid: pane.id if has_it else None}


@pytest.fixture
def job(sandbox):
    """A job id that no other test has, since all search one process table."""
    (sandbox.home / "attach").write_text("echo attached; read -r _")
    return os.urandom(4).hex()


def attach(server, job):
    pane = server.new_pane("sh", "attach", job)
    pane.wait_for_text("attached")
    return pane


def test_a_background_session_has_the_pane_in_which_it_is_attached(sandbox, server, job):
    client = sandbox.client("waiting", env=server.pane.env, kind="bg", jobId=job, unwatched=True)
    assert panes() == {client.pid: None}
    attach(server, "ffffffff")
    pane = attach(server, job)
    client.update(unwatched=None)
    assert panes() == {client.pid: pane.id}
    assert sandbox.run("jump").returncode == 0
    assert server.format("#{pane_id}") == pane.id
    pane.keys("Enter")
    wait_for(lambda: panes() == {client.pid: None})


def test_an_attach_is_found_though_no_refresh_saw_the_job_unwatched(sandbox, server, job):
    client = sandbox.client("waiting", kind="bg", jobId=job)  # the flag comes a moment after the entry
    assert panes() == {client.pid: None}
    client.update(unwatched=True)
    pane = attach(server, job)
    client.update(unwatched=None)
    assert panes() == {client.pid: pane.id}


def test_an_attach_is_found_though_the_job_never_said_unwatched(sandbox, server, job):
    client = sandbox.client("waiting", kind="bg", jobId=job)
    assert panes() == {client.pid: None}
    pane = attach(server, job)
    (journal := sandbox.claude_dir / "daemon/attach-journal").mkdir(parents=True)
    (journal / "91ac3702.json").write_text("{}")
    assert panes() == {client.pid: pane.id}


def test_what_an_attach_has_forked_is_not_taken_for_it(sandbox, server, job):
    (sandbox.home / "attach").write_text("sleep 0.05; (echo attached; read -r _); read -r _")
    pane = attach(server, job)
    assert len(psutil.Process(pane.pid).children()) == 1
    assert locate._find_attached(job) == pane.pid


@pytest.mark.parametrize("refreshes_between", [False, True])
def test_a_second_attach_is_found_after_the_first_has_ended(sandbox, server, job, refreshes_between):
    first = attach(server, job)
    client = sandbox.client("waiting", kind="bg", jobId=job)
    assert panes() == {client.pid: first.id}
    first.keys("Enter")
    wait_for(lambda: not psutil.pid_exists(first.pid))
    if refreshes_between:  # before the client has noticed
        assert panes() == {client.pid: None}
    client.update(unwatched=True)
    second = attach(server, job)
    client.update(unwatched=None)
    assert panes() == {client.pid: second.id}


class TestHelpers:
    def finish(self, sandbox, **options):
        snapshot()  # a turn that ends before the first run is no news
        client = sandbox.client("idle", entrypoint="sdk-ts", **options)
        client.transcript.reply("Shall I store this?")
        (session,) = (each for each in snapshot()["sessions"] if each["pid"] == client.pid)
        return client, (session["need"], bool(session["pane"]))

    def test_one_that_claims_a_sessions_pane_is_no_news_even_once_that_has_gone(self, sandbox, server):
        parent = sandbox.client("busy", pid=server.pane.pid)
        helper, shown = self.finish(sandbox, env=server.pane.env)
        assert shown == (None, False)
        parent.exit()
        assert only_session()["need"] is None
        helper.set_status("busy")
        helper.kill()
        assert snapshot()["died"] == []

    def test_one_that_descends_from_a_session_is_no_news(self, sandbox):
        parent = sandbox.start("sh", "-c", "sleep 600; :")
        sandbox.client("busy", pid=parent.pid)
        assert self.finish(sandbox, pid=child_of(parent.pid))[1] == (None, False)

    def test_any_other_sdk_session_is_an_ordinary_one(self, sandbox, server):
        sandbox.client("busy", pid=server.new_pane().pid)
        assert self.finish(sandbox, pid=server.pane.pid)[1] == ("asks", True)
