"""Sessions in another pid namespace that shares the profile."""

import os
import sys

import psutil
import pytest

from ccstatus.model import sessions
from ccstatus.sources.claude import containers
from tests.support.in_process import only_session, snapshot
from tests.support.sandbox import has_ended, require, wait_for
from tests.support.tmux import Tmux

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs pid namespaces")


@pytest.fixture
def unshare(sandbox):
    argv = (require("unshare"), "--map-root-user", "--pid", "--kill-child")
    if sandbox.execute(*argv, "true").returncode:
        pytest.skip("needs permission to make namespaces")
    return argv


def first_process_under(pid):
    (inside,) = wait_for(psutil.Process(pid).children)
    wait_for(lambda: inside.name() == "sleep")
    return inside


def client_in(sandbox, inside, **fields):
    """A blocked session whose entry calls that process pid 1."""
    client = sandbox.client("busy", pid=inside.pid)
    client.entry_path = client.entry_path.rename(client.entry_path.with_name("1.json"))
    client.update(**{"pid": 1, "pidDomain": f"linux::{os.readlink(f'/proc/{inside.pid}/ns/pid')}"} | fields)
    client.ask("Bash", {"command": "deploy"})
    return client


def test_it_is_an_ordinary_session_whose_process_is_looked_for_once(sandbox, unshare, monkeypatch):
    inside = first_process_under(sandbox.start(*unshare, "sleep", "600").pid)
    client = client_in(sandbox, inside)
    session = only_session()
    assert (session["need"], session["pid"]) == ("blocked", inside.pid)
    assert session["key"] == sessions.key(client.entry["pidDomain"], 1, client.entry["procStart"])

    monkeypatch.setattr(containers, "_by_start", None)
    client.set_status("busy")
    assert only_session()["state"] == "working"
    inside.kill()
    wait_for(lambda: has_ended(inside))
    assert (snapshot()["sessions"], [dead["id"] for dead in snapshot()["died"]]) == ([], [client.session_id])


@pytest.mark.parametrize("other", [{"procStart": "1"}, {"pidDomain": "linux::pid:[1]"}])
def test_one_that_is_not_found_is_unknown_and_counts_while_it_waits(sandbox, unshare, other):
    client = client_in(sandbox, first_process_under(sandbox.start(*unshare, "sleep", "600").pid), **other)
    assert (only_session()["state"], only_session()["may_be_blocked"]) == ("unknown", True)
    client.set_status("waiting", "dialog open")
    assert (only_session()["state"], only_session()["may_be_blocked"]) == ("unknown", False)


def test_a_mark_takes_one_that_is_not_found_off_the_line_until_its_next_prompt(sandbox):
    client = sandbox.client("busy", pidDomain="linux::pid:[1]")
    client.ask("Bash", {"command": "deploy"}, age=10)
    assert sandbox.line() == "1 may be blocked"
    sandbox.run("mark")
    assert sandbox.line() == ""
    client.ask("Bash", {"command": "deploy"})
    assert sandbox.line() == "1 may be blocked"


@pytest.mark.slow
def test_a_sandbox_with_a_cleared_environment_has_the_pane_that_started_it(sandbox, unshare):
    pane = Tmux(sandbox).new_pane(*unshare, "env", "-i", require("setsid"), require("sleep"), "600")
    client_in(sandbox, first_process_under(pane.pid))
    assert only_session()["pane"]["id"] == pane.id
