"""What is announced, and that it is announced once."""

import json
import os
import resource
import subprocess
from unittest import mock

import pytest

from ccstatus import cache, collect, probes
from ccstatus.alerts import channels, events, records, worker
from ccstatus.model import sessions
from ccstatus.reading.scan import FOREVER
from ccstatus.render import words
from ccstatus.store import marks
from ccstatus.system import files, process, workers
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


def test_bars_with_different_environments_announce_once(sandbox, alerts):
    blocked(sandbox)
    paths = [f"{sandbox.env['PATH']}:/bar{number}" for number in range(4)]
    bars = [
        sandbox.start(CCSTATUS, "--notify", env={"PATH": path, "DISPLAY": path}, stdout=subprocess.DEVNULL)
        for path in paths
    ]
    assert [bar.wait() for bar in bars] == [0] * 4
    alerts.wait_for_workers()
    assert alerts.messages() == [BLOCKED]


def test_a_worker_with_an_outdated_plan_repeats_nothing(sandbox, alerts):
    blocked(sandbox)
    (outdated,), _ = channels.pending(collect.result(), probes.now_ms())
    alerts.settle()
    worker.Worker().attempt(outdated, collect.result())
    assert alerts.messages() == [BLOCKED]


def test_a_slow_command_holds_up_no_later_event(sandbox, alerts):
    gate = sandbox.root / "gate"
    script = f"pwd >> {alerts.log}; until [ -e {gate} ]; do sleep 0.05; done"
    alerts.configure(command=["sh", "-c", script])
    for count in (1, 2):
        blocked(sandbox, cwd=f"/home/dev/shop{count}")
        alerts.refresh()
        wait_for(lambda count=count: alerts.log.read_text() == count * "/\n", timeout=20)
    gate.touch()
    alerts.wait_for_workers()


def test_a_worker_that_is_done_spares_the_bar_a_second_look(sandbox, alerts):
    blocked(sandbox)
    alerts.settle()
    ((_, request),) = cache.saved_requests()
    (line,) = request["lines"].values()
    assert line["alerts_due"] - line["since"] > worker.RECHECK_MS


def test_a_death_is_announced_once_whatever_is_announced_after_it(sandbox, alerts):
    shop = sandbox.client("busy")
    shop.transcript.prompt()
    alerts.settle()
    shop.kill()
    alerts.settle_until(alerts.messages)
    blocked(sandbox, cwd="/home/dev/blog")
    alerts.settle()
    assert alerts.decide() == NOTHING_TO_DO
    assert [event["event"] for event in alerts.events()] == ["died", "blocked"]


def test_the_command_gets_the_event_as_json(sandbox, alerts):
    blocked(sandbox)
    alerts.settle()
    (session,) = sandbox.snapshot()["sessions"]
    about = {"since": session["since"], "session": session, "sessions": [session]}
    assert alerts.events() == [{"event": "blocked", "message": BLOCKED, **about}]


def test_nothing_is_announced_without_the_flag(sandbox, alerts):
    blocked(sandbox)
    sandbox.line()
    assert (alerts.sent(), alerts.messages()) == ([], [])


def test_a_wait_that_comes_again_is_new_and_its_records_do_not_pile_up(sandbox, alerts):
    shop = blocked(sandbox)
    for _ in range(2):
        alerts.settle()
        shop.set_status("waiting")
    alerts.settle()
    assert alerts.messages() == [BLOCKED] * 3
    assert alerts.decide() == NOTHING_TO_DO
    assert len(alerts.sent()) == 1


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


@pytest.mark.parametrize("is_answered", [False, True])
def test_a_worker_waits_out_a_short_delay_with_no_further_refresh(sandbox, alerts, is_answered):
    alerts.configure(delay=3)
    shop = blocked(sandbox)
    alerts.refresh()
    if is_answered:
        shop.set_status("busy")
    alerts.wait_for_workers()
    assert alerts.messages() == ([] if is_answered else [BLOCKED])


def test_the_watcher_announces_when_the_delay_runs_out(sandbox, alerts):
    alerts.configure(delay=0.5)
    sandbox.start(CCSTATUS, "--watch", "--notify", stdout=subprocess.DEVNULL)
    blocked(sandbox)
    assert wait_for(alerts.messages) == [BLOCKED]
    alerts.wait_for_workers()


