"""When a session's wake-ups and cron jobs next start a turn."""

import time
from datetime import datetime

import pytest

from ccstatus.sources.claude.transcript import schedule
from tests.support.fake_client import now_ms
from tests.support.in_process import only_session, set_clock


def ms(local):
    return int(datetime.fromisoformat(local).timestamp() * 1000)


@pytest.mark.parametrize(
    ("cron", "first", "after", "expected"),
    [
        ("*/5 * * * *", "2026-03-02 10:05", "2026-03-02 10:01", "2026-03-02 10:05"),
        ("*/5 * * * *", "2026-03-02 10:05", "2026-03-02 10:05", "2026-03-02 10:10"),
        ("*/5 * * * *", "2026-03-02 10:05:40", "2026-03-02 10:10:10", "2026-03-02 10:10:40"),
        ("30 9,17 * * 1-5", "2026-03-02 17:30", "2026-03-06 18:00", "2026-03-09 09:30"),
        ("0 0 * * 7", "2026-03-08 00:00", "2026-03-08 01:00", "2026-03-15 00:00"),
        ("0 0 13 * 3", "2026-03-04 00:00", "2026-03-11 01:00", "2026-03-13 00:00"),
        ("0 0 30 2 *", "2026-03-02 10:05", "2026-03-03 00:00", None),
        ("*/0 * * * *", "2026-03-02 10:05", "2026-03-03 00:00", None),
        ("every day", "2026-03-02 10:05", "2026-03-03 00:00", None),
    ],
)
def test_the_next_run_of_a_cron_job(cron, first, after, expected):
    job = {"cron": cron, "at": ms("2026-03-02 10:00:30"), "due": ms(first), "until": 0}
    assert schedule.next_run(job, ms(after)) == (ms(expected) if expected else 0)


@pytest.fixture
def log(sandbox):
    sandbox.first_ran_yesterday()
    log = sandbox.client("idle").transcript
    log.prompt()
    return log


def test_a_wake_up_holds_done_back_until_it_is_overdue(log, monkeypatch):
    due = now_ms() + 60_000
    log.tool("ScheduleWakeup", {"delaySeconds": 60}, {"scheduledFor": due})
    log.reply()
    for seconds, expected in [(0, (due, False)), (90, (due, False)), (200, (None, True))]:
        set_clock(monkeypatch, seconds)
        assert (only_session()["wakes_at"], only_session()["unseen"]) == expected


def test_a_cron_job_comes_again_until_it_is_deleted(log, monkeypatch):
    due = (int(time.time()) // 60 + 1) * 60_000
    log.clock = lambda: due / 1000 - 30
    log.tool("CronCreate", {"cron": "* * * * *"}, {"id": "c1", "recurring": True, "nextFireAt": due})
    log.reply()
    assert only_session()["wakes_at"] == due

    set_clock(monkeypatch, 70)
    log.clock = lambda: due / 1000 + 5
    log.record("system", subtype="scheduled_task_fire")
    log.reply()
    assert only_session()["wakes_at"] == due + 60_000
    log.tool("CronDelete", {"id": "c1"}, {"id": "c1"})
    log.reply()
    assert only_session()["wakes_at"] is None
