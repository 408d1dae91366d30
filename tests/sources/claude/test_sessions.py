"""Which registry entries are sessions, and what state each is in."""

import os
import shutil
import sys
import time

import psutil
import pytest

from ccstatus import probes
from ccstatus.model import limits
from ccstatus.system import process
from tests.support.in_process import only_session, snapshot, summary
from tests.support.sandbox import wait_for


def test_nothing_installed_is_nothing_to_show(sandbox):
    assert snapshot()["problems"] == []
    assert sandbox.line() == ""


@pytest.mark.parametrize(
    ("status", "reason", "state"),
    [
        ("busy", "", "working"),
        ("idle", "", "idle"),
        ("shell", "", "idle"),
        ("waiting", "permission prompt", "blocked"),
        ("waiting", "dialog open", "idle"),
        ("pondering", "", "unknown"),
        (["busy"], "", "unknown"),
        (None, "", "unknown"),
    ],
)
def test_state_follows_the_status(sandbox, status, reason, state):
    client = sandbox.client("waiting")
    assert summary() == ["blocked"]
    client.set_status(status, reason)
    session = only_session()
    assert (session["state"], bool(session["waits"])) == (state, state == "blocked")


@pytest.mark.parametrize(
    "fields",
    [
        {"spare": True},
        {"parkedJobId": "0c1ad0ad"},
        {"kind": "daemon"},
        {"sessionId": "../x"},
        {"sessionId": 7},
    ],
)
def test_entries_that_are_not_sessions(sandbox, fields):
    sandbox.client("waiting", **fields)
    assert summary() == []


def test_a_pid_that_another_process_now_has(sandbox):
    client = sandbox.client("waiting")
    client.update(procStart="1" if sys.platform == "linux" else "Thu Jul  2 04:26:55 2020")
    assert summary() == []


def test_a_death_changes_the_result_though_no_file_changed(sandbox):
    client = sandbox.client("waiting")
    assert summary() == ["blocked"]
    client.kill()
    assert summary() == []


def test_a_zombie_is_dead(sandbox):
    client = sandbox.client("waiting")
    client.process.kill()
    wait_for(lambda: psutil.Process(client.pid).status() == psutil.STATUS_ZOMBIE)
    assert summary() == []


def test_an_early_entry_with_four_fields_is_kept(sandbox):
    client = sandbox.client(None, procStart=None, pidDomain=None, version=None, updatedAt=None)
    client.transcript.prompt()
    assert summary() == ["working"]


@pytest.mark.parametrize(("date_shift", "alive"), [(0, True), (-3600, False)])
def test_without_proc_the_start_date_decides_in_any_time_zone(sandbox, monkeypatch, date_shift, alive):
    client = sandbox.client("busy")
    started = time.asctime(time.gmtime(psutil.Process(client.pid).create_time() + date_shift))
    client.update(procStart=started, pidDomain="darwin")
    snapshot()  # libraries choose their own platform when they are imported
    sandbox.callback(time.tzset)
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    time.tzset()
    monkeypatch.setattr(sys, "platform", "darwin")
    client.update(name="changed")
    assert summary() == (["working"] if alive else [])
    client.kill()
    assert summary() == []


def test_every_profile_is_read_once(sandbox, monkeypatch):
    sandbox.client("busy")
    assert summary() == ["working"]
    sandbox.client("waiting", root=sandbox.home / ".claude-work")
    (sandbox.home / ".claude-link").symlink_to(sandbox.claude_dir)
    (sandbox.home / ".claude-notes.txt").touch()
    assert summary() == ["blocked", "working"]
    sandbox.client("idle", root=sandbox.root / "elsewhere")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(sandbox.root / "elsewhere"))
    assert summary() == ["blocked", "working", "idle"]


@pytest.mark.parametrize("live_folder", [".claude", ".claude-work"])
def test_a_copy_of_a_profile_makes_no_ghost(sandbox, live_folder):
    client = sandbox.client("waiting", root=sandbox.home / live_folder, age=5)
    shutil.copytree(client.root, sandbox.home / ".claude-backup")
    assert summary() == ["blocked"]
    client.set_status("idle")
    assert summary() == ["idle"]


def test_strange_files_in_the_registry_cost_nothing(sandbox):
    folder = sandbox.client("busy").entry_path.parent
    for name, content in {
        "1.json": b"[]",
        "2.json": b"",
        "3.json": b"\xff" * 10**6,
        "9" * 30 + ".json": b"{}",
    }.items():
        (folder / name).write_bytes(content)
    (folder / "4.json").mkdir()
    os.mkfifo(folder / "5.json")
    os.mkfifo(folder / "6.abc.key")
    assert summary() == ["working"]


@pytest.mark.parametrize("tear", [lambda whole: whole + b'tail"}', lambda whole: whole[:50], lambda _: b""])
def test_an_entry_caught_while_it_is_written(sandbox, tear):
    client = sandbox.client("waiting")
    assert summary() == ["blocked"]
    client.entry_path.write_bytes(tear(client.entry_path.read_bytes()))
    assert summary() == ["blocked"]


def test_a_rewrite_of_equal_size_and_time_is_noticed(sandbox):
    path = sandbox.client("idle").entry_path
    assert summary() == ["idle"]
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b'"idle"', b'"busy"'))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert summary() == ["working"]


def test_an_unreadable_transcript_is_a_problem_and_keeps_the_alert(sandbox):
    client = sandbox.client("waiting")
    client.transcript.path.mkdir(parents=True)
    found = snapshot()
    assert (found["counts"]["blocked"], found["degraded"]) == (1, True)
    assert client.session_id in found["problems"][0]
    assert "doctor" in sandbox.line()


