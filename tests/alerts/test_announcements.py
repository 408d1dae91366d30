"""What is announced, and that it is announced once."""

import errno
import json
import os
import subprocess
import time
from unittest import mock

import pytest

from ccstatus import collect, probes
from ccstatus.alerts import announce, claims, events, leases, routes
from ccstatus.model import sessions
from ccstatus.reading.scan import FOREVER
from ccstatus.store import seen_snoozed
from tests.support import remotes
from tests.support.alerts import blocked
from tests.support.sandbox import CCSTATUS, wait_for

BLOCKED = "Claude blocked in shop: approve Bash: deploy staging"
NOTHING_TO_DO = (0, FOREVER)


def test_twenty_refreshes_at_once_announce_once(sandbox, alerts):
    blocked(sandbox)
    bars = [
        sandbox.start(CCSTATUS, "--notify", "--max-width", str(80 + n), stdout=subprocess.PIPE)
        for n in range(20)
    ]
    assert all(b"shop" in bar.stdout.read() for bar in bars)
    alerts.settle()
    assert alerts.messages() == [BLOCKED]


def test_the_claim_holds_when_a_lease_is_lost(sandbox, alerts):
    blocked(sandbox)
    result = collect.result()
    (event,) = events.standing(result["snapshot"]["sessions"])
    (route,) = routes.reachable([], result["settings"]["notify"])
    alerts.settle()
    announce.run(str(sandbox.state_dir), event, route)
    assert alerts.messages() == [BLOCKED]


def test_the_command_gets_the_event_as_json(sandbox, alerts):
    blocked(sandbox)
    alerts.settle()
    (session,) = sandbox.snapshot()["sessions"]
    assert alerts.events() == [
        {"event": "blocked", "message": BLOCKED, "since": session["since"], "session": session}
    ]


def test_nothing_is_announced_without_the_flag(sandbox, alerts):
    blocked(sandbox)
    sandbox.line()
    assert (alerts.claims(), alerts.messages()) == ([], [])


def test_a_wait_that_comes_again_is_new_and_its_claims_do_not_pile_up(sandbox, alerts):
    shop = blocked(sandbox)
    for _ in range(2):
        alerts.settle()
        shop.set_status("waiting")
    alerts.settle()
    assert alerts.messages() == [BLOCKED] * 3
    assert alerts.decide() == NOTHING_TO_DO
    assert len(alerts.claims()) == 1


def test_a_label_that_becomes_exact_is_not_new(sandbox, alerts):
    shop = sandbox.client("waiting")
    alerts.settle()
    payload = {"hook_event_name": "PermissionRequest", "session_id": shop.session_id, "tool_name": "Bash"}
    sandbox.run("hook", stdin=json.dumps(payload | {"tool_input": {"command": "make"}}))
    assert "approve Bash: make" in alerts.refresh()
    alerts.settle()
    assert alerts.messages() == ["Claude blocked in shop: needs permission"]


def test_what_is_older_than_the_first_run_is_not_announced(sandbox, alerts):
    sandbox.client("busy").ask("Bash", {"command": "ls"}, age=60)
    assert alerts.decide() == NOTHING_TO_DO


def test_a_wait_that_is_answered_within_the_delay_is_not_announced(sandbox, alerts):
    alerts.configure(delay=600)
    shop = blocked(sandbox)
    assert alerts.decide() == (0, shop.entry["statusUpdatedAt"] + 600_000)
    shop.set_status("busy")
    assert alerts.decide(later=601) == NOTHING_TO_DO


def test_the_watcher_announces_when_the_delay_runs_out(sandbox, alerts):
    alerts.configure(delay=0.5)
    sandbox.start(CCSTATUS, "--watch", "--notify", stdout=subprocess.DEVNULL)
    blocked(sandbox)
    assert wait_for(alerts.messages) == [BLOCKED]
    alerts.wait_for_children()


def test_a_snoozed_session_is_quiet_until_the_snooze_ends(sandbox, alerts):
    blocked(sandbox)
    (session,) = sandbox.snapshot()["sessions"]
    seen_snoozed.snooze(session, probes.now_ms() + 600_000)
    assert alerts.decide() == NOTHING_TO_DO
    seen_snoozed.snooze(session, 1)
    alerts.settle()
    assert alerts.messages() == [BLOCKED]


def test_an_error_is_announced_once_though_a_command_hides_it_for_a_while(sandbox, alerts):
    shop = sandbox.client("busy")
    shop.transcript.prompt()
    shop.transcript.api_error(429, "You've hit your limit")
    for status in ("idle", "busy", "idle"):
        shop.set_status(status)
        alerts.settle()
    (event,) = alerts.events()
    assert event["event"] == "error"
    assert event["message"] == f"Claude failed in shop: {event['session']['error']}"