def test_a_snoozed_session_is_quiet_until_the_snooze_ends(sandbox, alerts):
    blocked(sandbox)
    (session,) = sandbox.snapshot()["sessions"]
    marks.snooze(session, probes.now_ms() + 600_000)
    assert alerts.decide() == NOTHING_TO_DO
    marks.snooze(session, 1)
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
    assert alerts.messages() == [
        "Claude task failed in shop: make  # Build the site",
        "Claude finished in shop: Done.",
    ]


def test_a_finished_turn_is_announced_with_its_question(sandbox, alerts):
    alerts.configure(finished=True)
    shop = sandbox.client("idle")
    shop.transcript.prompt()
    shop.transcript.reply("Shall I delete the old file?")
    alerts.settle()
    (event,) = alerts.events()
    assert (event["event"], event["message"]) == (
        "finished",
        "Claude asks in shop: Shall I delete the old file?",
    )


def test_a_turn_whose_subagent_still_runs_is_not_announced(sandbox, alerts):
    alerts.configure(finished=True)
    shop = sandbox.client("idle")
    shop.transcript.prompt()
    shop.transcript.subagent()
    shop.transcript.reply()
    assert alerts.decide() == NOTHING_TO_DO


def test_hidden_labels_stay_out_of_announcements(sandbox, alerts):
    alerts.configure("hide_labels = true", finished=True)
    blocked(sandbox, "deploy secret")
    blog = sandbox.client("idle", "/home/dev/blog")
    blog.transcript.prompt()
    blog.transcript.reply("The secret is out.")
    alerts.settle()
    assert sorted(alerts.messages()) == [
        "Claude blocked in shop: needs permission",
        "Claude finished in blog",
    ]
    assert "secret" not in alerts.log.read_text()


def test_twelve_tasks_that_fail_together_are_twelve_events(sandbox, alerts):
    alerts.configure(failed_tasks=True)
    shop = sandbox.client("busy")
    shop.transcript.prompt()
    tasks = [shop.transcript.shell(f"Build {number}", "make") for number in range(24)]
    for number, task in enumerate(tasks):
        shop.transcript.finish(task, "failed" if number < 12 else "completed", delivery="mid_turn")
    alerts.settle()
    shop.clear()
    alerts.settle()
    assert sorted(alerts.messages()) == sorted(
        f"Claude task failed in shop: make  # Build {n}" for n in range(12)
    )


def stop_at_limit(sandbox, name, resets_at):
    report = {"id": name, "agent": "codex", "pid": os.getpid(), "state": "error", "name": name}
    sandbox.output(
        CCSTATUS, "report", stdin=json.dumps(report | {"error": "usage limit", "resets_at": resets_at})
    )


def test_a_usage_limit_is_announced_once_for_all_and_once_more_when_it_has_reset(sandbox, alerts):
    resets_at = probes.now_ms() + 3600_000
    later = resets_at + sessions.RESET_GRACE_MS
    stop_at_limit(sandbox, "shop", resets_at)
    stop_at_limit(sandbox, "blog", resets_at)
    alerts.settle()
    stop_at_limit(sandbox, "docs", resets_at)
    assert alerts.decide() == (0, later)
    result = collect.result()
    for session in result["snapshot"]["sessions"]:
        session["error_seen"] = True
    for now in (later, later + 5000):
        for job in channels.pending(result, now)[0]:
            worker.Worker().attempt(job, result)
    assert [(event["event"], event["message"]) for event in alerts.events()] == [
        ("error", f"Codex failed in shop, blog: limit until {words.clock(resets_at, resets_at)}"),
        ("limit_reset", "Codex can go on in shop, blog, docs: limit has reset, tell it to go on"),
    ]


def test_an_error_that_was_seen_is_not_announced(sandbox, alerts):
    shop = sandbox.client("idle")
    shop.transcript.prompt()
    shop.transcript.api_error(500)
    assert alerts.decide()[0] == 1
    marks.see(sandbox.snapshot()["sessions"][0])
    assert alerts.decide() == NOTHING_TO_DO


