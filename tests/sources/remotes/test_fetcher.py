"""Remotes through `command`: the fetcher's life, and what it leaves for the bars."""

import json
import os
import subprocess
import sys
import time

import pytest

from ccstatus import cache, collect
from ccstatus.sources.remotes import connection, host_file
from ccstatus.sources.remotes.fetcher import UNASKED_SECONDS
from tests.support import remotes
from tests.support.leaving import leave
from tests.support.remotes import BLOCKED, NOW, output
from tests.support.sandbox import CCSTATUS, DEADLINE, Sandbox, wait_for

pytestmark = pytest.mark.slow


class Box:
    """A remote that prints a file, and notes the time of each run."""

    def __init__(self, sandbox, *sessions):
        self._file, self._log = sandbox.root / "snapshot.json", sandbox.root / "runs"
        self._log.touch()
        self._file.write_bytes(output(*sessions))
        remotes.configure(sandbox, box=["sh", "-c", 'date +%s >> "$1"; cat "$0"', self._file, self._log])

    def go_away(self):
        self._file.unlink()

    def runs(self):
        return list(map(int, self._log.read_text().split()))

    def wait_for_runs(self, more):
        wanted = len(self.runs()) + more
        wait_for(lambda: len(self.runs()) >= wanted)


def set_age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def let_the_cached_result_expire(sandbox):
    for file in sandbox.state_dir.glob(f"{cache.PREFIX}*"):
        file.unlink()


def ccstatus_in(sandbox):
    variables = [f"{name}={value}" for name, value in sandbox.env.items()]
    return ["env", *variables, CCSTATUS, "--format", "json"]


def test_thirty_refreshes_start_one_fetcher_and_none_waits_for_it(sandbox):
    log = sandbox.root / "parents"
    remotes.configure(sandbox, box=["sh", "-c", 'echo $PPID >> "$0"; exec sleep 600', log])
    refreshes = [sandbox.start(CCSTATUS, stdout=subprocess.PIPE) for _ in range(30)]
    assert {refresh.communicate()[0] for refresh in refreshes} == {b"\n"}
    wait_for(lambda: log.exists() and log.read_text())
    (fetcher,) = remotes.fetchers(sandbox)
    assert set(log.read_text().split()) == {str(fetcher.pid)}

    hung = fetcher.children()
    remotes.stop_fetchers(sandbox)
    assert not any(map(remotes.runs, hung))


@pytest.mark.parametrize("command", ["list", "tail", "jump", "snooze"])
def test_a_command_waits_for_a_host_that_no_bar_has_asked_yet(sandbox, command):
    Box(sandbox, {**BLOCKED, "tasks": [{"id": "build"}]})
    patient = f"from ccstatus.commands import _lookup; _lookup._CONNECTING_MS = {DEADLINE * 1000}"
    run = f"{patient}; import runpy; runpy.run_module('ccstatus', run_name='__main__')"
    done = sandbox.execute(sys.executable, "-c", run, command)
    assert "box" in done.stdout + done.stderr
    assert "connecting" not in done.stdout


def test_refreshes_stay_quiet_while_the_answer_is_the_same(sandbox):
    box = Box(sandbox, BLOCKED)
    remotes.sessions(sandbox)
    scanned_at = cache.load()["since"]
    box.wait_for_runs(2)
    sandbox.snapshot()
    assert cache.load()["since"] == scanned_at


def test_a_dead_fetcher_leaves_no_alert_and_is_replaced(sandbox):
    Box(sandbox, {**BLOCKED, "since": (time.time() + 3600) * 1000})
    before = remotes.sessions(sandbox)
    (fetcher,) = remotes.fetchers(sandbox)
    fetcher.kill()
    wait_for(lambda: not remotes.runs(fetcher))
    assert [session["state"] for session in sandbox.snapshot()["sessions"]] == ["unknown"]
    assert remotes.sessions(sandbox) == before  # even a time from the future stays where it was put


@pytest.mark.parametrize("age", [3600, -3600], ids=["slept", "clock set back"])
def test_an_old_result_leaves_no_alert_until_the_next_answer(sandbox, age):
    Box(sandbox, BLOCKED)
    remotes.sessions(sandbox)
    assert cache.load()["until"] <= time.time() * 1000 + host_file.FRESH_MS
    (fetcher,) = remotes.fetchers(sandbox)
    fetcher.suspend()
    try:
        wait_for(lambda: fetcher.status() == "stopped")
        set_age(*remotes.files(sandbox, ".json"), age)
        let_the_cached_result_expire(sandbox)
        snapshot = sandbox.snapshot()
    finally:
        fetcher.resume()
    assert [(session["state"], session["need"]) for session in snapshot["sessions"]] == [("unknown", None)]
    assert snapshot["problems"] == ["remote box: no recent answer"]
    remotes.sessions(sandbox)


