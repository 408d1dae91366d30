"""Messages, put-off announcements, bells and pane marks, on real tmux."""

import json
import os
import re
import signal
import sys
from unittest import mock

import pytest

from ccstatus import probes
from ccstatus.alerts import worker
from ccstatus.reading.scan import FOREVER
from ccstatus.store import marks
from ccstatus.system import process
from tests.support import awkward
from tests.support.alerts import blocked
from tests.support.programs import fake_program
from tests.support.sandbox import CCSTATUS, wait_for
from tests.support.tmux import Tmux

pytestmark = pytest.mark.slow

AWKWARD = " ".join((*awkward.FOR_TMUX, "$HOME \\n 日本 #;"))


@pytest.fixture
def server(sandbox, tmux_binary):
    return Tmux(sandbox, tmux_binary, size=(240, 10))


def blocked_in(pane, command="deploy staging"):
    return blocked(pane.server.sandbox, command, pid=pane.pid)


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


@pytest.mark.parametrize(
    ("config", "notify", "count"),
    [
        ("set -g status-right '#(: ccstatus --format tmux)'", {}, 0),
        ("set -g @ccstatus_shown '#{==:#{status},on}'", {}, 0),
        ("set -g status-right '#(: ccstatus)'", {"tmux": True}, 1),
        ("set -g status-right '#(: ccstatus)'; set -g status off", {}, 1),
        ("set -g status-right '#(:) #{ccstatus}'", {}, 1),
        ("", {"tmux": False}, 0),
    ],
    ids=["by hand", "plugin", "asked for", "no status line", "plugin not loaded", "off"],
)
def test_no_message_hides_the_module(sandbox, alerts, tmux_binary, config, notify, count):
    alerts.configure(**notify)
    server = Tmux(sandbox, tmux_binary, config=config)
    server.attach()
    blocked_in(server.new_pane())
    alerts.settle(server.env)
    assert (len(messages_shown(server)), len(alerts.messages()), alerts.failures()) == (count, 1, {})


def test_a_burst_is_one_message_and_one_call_for_the_marks(sandbox, alerts):
    server = Tmux(sandbox)
    server.attach()
    panes = [server.new_pane() for _ in range(5)]
    for number, pane in enumerate(panes):
        blocked(sandbox, cwd=f"/home/dev/shop{number}", pid=pane.pid)
    calls = fake_program(sandbox, "tmux", f'exec {server.binary} "$@"')
    alerts.settle()
    assert re.search(r"message: 5 sessions need you: shop., shop., shop. and 2 more", server("show-messages"))
    assert [mark(pane) for pane in panes] == ["blocked"] * 5
    assert sum("@ccstatus-state" in call for call in calls()) == 1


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
    sandbox.client("idle", "/home/dev/blog", pid=servers[0].pane.pid)
    blocked_in(servers[1].new_pane())
    alerts.settle({"PATH": servers[0].env["PATH"]})
    for terminal in terminals:
        terminal.wait_for_text("Claude blocked in shop")


@pytest.mark.parametrize("leaves_by", ["another window", "another application"])
def test_a_pane_in_view_puts_the_announcement_off_until_the_person_leaves(sandbox, alerts, leaves_by):
    server = Tmux(sandbox, config="set -g focus-events on")
    terminal, elsewhere = server.attach(), server.new_pane()
    terminal.type("\x1b[Ix")
    server.pane.wait_for_text("x")
    blocked_in(server.pane)
    calls = fake_program(sandbox, "tmux", f'exec {server.binary} "$@"')
    alerts.refresh()
    wait_for(lambda: sum("client_activity" in call[-1] for call in calls()) > 1)  # it looks again and again
    assert (alerts.messages(), len(alerts.workers())) == ([], 1)
    if leaves_by == "another window":
        server("select-window", "-t", elsewhere.id)
    else:
        terminal.type("\x1b[O")
    wait_for(alerts.messages, timeout=20)  # well before the last key is 30 s old
    alerts.wait_for_workers()
    assert (len(alerts.messages()), len(messages_shown(server))) == (1, 1)


@pytest.mark.parametrize(("seconds", "counts"), [(20, True), (40, False)])
def test_a_pane_in_view_counts_for_thirty_seconds_after_the_last_key(server, seconds, counts):
    server.attach().type("\x1b[Ix")
    server.pane.wait_for_text("x")
    last_key = int(server("list-clients", "-F", "#{client_activity}"))
    with mock.patch.dict(os.environ, server.env):
        assert (server.pane.id in worker.attended_panes(str(server.socket), last_key + seconds)) == counts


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
    shop = sandbox.client("idle", pid=pane.pid)

    def marked():
        alerts.settle(server.env)
        return pane.format("#{@ccstatus-state} #{@ccstatus-detail}").strip()

    assert marked() == "idle"
    shop.transcript.prompt()
    shop.set_status("busy")
    assert marked() == "working"
    shop.set_status("waiting")
    assert marked() == "blocked"
    shop.transcript.api_error(500)
    shop.set_status("idle")
    assert marked() == "error"
    sandbox.line("--viewing", pane.id, env=server.env)
    assert marked() == "idle"
    shop.transcript.prompt()
    shop.transcript.usage_limit(3600)
    assert marked() == "error limit"
    shop.transcript.prompt()
    shop.transcript.reply("Shall I go on?")
    assert marked() == "done asks"
    shop.transcript.prompt()
    shop.transcript.reply()
    assert marked() == "done"
    shop.transcript.finish(shop.transcript.shell("Build", "make"), "failed")
    shop.transcript.reply()
    assert marked() == "done task-failed"
    sandbox.line("--viewing", pane.id, env=server.env)
    assert marked() == "idle"
    shop.exit()
    assert marked() == ""
    assert not list(sandbox.state_dir.glob("mirrored/*"))