def test_finished_turns_and_failed_tasks_are_announced_by_choice(sandbox, alerts):
    shop = sandbox.client("busy")
    shop.transcript.prompt()
    good, bad = shop.transcript.shell("Lint", "make lint"), shop.transcript.shell("Build the site", "make")
    shop.transcript.finish(good, delivery="mid_turn")
    shop.transcript.finish(bad, "failed", delivery="mid_turn")
    shop.transcript.reply()
    shop.set_status("idle")
    assert alerts.decide() == NOTHING_TO_DO
    alerts.configure(failed_tasks=True)
    alerts.settle()
    alerts.configure(failed_tasks=True, finished=True)
    alerts.settle()
    assert alerts.messages() == ["Claude task failed in shop: Build the site", "Claude finished in shop"]


def test_another_agent_is_announced_the_same_way(sandbox, alerts):
    report = {"id": "s1", "agent": "opencode", "pid": os.getpid(), "state": "blocked", "cwd": "/src/shop"}
    waits = [{"kind": "question", "label": "Which port?"}]
    sandbox.output(CCSTATUS, "report", stdin=json.dumps(report | {"waits": waits}))
    alerts.settle()
    assert alerts.messages() == ["opencode blocked in shop: Which port?"]


def test_a_burst_is_announced_in_full(sandbox, alerts):
    for number in range(10):
        blocked(sandbox, cwd=f"/home/dev/shop{number}")
    wait_for(lambda: alerts.settle() or len(alerts.messages()) >= 10)
    assert len(set(alerts.messages())) == len(alerts.messages()) == 10


def test_claims_go_with_their_session(sandbox, alerts):
    shop = blocked(sandbox)
    alerts.settle()
    (claim,) = alerts.claims()
    assert json.loads(claim.read_bytes())["version"] == 1
    shop.kill()
    alerts.settle()
    assert alerts.claims() == []


def test_a_bar_that_reads_other_roots_leaves_the_claims_alone(sandbox, alerts):
    work = {"CLAUDE_CONFIG_DIR": sandbox.root / "work"}
    blocked(sandbox, root=work["CLAUDE_CONFIG_DIR"])
    alerts.settle(work)
    sandbox.client("idle", "/home/dev/blog")
    alerts.settle()
    alerts.settle(work)
    assert alerts.messages() == [BLOCKED]


def remote_session(id="s1", since=1000):
    session = sessions.new_session(
        sessions.key("devbox", id), "opencode", id, 4_000_000, "/src/shop", "blocked", since
    )
    return sessions.tidy(session | {"host": "devbox"}, hide_labels=False)


@pytest.mark.parametrize(
    ("in_sight", "now", "kept"),
    [([], 2000, True), ([remote_session("s2")], 2000, False), ([], 2000 + events.OLDEST_MS, False)],
    ids=["host-dropped-out", "host-lists-others", "a-week-later"],
)
def test_a_remote_claim_outlasts_its_host_but_not_its_session(tmp_path, in_sight, now, kept):
    (event,) = events.standing([remote_session()])
    claim = tmp_path / claims.name(event, {"name": "command"})
    assert claims.take(str(claim), event["session"])
    claims.sweep(str(tmp_path), in_sight, events.standing(in_sight), now)
    assert claim.exists() == kept


def test_a_host_that_drops_out_and_comes_back_repeats_nothing(sandbox, alerts):
    answer, away = sandbox.root / "snapshot.json", sandbox.root / "away.json"
    at_home = remote_session(since=probes.now_ms()) | {"host": None}
    answer.write_text(json.dumps({"schema": 1, "sessions": [at_home]}))
    alerts.configure(f'[[remote]]\nhost = "devbox"\ncommand = ["cat", "{answer}"]')
    sandbox.callback(remotes.stop_fetchers, sandbox)
    wait_for(lambda: alerts.refresh() and alerts.messages())
    answer.rename(away)
    wait_for(lambda: "shop" not in alerts.refresh())
    away.rename(answer)
    wait_for(lambda: "shop" in alerts.refresh())
    alerts.wait_for_children()
    assert alerts.messages() == ["opencode blocked in shop@devbox: needs you"]