def test_the_fetcher_stops_when_no_bar_asks_and_leaves_no_labels(sandbox):
    Box(sandbox, {**BLOCKED, "waits": [{"label": "secret"}]})
    remotes.sessions(sandbox)
    set_age(*remotes.files(sandbox, ".lock"), UNASKED_SECONDS)
    wait_for(lambda: not remotes.fetchers(sandbox))
    assert "secret" not in remotes.files(sandbox, ".json")[0].read_text()


def test_a_bar_that_asks_keeps_the_fetcher_even_after_another_hosts_fetcher_asked(sandbox):
    Box(sandbox, BLOCKED)
    remotes.sessions(sandbox)
    (lock,) = remotes.files(sandbox, ".lock")
    set_age(lock, host_file.FRESH_MS / 1000)
    asked_at = lock.stat().st_mtime
    let_the_cached_result_expire(sandbox)
    sandbox.snapshot(env={host_file.FETCHING: "1"})
    assert lock.stat().st_mtime == asked_at
    sandbox.snapshot()
    assert lock.stat().st_mtime > asked_at


def test_new_settings_replace_the_fetcher(sandbox):
    Box(sandbox, BLOCKED)
    remotes.sessions(sandbox)
    (first,) = remotes.fetchers(sandbox)
    remotes.configure(sandbox, box=["echo", output({**BLOCKED, "id": "2"}).decode()])
    assert remotes.sessions(sandbox)[0]["id"] == "2"
    assert not remotes.runs(first)


@pytest.mark.parametrize(
    "failure",
    [
        "exit 255",
        "echo half an answer",
        f"echo '{output(problems=['ccstatus failed'], degraded=True).decode()}'",
    ],
    ids=["cut off", "garbled", "crashed there"],
)
def test_one_failed_poll_changes_nothing(sandbox, failure):
    log = sandbox.root / "runs"
    script = f'echo >>"$1"; if [ $(wc -l <"$1") -eq 2 ]; then {failure}; else echo "$0"; fi'
    remotes.configure(sandbox, box=["sh", "-c", script, output(BLOCKED).decode(), log])
    before = remotes.snapshot_when(sandbox, lambda snapshot: snapshot["sessions"])

    def has_recovered():
        assert sandbox.snapshot() == before
        return len(log.read_text()) > 2

    wait_for(has_recovered, interval=0.3)


@pytest.mark.parametrize("blocks", [0, 16], ids=["full", "nearly full"])
def test_a_host_that_cannot_be_recorded_gets_the_marker(sandbox, blocks):
    Box(sandbox, {**BLOCKED, "tasks": [{"id": str(number)} for number in range(200)]})
    sandbox.env["PYTHONDONTWRITEBYTECODE"] = "1"
    sandbox.launcher = ("sh", "-c", f'ulimit -f {blocks}; exec "$@"', "sh")
    assert remotes.with_problem(sandbox, "File too large")["degraded"]


def test_the_last_releases_file_gives_its_times(sandbox):
    Box(sandbox, BLOCKED)
    old = sandbox.state_dir / f"{host_file.name('box')}.json"
    old.parent.mkdir(parents=True)
    old.write_text(json.dumps({"version": 1, "pid": 0, "times": {BLOCKED["since"]: NOW}}))
    assert remotes.sessions(sandbox)[0]["since"] == NOW


def test_a_host_that_stops_answering_stays_on_the_line_until_it_is_marked(sandbox):
    box = Box(sandbox, {**BLOCKED, "name": "shop"}, {**BLOCKED, "id": "2", "state": "idle"})
    remotes.sessions(sandbox, 2)
    box.go_away()
    assert not remotes.with_problem(sandbox, "remote box: cat: ")["degraded"]
    assert sandbox.line() == "1 out of reach on box"

    set_age(*remotes.files(sandbox, ".lock"), UNASKED_SECONDS)  # as after a night's sleep
    wait_for(lambda: not remotes.fetchers(sandbox))
    remotes.with_problem(sandbox, "remote box: cat: ")
    assert sandbox.line() == "1 out of reach on box"
    assert sandbox.run("mark", "shop").returncode == 0
    assert sandbox.line() == ""


def test_a_hosts_news_reads_here_as_it_does_there(sandbox):
    other = sandbox.enter_context(Sandbox())
    other.first_ran_yesterday()
    sandbox.first_ran_yesterday()
    api = other.client("busy", cwd="/home/dev/api")
    leave(other, api, "nohup sleep 700 >/dev/null 2>&1 &")
    silent_since = (time.time() - 12.1 * 60) * 1000
    for report in (
        {"id": "docs", "state": "idle", "unseen": True, "reply": "Shall I push?"},
        {"id": "shop", "state": "working", "held_up": "silent", "held_up_since": silent_since},
    ):
        report |= {"agent": "deploy", "name": report["id"], "pid": os.getpid()}
        assert other.run("report", stdin=json.dumps(report)).returncode == 0
    other.line()
    api.kill()
    wait_for(lambda: other.snapshot()["leftovers"])
    remotes.configure(sandbox, box=ccstatus_in(other))
    remotes.sessions(sandbox, 2)
    line = "✗ api@box: died mid-turn · ? docs@box: Shall I push? · shop@box silent 12m · 1 left running"
    assert sandbox.line() == line
    for name in ("api", "docs"):
        assert sandbox.run("mark", name).returncode == 0
    assert sandbox.line() == "shop@box silent 12m · 1 left running"