def test_another_agent_is_announced_the_same_way(sandbox, alerts):
    report = {"id": "s1", "agent": "opencode", "pid": os.getpid(), "state": "blocked", "cwd": "/src/shop"}
    waits = [{"kind": "question", "label": "Which port?"}]
    sandbox.output(CCSTATUS, "report", stdin=json.dumps(report | {"waits": waits}))
    alerts.settle()
    assert alerts.messages() == ["opencode blocked in shop: Which port?"]


def test_a_burst_is_announced_in_full_after_one_refresh(sandbox, alerts):
    # No command ends before all have started, so they must run side by side.
    wait_for_all = 'dd obs=1048576 >> "$0"; until [ "$(wc -l < "$0")" -ge 30 ]; do sleep 0.2; done'
    alerts.configure(command=["sh", "-c", wait_for_all, str(alerts.log)])
    for number in range(30):
        blocked(sandbox, cwd=f"/home/dev/shop{number}")
    alerts.settle()
    assert len(set(alerts.messages())) == len(alerts.messages()) == 30
    assert alerts.failures() == {}


@pytest.mark.parametrize(("later", "kept"), [(7200_000, True), (2000 + events.OLDEST_MS, False)])
def test_the_record_of_a_session_that_is_gone_stays_until_its_event_is_too_old(later, kept):
    now = probes.now_ms()
    (event,) = events.standing([remote_session(since=now)], now)
    records.add_sent([event], "command")
    records.sweep([remote_session("s2")], now + later)
    assert records.was_sent(event["key"], "command") == kept


def test_a_bar_that_reads_other_roots_leaves_the_records_alone(sandbox, alerts):
    work = {"CLAUDE_CONFIG_DIR": sandbox.root / "work"}
    blocked(sandbox, root=work["CLAUDE_CONFIG_DIR"])
    alerts.settle(work)
    blocked(sandbox, cwd="/home/dev/blog")
    alerts.settle()
    assert alerts.decide(env={name: str(path) for name, path in work.items()}) == NOTHING_TO_DO
    assert alerts.messages() == [BLOCKED, BLOCKED.replace("shop", "blog")]


def remote_session(id="s1", since=1000):
    session = sessions.new_session(
        sessions.key("devbox", id), "opencode", id, 4_000_000, "/src/shop", "blocked", since
    )
    return sessions.tidy(session | {"host": "devbox"}, hide_labels=False)


def test_every_record_of_a_session_that_is_out_of_reach_stays():
    now = probes.now_ms()
    sent = events.standing([remote_session(since=now - 1), remote_session(since=now)], now)
    records.add_sent(sent, "command")
    records.sweep([remote_session() | {"state": "unknown", "waits": []}], now + 7200_000)
    assert [records.was_sent(event["key"], "command") for event in sent] == [True, True]


@pytest.mark.slow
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
    alerts.wait_for_workers()
    assert alerts.messages() == ["opencode blocked in shop@devbox: needs you"]


@pytest.mark.slow
def test_a_notification_outlasts_a_failed_poll_but_not_its_wait(sandbox, alerts):
    answer, shown = sandbox.root / "snapshot.json", sandbox.root / "shown"
    at_home = remote_session(since=probes.now_ms()) | {"host": None}
    answer.write_text(json.dumps({"schema": 1, "sessions": [at_home]}))
    alerts.configure(f'[[remote]]\nhost = "devbox"\ncommand = ["cat", "{answer}"]')
    sandbox.callback(remotes.stop_fetchers, sandbox)
    env = alerts.program("notify-send", f"echo $$ > {shown}; exec sleep 60")
    env["DBUS_SESSION_BUS_ADDRESS"] = "unused"
    pid = int(alerts.settle_until(lambda: shown.exists() and shown.read_text(), env))
    answer.unlink()
    wait_for(lambda: "shop" not in alerts.refresh(env))
    assert alerts.decide(later=600, env=env) == NOTHING_TO_DO
    assert process.birth(pid)
    answer.write_text(json.dumps({"schema": 1, "sessions": []}))
    alerts.settle_until(lambda: not process.birth(pid), env)


def test_a_wait_from_the_future_does_not_wait_for_the_clock(sandbox, alerts):
    sandbox.client("busy").set_status("waiting", age=-3600)
    assert alerts.decide()[0] == 1