def test_a_waiting_notification_starts_no_fetcher_and_goes_with_the_last_one(sandbox, alerts):
    at_home = remote_session(since=probes.now_ms()) | {"host": None}
    command = json.dumps(["echo", json.dumps({"schema": 1, "sessions": [at_home]})])
    alerts.configure(f'[[remote]]\nhost = "devbox"\ncommand = {command}')
    sandbox.callback(remotes.stop_fetchers, sandbox)
    shown = sandbox.root / "shown"
    env = alerts.program("notify-send", f"touch {shown}; exec sleep 600")
    wait_for(lambda: alerts.refresh(env | {"DBUS_SESSION_BUS_ADDRESS": "unused"}) and shown.exists())
    (fetcher,) = remotes.fetchers(sandbox)
    (lock,) = remotes.files(sandbox, ".lock")
    os.utime(lock, (0, 0))
    wait_for(lambda: not remotes.runs(fetcher))
    alerts.wait_for_children()
    assert lock.stat().st_mtime == 0


def test_a_wait_from_the_future_does_not_wait_for_the_clock(sandbox, alerts):
    sandbox.client("busy").set_status("waiting", age=-3600)
    assert alerts.decide()[0] == 1


def test_with_nothing_new_a_refresh_imports_nothing_slow(sandbox, alerts):
    blocked(sandbox)
    alerts.settle()
    assert alerts.decide(later=3600) == NOTHING_TO_DO
    decide = "from ccstatus import alerts, cache, collect; s = cache.load(); import sys; "
    decide += f"alerts.dispatch(collect.unpack(s), {probes.now_ms()}); print(*sys.modules)"
    imported = sandbox.output(CCSTATUS.with_name("python"), "-c", decide).split()
    assert "ccstatus.alerts.claims" in imported
    assert not {"subprocess", "orjson", "json", "psutil", "hashlib", "typing"} & set(imported)


def test_a_refresh_that_was_killed_before_its_child_began_loses_nothing(sandbox, alerts):
    blocked(sandbox)
    assert alerts.decide()[0] == 1  # takes the lease, and starts nothing
    started, wake = alerts.decide()
    assert started == 0
    assert wake <= probes.now_ms() + leases.TERM_MS
    (lease,) = alerts.leases()
    os.utime(lease, (0, time.time() - leases.TERM_MS / 1000))
    wait_for(lambda: alerts.refresh() and alerts.messages())
    alerts.wait_for_children()


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC], ids=os.strerror)
def test_what_could_not_be_recorded_is_not_announced(sandbox, alerts, code):
    blocked(sandbox)
    with mock.patch.object(leases, "private", side_effect=OSError(code, os.strerror(code))):
        assert alerts.decide()[0] == 0
    assert alerts.decide()[0] == 1


def test_damaged_and_stray_files_repeat_nothing(sandbox, alerts):
    shop = blocked(sandbox)
    alerts.settle()
    (claim,) = alerts.claims()
    claim.write_bytes(b"\0\xff")
    claim.with_name("notes-to-self.txt").touch()
    assert alerts.decide() == NOTHING_TO_DO
    shop.kill()
    assert alerts.decide() == NOTHING_TO_DO


def test_a_failing_command_is_named_and_not_tried_again(sandbox, alerts):
    alerts.configure(command=["sh", "-c", "echo no network >&2; exit 1"])
    shop = blocked(sandbox)
    alerts.settle()
    assert alerts.failures() == {"command": "sh: no network"}
    assert alerts.decide(later=60, env={"PATH": "/bin"}) == NOTHING_TO_DO
    alerts.configure()
    shop.set_status("waiting")
    alerts.settle()
    assert (alerts.messages(), alerts.failures()) == ([BLOCKED], {})


def test_a_command_that_one_bar_cannot_find_is_left_to_another(sandbox, alerts):
    alerts.configure(command=["push"])
    blocked(sandbox)
    alerts.settle()
    assert alerts.failures() == {"command": "push: not found, or not executable"}
    assert alerts.decide(later=60) == NOTHING_TO_DO
    alerts.settle(alerts.program("push", f"cat >> {alerts.log}") | {"DISPLAY": ":another-bar"})
    assert (alerts.messages(), alerts.failures()) == ([BLOCKED], {})


def test_a_slow_channel_holds_up_neither_the_line_nor_the_others(sandbox, alerts):
    gate = sandbox.root / "gate"
    os.mkfifo(gate)
    slow_desktop = alerts.program("notify-send", f"cat {gate}")
    blocked(sandbox)
    assert "shop" in alerts.refresh(slow_desktop | {"DBUS_SESSION_BUS_ADDRESS": "unused"})
    assert wait_for(alerts.messages) == [BLOCKED]
    gate.write_text("")
    alerts.wait_for_children()