def test_what_a_host_says_is_kept_apart_as_a_quote(sandbox):
    remotes.configure(sandbox, box=["sh", "-c", "echo a secret >&2; false"])
    remotes.with_problem(sandbox, "remote box: a secret")
    (problem,) = collect.result()["problems"]
    assert (problem["text"], problem["quote"], problem["level"]) == ("", "a secret", "note")


def test_a_host_that_hangs_is_given_up_without_the_marker(monkeypatch):
    monkeypatch.setattr(connection, "_FIRST_ANSWER_SECONDS", 0)
    with pytest.raises(connection.NoAnswer) as raised:
        connection.Connection({"host": "box", "command": ["sleep", "600"]}, tick=lambda: None).ask()
    assert raised.value.problem == ("no answer within 0 s", "note", "")


def test_an_unreachable_host_backs_off(sandbox):
    box = Box(sandbox)
    box.go_away()
    assert not remotes.with_problem(sandbox, "remote box: cat: ")["degraded"]
    wait_for(lambda: len(box.runs()) >= 3)
    assert box.runs()[2] - box.runs()[1] >= 4


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["no-such-program"], "no-such-program: No such file"),
        (["sh", "-c", "no-such-program"], "not found"),
        (["echo", "2 working"], 'but it printed "2 working"'),
        (["true"], "but it printed nothing"),
        (["yes"], "printed more than 2 MiB"),
        (["sh", "-c", "yes >&2"], "printed more than 2 MiB"),
    ],
)
def test_a_fault_gets_the_marker_and_costs_only_its_host(sandbox, command, words):
    remotes.configure(sandbox, bad=command, good=["echo", output(BLOCKED).decode()])
    sandbox.client("busy")
    assert remotes.with_problem(sandbox, words)["degraded"]
    assert [session["host"] for session in remotes.sessions(sandbox, 2)] == ["good", None]


def test_output_that_would_swell_past_the_results_limit_is_refused(sandbox):
    Box(sandbox, *[{**BLOCKED, "tasks": [{"id": str(number)} for number in range(1000)]}] * 30)
    assert remotes.with_problem(sandbox, "too many tasks")["sessions"] == []


def test_a_host_that_lists_itself_shows_each_session_once(sandbox):
    sandbox.client("waiting")
    remotes.configure(sandbox, myself=ccstatus_in(sandbox))
    snapshot = remotes.snapshot_when(sandbox, lambda snapshot: not snapshot["problems"])
    assert [session["host"] for session in snapshot["sessions"]] == [None]


def test_hosts_that_list_each_other_neither_loop_nor_start_each_others_fetchers(sandbox):
    other = sandbox.enter_context(Sandbox())
    here, there = sandbox.client("waiting"), other.client("busy")
    remotes.configure(sandbox, there=ccstatus_in(other))
    remotes.configure(other, here=ccstatus_in(sandbox))
    remotes.sessions(sandbox, 2)
    assert remotes.files(other, ".lock") == []

    assert [(s["pid"], s["host"]) for s in remotes.sessions(other, 2)] == [
        (here.pid, "here"),
        (there.pid, None),
    ]
    there.set_status("idle")
    snapshot = remotes.snapshot_when(sandbox, lambda snapshot: snapshot["counts"]["idle"])
    assert [(s["pid"], s["host"]) for s in snapshot["sessions"]] == [(here.pid, None), (there.pid, "there")]
    assert snapshot["problems"] == []


def test_an_entry_from_another_pid_namespace_is_unknown(sandbox):
    alive_here = sandbox.client("waiting", pidDomain="linux:container:pid:[1]")
    dead_here = sandbox.client("waiting", pidDomain="linux:container:pid:[1]")
    dead_here.kill()
    found = {
        session["pid"]: (session["state"], session["waits"]) for session in sandbox.snapshot()["sessions"]
    }
    assert found == {alive_here.pid: ("unknown", []), dead_here.pid: ("unknown", [])}
    assert sandbox.line() == "2 may be blocked"


def test_a_container_that_shares_the_config_folder_tells_what_is_unknown_here(sandbox):
    client = sandbox.client("waiting", pidDomain="linux:container:pid:[1]")
    Box(sandbox, {**BLOCKED, "agent": "claude", "id": client.session_id, "pid": client.pid})
    assert remotes.sessions(sandbox, 2)[0]["state"] == "blocked"
