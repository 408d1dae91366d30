"""Messages, put-off announcements, bells and pane marks, on real tmux."""

import json
import time
from unittest import mock

import pytest

from ccstatus import probes
from ccstatus.alerts import announce, leases
from ccstatus.reading.scan import FOREVER
from ccstatus.store import seen_snoozed
from tests.support import awkward
from tests.support.alerts import blocked
from tests.support.sandbox import CCSTATUS, wait_for
from tests.support.tmux import Tmux

pytestmark = pytest.mark.slow

AWKWARD = " ".join((*awkward.FOR_TMUX, "$HOME \\n 日本 #;"))


@pytest.fixture
def server(sandbox, tmux_binary):
    return Tmux(sandbox, tmux_binary, size=(240, 10))


def blocked_in(pane, command="deploy staging"):
    return blocked(pane.server.sandbox, command, env=pane.env)


def messages_shown(server):
    return [line for line in server("show-messages").split("\n") if " message: Claude" in line]


def mark(pane):
    return pane.format("#{@ccstatus-state}")


def test_every_client_gets_the_message_once_with_its_text_intact(sandbox, alerts, server):
    terminals = [server.attach(), server.attach()]
    blocked_in(server.new_pane(), AWKWARD)
    alerts.settle(server.env)
    for terminal in terminals:
        terminal.wait_for_text(f"Claude blocked in shop: approve Bash: {AWKWARD}")
    alerts.settle({"PATH": server.env["PATH"]})
    assert len(messages_shown(server)) == 2
    assert not list(sandbox.root.rglob("ran"))


def test_a_tmux_that_cannot_name_a_client_still_shows_the_message(sandbox, alerts):
    server = Tmux(sandbox)
    terminal = server.attach()
    blocked_in(server.new_pane())
    alerts.settle(alerts.program("tmux", f'case "$*" in *" -c "*) exit 1; esac; exec {server.binary} "$@"'))
    terminal.wait_for_text("Claude blocked")


def test_a_message_that_tmux_refuses_is_named(sandbox, alerts):
    server = Tmux(sandbox)
    server.attach()
    blocked_in(server.new_pane())
    alerts.settle(
        alerts.program("tmux", f'case "$*" in *blocked\\ in*) exit 1; esac; exec {server.binary} "$@"')
    )
    assert alerts.failures() == {"tmux": "tmux: exit status 1"}


def test_the_message_swallows_no_key(alerts, server):
    terminal = server.attach()
    blocked_in(server.new_pane())
    alerts.settle(server.env)
    terminal.wait_for_text("Claude blocked")
    terminal.type("hello")
    server.pane.wait_for_text("hello")


def test_a_watcher_outside_tmux_reaches_each_server_that_holds_a_session(sandbox, alerts, tmux_binary):
    servers = [Tmux(sandbox, tmux_binary), Tmux(sandbox, tmux_binary)]
    terminals = [server.attach() for server in servers]
    sandbox.client("idle", "/home/dev/blog", env=servers[0].pane.env)
    blocked_in(servers[1].new_pane())
    alerts.settle({"PATH": servers[0].env["PATH"]})
    for terminal in terminals:
        terminal.wait_for_text("Claude blocked in shop")


def test_a_pane_in_view_puts_the_announcement_off_until_the_person_leaves(sandbox, alerts):
    server = Tmux(sandbox)
    terminal, elsewhere = server.attach(), server.new_pane()
    terminal.type("x")
    blocked_in(server.pane)
    alerts.refresh(server.env)
    (lease,) = sandbox.state_dir.glob("announced/*-command.json.lease")
    taken = lease.stat().st_mtime_ns
    wait_for(lambda: lease.stat().st_mtime_ns != taken)  # the child has looked, and waits
    assert alerts.messages() == []
    assert alerts.decide(env=server.env)[0] == 0
    server("select-window", "-t", elsewhere.id)
    terminal.wait_for_text("Claude blocked in shop")
    alerts.wait_for_children()
    assert len(alerts.messages()) == 1