def test_only_a_mark_that_has_changed_is_set(sandbox, alerts):
    server = Tmux(sandbox)
    steady, moving = server.new_pane(), server.new_pane()
    sandbox.client("idle", pid=steady.pid)
    shop = sandbox.client("idle", pid=moving.pid)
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
    marks.snooze(sandbox.snapshot()["sessions"][0], probes.now_ms() + 600_000)
    alerts.settle()
    assert mark(pane) == "working"


def test_marks_are_set_and_removed_once_a_stalled_server_answers_again(sandbox, alerts):
    server = Tmux(sandbox)
    shop = sandbox.client("idle", pid=server.pane.pid)
    alerts.settle()
    for change, expected in ((lambda: shop.set_status("busy"), "working"), (shop.exit, "")):
        away = server.socket.rename(sandbox.root / "away")
        change()
        alerts.settle()
        assert list(alerts.failures()) == ["panes"]
        away.rename(server.socket)
        alerts.settle_until(lambda: not alerts.failures())
        assert mark(server.pane) == expected


def test_a_slow_tmux_takes_its_marks_after_the_line_is_printed(sandbox, alerts):
    server = Tmux(sandbox)
    sandbox.client("busy", pid=server.pane.pid)
    slow = alerts.program(
        "tmux", f'case "$*" in *@ccstatus-state*) sleep 1;; esac; exec {server.binary} "$@"'
    )
    alerts.refresh(slow)
    assert mark(server.pane) == ""
    alerts.wait_for_workers()
    assert (mark(server.pane), alerts.failures()) == ("working", {})


def test_a_mark_is_set_again_if_a_call_that_failed_may_have_changed_it(sandbox, alerts):
    server = Tmux(sandbox)
    shop = sandbox.client("idle", pid=server.pane.pid)
    alerts.settle()
    shop.set_status("busy")
    alerts.settle(alerts.program("tmux", f'{server.binary} "$@"; exit 1'))
    assert mark(server.pane) == "working"
    shop.set_status("idle")
    alerts.settle()
    assert mark(server.pane) == "idle"


def test_the_marks_of_a_server_that_has_ended_are_forgotten(sandbox, alerts):
    server = Tmux(sandbox)
    shop = sandbox.client("idle", pid=server.pane.pid)
    alerts.settle()
    pid = int(server.format("#{pid}"))
    server("kill-server")
    wait_for(lambda: not process.birth(pid))
    shop.kill()
    alerts.settle()
    assert (alerts.failures(), alerts.decide()) == ({}, (0, FOREVER))


def test_a_worker_that_marks_and_notifies_imports_nothing_slow(sandbox, alerts):
    alerts.configure(command=[])
    server = Tmux(sandbox)
    blocked_in(server.pane)
    notifications = fake_program(sandbox, "notify-send")
    sandbox.snapshot()
    work = "import sys; from ccstatus import cache; from ccstatus.alerts import worker; "
    work += "worker.run(cache.load()); print(*sys.modules)"
    imported = sandbox.output(sys.executable, "-c", work, env={"DBUS_SESSION_BUS_ADDRESS": "unused"}).split()
    assert (mark(server.pane), len(wait_for(notifications))) == ("blocked", 1)
    assert "psutil" not in imported


def test_a_damaged_record_is_made_again(sandbox, alerts):
    server = Tmux(sandbox)
    shop = sandbox.client("idle", pid=server.pane.pid)
    alerts.settle()
    (record,) = sandbox.state_dir.glob("mirrored/*")
    record.write_bytes(b'{"shown": [\xff')
    shop.set_status("busy")
    alerts.settle()
    assert mark(server.pane) == "working"
    assert alerts.decide() == (0, FOREVER)


def test_a_death_together_with_its_server_leaves_no_failure(sandbox, alerts, server):
    alerts.configure(tmux=False)
    sandbox.client("busy", pid=server.pane.pid)
    alerts.settle(server.env)
    os.kill(int(server.format("#{pid}")), signal.SIGKILL)
    wait_for(lambda: not process.birth(server.pane.pid))
    alerts.settle_until(alerts.messages, server.env)
    assert (alerts.messages(), alerts.failures()) == (["Claude died mid-turn in shop"], {})