def test_without_a_status_the_transcript_decides(sandbox):
    log = sandbox.client(None, entrypoint="sdk-ts").transcript
    for step, state in [
        (log.prompt, "working"),
        (lambda: log.tool("Read", {}), "working"),
        (log.reply, "idle"),
        (lambda: log.record("user", message={"content": "<command-name>/model</command-name>"}), "idle"),
        (log.prompt, "working"),
        (log.interrupt, "idle"),
        (log.prompt, "working"),
        (log.api_error, "error"),
    ]:
        step()
        assert summary() == [state]


def test_busy_is_idle_when_only_an_agent_works(sandbox):
    client = sandbox.client("busy")
    client.transcript.age = 5
    client.transcript.prompt()
    client.transcript.subagent(task="a1")
    assert summary() == ["working a1"]
    client.transcript.reply()
    assert summary() == ["idle a1"]
    client.update(promptedAt=int(time.time() * 1000))
    assert summary() == ["working a1"]


def test_a_result_too_large_to_look_past_leaves_the_turn_open(sandbox):
    log = sandbox.client("busy").transcript
    log.subagent(task="a1")
    log.tool("Read", {}, {"image": "x" * limits.LOOK_BACK_BYTES})
    assert summary() == ["working a1"]


@pytest.mark.parametrize(("status", "words"), [(429, "usage limit"), (529, "overloaded")])
def test_an_api_error_lasts_until_the_next_turn(sandbox, status, words):
    client = sandbox.client("idle")
    client.transcript.prompt()
    client.transcript.api_error(status)
    client.transcript.record("system", subtype="turn_duration")
    assert (only_session()["state"], only_session()["error"]) == ("error", words)
    client.set_status("waiting", "dialog open")  # the menu that a usage limit opens
    assert summary() == ["error"]
    client.set_status("idle")
    client.transcript.prompt()
    client.transcript.reply()
    assert (only_session()["state"], only_session()["error"]) == ("idle", None)


def test_an_error_from_before_a_resume_is_over(sandbox):
    log = sandbox.client("idle").transcript
    log.age = 7200
    log.api_error()
    assert summary() == ["idle"]


def test_sessions_come_in_order_of_need(sandbox):
    sandbox.client("idle", "/a/idle")
    sandbox.client("busy", "/a/working")
    sandbox.client("idle", "/a/failed").transcript.api_error()
    sandbox.client("busy", "/a/second").set_status("waiting", age=60)
    sandbox.client("busy", "/a/first").set_status("waiting", age=600)
    assert [s["name"] for s in snapshot()["sessions"]] == ["first", "second", "failed", "working", "idle"]


def test_names(sandbox):
    sandbox.client(cwd="/src/blog").rename("checkout fix")
    sandbox.client(cwd="/src/api", name="Speed up the search", nameSource="auto")
    for cwd in ("/work/shop", "/home/shop", "/home/shop"):
        sandbox.client(cwd=cwd)
    assert {s["name"]: s["title"] for s in snapshot()["sessions"]} == {
        "checkout fix": None,
        "api": "Speed up the search",
        "work/shop": None,
        "home/shop": None,
        "home/shop#2": None,
    }


def test_the_pane_comes_from_the_registry_and_its_server_from_the_process(sandbox):
    client = sandbox.client(env={"TMUX": "/run/a,b/default,12,0", "TMUX_PANE": "%1"}, tmux="my.work:@4.%7")
    assert only_session()["pane"] == {"socket": "/run/a,b/default", "id": "%7"}
    client.update(kind="bg", tmux=None)
    assert only_session()["pane"] is None


def test_past_the_session_limit_the_least_urgent_are_skipped_and_named(sandbox, monkeypatch):
    monkeypatch.setattr(limits, "SESSIONS", 2)
    for status in ("idle", "busy", "waiting"):
        sandbox.client(status)
    found = snapshot()
    assert [session["state"] for session in found["sessions"]] == ["blocked", "working"]
    assert found["problems"] == ["skipped 1 sessions: the limit is 2"]


@pytest.mark.parametrize("reason", ["end_turn", "stop_sequence", "refusal"])
def test_every_final_reply_ends_a_turn_that_has_no_status(sandbox, reason):
    log = sandbox.client(None, entrypoint="sdk-ts").transcript
    log.prompt("x" * 2000)
    os.utime(sandbox.claude_dir / "projects", (0, 0))  # so that only the transcript can renew the result
    assert summary() == ["working"]
    log.record("assistant", message={"stop_reason": reason})
    assert summary() == ["idle"]


def test_a_record_without_a_time_still_tells_the_state(sandbox):
    log = sandbox.client(None).transcript
    log.write({"type": "user", "message": {"content": "Go on"}})
    assert summary() == ["working"]
    log.write({"type": "assistant", "isApiErrorMessage": True})
    assert summary() == ["error"]


def test_a_title_goes_with_its_session(sandbox):
    client = sandbox.client(name="Speed up the search", nameSource="auto")
    assert only_session()["title"] == "Speed up the search"
    client.clear()
    client.update(name="shop-92", nameSource="derived")
    assert only_session()["title"] is None


def test_what_a_run_in_another_pid_namespace_saw_is_not_reused(sandbox, monkeypatch):
    sandbox.client("waiting")
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(probes, "machine", lambda: "a sandbox")
        assert summary() == ["unknown"]
    assert summary() == ["blocked"]


def test_a_start_date_still_matches_after_psutil_corrects_it_for_the_clock(monkeypatch):
    began, booted = psutil.Process().create_time(), psutil.boot_time()
    date = time.asctime(time.gmtime(began))
    assert process.started_at_date(os.getpid(), date)
    monkeypatch.setattr(psutil, "boot_time", lambda: booted - 30)
    monkeypatch.setattr(psutil.Process, "create_time", lambda _: began + 30)
    assert process.started_at_date(os.getpid(), date)