def test_with_nothing_new_a_refresh_imports_nothing_slow(sandbox, alerts):
    blocked(sandbox)
    alerts.settle()
    assert alerts.decide(later=3600) == NOTHING_TO_DO
    decide = "from ccstatus import alerts, cache, collect; s = cache.load(); import sys; "
    decide += f"alerts.dispatch(s, {probes.now_ms()}, print); print(*sys.modules)"
    imported = sandbox.output(CCSTATUS.with_name("python"), "-c", decide).split()
    assert "ccstatus.alerts.plan" in imported
    assert "ccstatus.system.workers" not in imported
    assert not {"subprocess", "psutil", "hashlib"} & set(imported)


def test_a_worker_that_was_killed_before_it_began_loses_nothing(sandbox, alerts):
    lock = files.try_lock(workers.lock_path(f"alerts-{records.environment()}"))
    blocked(sandbox)
    alerts.refresh()
    assert alerts.messages() == []
    os.close(lock)
    assert alerts.settle_until(alerts.messages) == [BLOCKED]


@pytest.mark.parametrize("free_bytes", [0, 500])
def test_what_cannot_be_recorded_is_announced_once_the_disk_has_room(sandbox, alerts, free_bytes):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (free_bytes, free_bytes))

    blocked(sandbox)
    env = {"PYTHONDONTWRITEBYTECODE": "1"}
    bar = sandbox.start(CCSTATUS, "--notify", env=env, preexec_fn=fill_disk, stdout=subprocess.PIPE)
    assert b"shop" in bar.stdout.read()
    alerts.wait_for_workers()
    assert (alerts.sent(), alerts.log.read_text()) == ([], "")
    assert alerts.settle_until(alerts.messages) == [BLOCKED]


def test_a_state_directory_that_takes_no_lock_leaves_the_line_alone(sandbox, alerts):
    (sandbox.state_dir / "workers").touch()
    blocked(sandbox)
    assert alerts.refresh() == "⚠ shop: approve Bash: deploy staging"
    assert alerts.messages() == []


def test_damaged_and_stray_files_repeat_nothing(sandbox, alerts):
    shop = blocked(sandbox)
    alerts.settle()
    (record,) = alerts.sent()
    record.write_bytes(b"\0\xff")
    record.with_name("notes-to-self.txt").touch()
    assert alerts.decide() == NOTHING_TO_DO
    shop.exit()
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
    alerts.settle(alerts.program("push", f"cat >> {alerts.log}") | {"DISPLAY": ":another-bar"})
    assert (alerts.messages(), alerts.failures()) == ([BLOCKED], {})


def test_a_route_that_keeps_failing_waits_longer_each_time_but_other_work_does_not():
    now, waits = probes.now_ms(), []
    for _ in range(16):
        with mock.patch.object(probes, "now_ms", return_value=now):
            records.add_failure("desktop", "desktop", "no server", "this work")
        waits.append(records.retry_at("desktop", "this work", now) - now)
        now += waits[-1]
    assert (waits[0], waits[-1], waits) == (1000, 60_000, sorted(waits))
    assert records.retry_at("desktop", "other work", now) == 0
    assert records.retry_at("desktop", "this work", now - 3600_000) == 0  # the clock was set back


def test_a_slow_channel_holds_up_neither_the_line_nor_the_others(sandbox, alerts):
    gate = sandbox.root / "gate"
    os.mkfifo(gate)
    slow_desktop = alerts.program("notify-send", f"cat {gate}")
    blocked(sandbox)
    assert "shop" in alerts.refresh(slow_desktop | {"DBUS_SESSION_BUS_ADDRESS": "unused"})
    assert wait_for(alerts.messages) == [BLOCKED]
    gate.write_text("")
    alerts.wait_for_workers()


def test_news_that_is_marked_unread_is_not_announced(sandbox, alerts):
    alerts.configure(finished=True)
    sandbox.client("idle").transcript.reply("Shall I?")
    sandbox.output(CCSTATUS, "mark")
    sandbox.output(CCSTATUS, "mark", "shop", "--unread")
    assert sandbox.line().startswith("? shop")
    assert alerts.decide() == NOTHING_TO_DO
