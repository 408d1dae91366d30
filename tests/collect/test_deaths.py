"""Sessions whose process ends in mid-turn."""

import os
import time

import psutil
import pytest

from ccstatus import cache
from tests.support.alerts import Alerts
from tests.support.in_process import set_clock, snapshot
from tests.support.sandbox import CCSTATUS

SERVER = {"TMUX": f"/tmp/one,{os.getpid()},0"}


def died():
    return [session["short_name"] for session in snapshot()["died"]]


@pytest.fixture
def client(sandbox):
    made = sandbox.client("busy", "/home/dev/my api", env={**SERVER, "TMUX_PANE": "%3"})
    made.transcript.prompt()
    assert snapshot()["counts"]["working"] == 1
    return made


def test_a_death_outlasts_the_night_the_entry_and_the_cache(sandbox, client, monkeypatch):
    client.kill()
    assert sandbox.line() == "✗ my api: died mid-turn"
    resume = f"To resume: cd '/home/dev/my api' && claude --resume {client.session_id}"
    assert resume in sandbox.output(CCSTATUS, "list")
    client.entry_path.unlink()
    os.unlink(cache.file_path())
    set_clock(monkeypatch, 15 * 3600)
    assert (died(), snapshot()["sessions"]) == (["my api"], [])


@pytest.mark.parametrize(
    "settle",
    [
        lambda sandbox, client: sandbox.line("--viewing", "%3", env=SERVER),
        lambda sandbox, client: sandbox.output(CCSTATUS, "mark", "api"),
        lambda sandbox, client: sandbox.output(CCSTATUS, "jump"),
        lambda sandbox, client: sandbox.client("idle", sessionId=client.session_id),
    ],
    ids=["seen", "marked", "jumped to", "resumed"],
)
def test_a_death_goes_for_good(sandbox, client, settle):
    other_bar = {"CODEX_HOME": "/elsewhere"}  # has a cache of its own, which still has the session alive
    sandbox.line(env=other_bar)
    client.kill()
    assert died() == ["my api"]
    settle(sandbox, client)
    assert died() == []
    assert sandbox.line(env=other_bar) == ""
    assert not list(sandbox.state_dir.glob("died/*"))


def test_a_client_that_had_the_session_open_already_has_not_resumed_it(sandbox, client):
    sandbox.client("idle", sessionId=client.session_id)
    snapshot()
    client.kill()
    assert died() == died() == ["my api"]


def test_a_clean_exit_an_idle_client_and_a_stale_entry_are_no_deaths(sandbox, client):
    idle = sandbox.client("idle")
    snapshot()
    sandbox.client("busy").kill()
    client.exit()
    idle.kill()
    assert died() == []


def test_a_reboot_is_no_death(client, monkeypatch):
    client.kill()
    monkeypatch.setattr(psutil, "boot_time", lambda: time.time() + 1)
    assert died() == []


def test_ignore_applies_to_a_death(sandbox, client):
    client.kill()
    assert died() == ["my api"]
    sandbox.configure('ignore = ["my *"]')
    assert died() == []


def test_the_resume_command_names_another_profile(sandbox):
    client = sandbox.client("waiting", root=sandbox.home / ".claude-work")
    client.transcript.prompt()
    snapshot()
    client.kill()
    assert f"&& CLAUDE_CONFIG_DIR={sandbox.home}/.claude-work claude --resume" in sandbox.output(
        CCSTATUS, "list"
    )


def test_a_death_is_announced_once(sandbox):
    alerts = Alerts(sandbox)
    client = sandbox.client("busy")
    alerts.settle()
    client.kill()
    alerts.settle_until(alerts.events)
    sandbox.client("waiting", "/home/dev/blog")
    alerts.settle_until(lambda: alerts.events()[1:])
    alerts.settle()
    assert alerts.messages() == ["Claude died mid-turn in shop", "Claude blocked in blog: needs permission"]
    assert alerts.events()[0]["event"] == "died"


@pytest.mark.parametrize("is_noticed_first", [False, True])
def test_a_pane_of_a_later_tmux_server_is_not_its_pane(sandbox, is_noticed_first):
    socket = sandbox.tmp / "default"
    server = {"TMUX": f"{socket},{os.getpid()},0"}
    client = sandbox.client("busy", env={**server, "TMUX_PANE": "%0"})
    snapshot()
    client.kill()
    if is_noticed_first:
        assert died() == ["shop"]
    time.sleep(0.02)
    socket.touch()
    assert sandbox.line("--viewing", "%0", env=server) == "✗ shop: died mid-turn"