def test_a_pane_in_view_counts_for_thirty_seconds_after_the_last_key(sandbox, server):
    server.attach()
    last_key = int(server("list-clients", "-F", "#{client_activity}"))
    session = {"host": None, "pane": {"socket": str(server.socket), "id": server.pane.id}}
    twenty_seconds_on = mock.patch.object(time, "time", return_value=last_key + 20)
    with mock.patch.dict("os.environ", server.env), twenty_seconds_on:
        assert 10 <= announce._seconds_attentive(session) < 20
        assert announce._seconds_attentive(session | {"host": "devbox"}) <= 0


def test_the_bell_flags_the_session_s_window(sandbox, alerts, server):
    alerts.configure(bell=True)
    pane = server.new_pane()
    blocked(sandbox, pid=pane.pid)
    alerts.settle(server.env)
    wait_for(lambda: pane.format("#{window_bell_flag}") == "1")


def test_a_session_without_a_terminal_rings_the_tmux_clients(sandbox, alerts):
    alerts.configure(bell=True)
    server = Tmux(sandbox)
    terminal = server.attach()
    blocked(sandbox, pid=sandbox.start("sleep", "600", start_new_session=True).pid)
    alerts.settle(server.env)
    wait_for(lambda: terminal.format("#{window_bell_flag}") == "1")


def test_the_pane_s_mark_follows_the_session_and_goes_with_it(sandbox, alerts, server):
    pane = server.new_pane()
    shop = sandbox.client("idle", env=pane.env)

    def marked():
        alerts.settle(server.env)
        return mark(pane)

    assert marked() == "idle"
    shop.transcript.prompt()
    shop.set_status("busy")
    assert marked() == "working"
    shop.set_status("waiting")
    assert marked() == "blocked"
    shop.transcript.api_error()
    shop.set_status("idle")
    assert marked() == "error"
    shop.transcript.prompt()
    shop.transcript.reply()
    assert marked() == "done"
    sandbox.line("--viewing", pane.id, env=server.env)
    assert marked() == "idle"
    shop.kill()
    assert marked() == ""
    assert not list(sandbox.state_dir.glob("mirrored/*"))


def test_only_a_mark_that_has_changed_is_set(sandbox, alerts):
    server = Tmux(sandbox)
    steady, moving = server.new_pane(), server.new_pane()
    sandbox.client("idle", env=steady.env)
    shop = sandbox.client("idle", env=moving.env)
    alerts.settle()
    assert alerts.decide() == (0, FOREVER)
    server("set-option", "-p", "-t", steady.id, "@ccstatus-state", "untouched")
    shop.set_status("busy")
    alerts.settle()
    assert (mark(steady), mark(moving)) == ("untouched", "working")


def test_a_shared_pane_shows_its_most_urgent_session_that_is_not_snoozed(sandbox, alerts):
    server = Tmux(sandbox)
    pane = server.new_pane()
    blocked_in(pane)
    report = {"id": "s1", "agent": "opencode", "pid": pane.pid, "state": "working"}
    sandbox.output(CCSTATUS, "report", stdin=json.dumps(report))
    alerts.settle()
    assert mark(pane) == "blocked"
    seen_snoozed.snooze(sandbox.snapshot()["sessions"][0], probes.now_ms() + 600_000)
    alerts.settle()
    assert mark(pane) == "working"


def test_a_server_that_cannot_be_reached_is_named_and_not_tried_again(sandbox, alerts):
    sandbox.client("idle", env={"TMUX": f"{sandbox.root}/gone,1,0", "TMUX_PANE": "%1"})
    alerts.settle()
    assert list(alerts.failures()) == ["panes"]
    assert alerts.decide(later=2 * leases.TERM_MS // 1000) == (0, FOREVER)


def test_a_damaged_note_is_made_again(sandbox, alerts):
    server = Tmux(sandbox)
    shop = sandbox.client("idle", env=server.pane.env)
    alerts.settle()
    (note,) = sandbox.state_dir.glob("mirrored/*")
    note.write_bytes(b'{"shown": [\xff')
    shop.set_status("busy")
    alerts.settle()
    assert mark(server.pane) == "working"
    assert alerts.decide() == (0, FOREVER)
