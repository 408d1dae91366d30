"""Codex's approvals and panes, from the titles of panes in a real tmux."""

import os
import shlex
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from ccstatus import cache, collect, probes
from ccstatus.sources.codex import approvals, pane_titles
from tests.support.codex_threads import Codex
from tests.support.in_process import set_clock
from tests.support.sandbox import wait_for
from tests.support.tmux import Tmux

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="Codex needs Linux")]

ASKING, WORKING = "[ ! ] Action Required | Fix the cart | shop", "⠼ Fix the cart | shop"


@pytest.fixture
def server(sandbox):
    return Tmux(sandbox)


@pytest.fixture
def thread(sandbox, server):
    """In a daemon that was started from the server's first pane."""
    working = Codex(sandbox, env=server.pane.env).thread("Fix the cart")
    working.start_turn()
    return working


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(approvals, "INTERVAL_MS", 0)
    monkeypatch.setattr(pane_titles, "_TIMEOUT_SECONDS", 60)


def titled(pane, title):
    pane.server("select-pane", "-t", pane.id, "-T", title)
    return pane


def shown():
    (session,) = collect.result()["snapshot"]["sessions"]
    pane = session["pane"] and session["pane"]["id"]
    return session["state"], [wait["label"] for wait in session["waits"]], pane


@pytest.mark.usefixtures("eager")
def test_an_approval_is_named_and_ends_when_the_title_says_so(server, thread):
    assert shown() == ("working", [], None)
    thread.call("exec_command", cmd="deploy staging")
    pane = titled(server.new_pane(), ASKING)
    assert shown() == ("blocked", ["approve command: deploy staging"], pane.id)
    first = collect.result()["snapshot"]["sessions"][0]["since"]
    assert collect.result()["snapshot"]["sessions"][0]["since"] == first
    titled(pane, WORKING)
    assert shown() == ("working", [], pane.id)
    titled(pane, ASKING)
    assert collect.result()["snapshot"]["sessions"][0]["since"] > first
    thread.interrupt()
    assert shown() == ("idle", [], pane.id)


@pytest.mark.usefixtures("eager")
def test_an_answer_in_the_rollout_beats_the_last_title(server, thread, monkeypatch):
    call = thread.ask("Which colour?")
    pane = titled(server.new_pane(), ASKING)
    assert shown() == ("blocked", ["Which colour?"], pane.id)
    monkeypatch.setattr(approvals, "INTERVAL_MS", 3_600_000)
    thread.answer(call)
    thread.call("exec_command", cmd="ls")
    assert shown() == ("working", [], pane.id)


@pytest.mark.usefixtures("eager")
def test_a_call_is_named_only_if_no_other_could_be_asking(server, thread):
    pane = titled(server.new_pane(), ASKING)
    thread.call("wait_agent")
    child = thread.subagent("Euclid")
    child.start_turn()
    patch = "*** Begin Patch\n*** Update File: cart.py\n"
    child.write("response_item", type="custom_tool_call", name="apply_patch", call_id="1", input=patch)
    assert shown() == ("blocked", ["approve apply_patch: cart.py"], pane.id)
    child.call("exec_command", cmd="ls")
    assert shown() == ("blocked", ["needs permission"], pane.id)


@pytest.mark.usefixtures("eager")
def test_the_daemon_goes_on_waiting_when_the_pane_closes(sandbox, server, thread):
    thread.call("exec_command", cmd="deploy")
    pane = titled(server.new_pane(), ASKING)
    assert shown()[0] == "blocked"
    server("kill-pane", "-t", pane.id)
    assert shown() == ("blocked", ["approve command: deploy"], None)
    assert sandbox.run("jump").stdout.endswith(f"Run: codex resume {thread.id}\n")


@pytest.mark.usefixtures("eager")
def test_the_bars_own_server_is_asked_in_turn(sandbox, thread, monkeypatch):
    other = Tmux(sandbox)
    monkeypatch.setenv("TMUX", other.env["TMUX"])
    thread.call("exec_command", cmd="deploy")
    pane = titled(other.new_pane(), ASKING)
    wait_for(lambda: shown()[0] == "blocked")
    assert [shown() for _ in range(3)] == [("blocked", ["approve command: deploy"], pane.id)] * 3


@pytest.mark.usefixtures("eager")
def test_a_question_that_holds_nothing_up_is_no_alert_and_hides_none(server, thread):
    thread.ask_aside("Keep the logo?")
    pane = titled(server.new_pane(), ASKING)
    assert shown() == ("working", [], pane.id)
    thread.script('tools.exec_command({cmd: "make"})')
    assert shown() == ("working", [], pane.id)
    sleep = thread.call("sleep", duration_ms=60_000)
    assert shown() == ("blocked", ["Keep the logo?"], pane.id)
    thread.answer(sleep)
    thread.script('tools.exec_command({cmd: "git push", sandbox_permissions: "require_escalated"})')
    assert shown() == ("blocked", ["approve command: git push"], pane.id)


@pytest.mark.usefixtures("eager")
def test_a_skipped_question_no_longer_explains_the_title(server, thread):
    thread.ask_aside("Keep the logo?", datetime.now(UTC) - timedelta(seconds=5))
    pane = titled(server.new_pane(), WORKING)
    assert shown() == ("working", [], pane.id)
    thread.script('tools.exec_command({cmd: "rm -rf build"})')
    titled(pane, ASKING)
    assert shown() == ("blocked", ["approve command: rm -rf build"], pane.id)


@pytest.mark.usefixtures("eager")
def test_the_menu_after_a_plan_blocks_while_it_is_on_the_screen(server, thread, monkeypatch):
    menu = "echo '3. No, stay in Plan mode'; read -r key; printf '\\033[2Jclosed'; exec sleep 600"
    pane = titled(server.new_pane("sh", "-c", menu), "Fix the cart | shop")
    pane.wait_for_text("Plan mode")
    assert shown() == ("working", [], pane.id)
    thread.write("event_msg", type="item_completed", item={"type": "Plan"})
    thread.finish_turn()
    assert shown() == ("blocked", ["approve plan"], pane.id)
    pane.keys("Enter")
    pane.wait_for_text("closed")
    set_clock(monkeypatch, 10)
    assert shown() == ("idle", [], pane.id)
    monkeypatch.setattr(pane_titles, "read", None)  # tmux is asked no more
    assert shown() == ("idle", [], pane.id)


def test_titles_are_asked_for_less_often_while_nothing_happens(server, thread, monkeypatch):
    for seconds, interval in ((0, 2000), (600, 10_000)):
        set_clock(monkeypatch, seconds)
        os.utime(thread.lock, (0, 0))  # which has long settled
        began = probes.now_ms()
        shown()
        assert began + interval <= cache.load()["until"] <= probes.now_ms() + interval


def test_abandoned_records_are_removed(sandbox, server, thread):
    old = sandbox.state_dir / "codex-titles-1234abcd"
    old.parent.mkdir(parents=True, exist_ok=True)
    old.touch()
    os.utime(old, (time.time() - 2 * 24 * 3600,) * 2)
    shown()
    assert not old.exists()


def test_jump_goes_to_the_titled_pane_and_not_to_the_daemons(sandbox, server, thread):
    pane = titled(server.new_pane(), ASKING)
    wait_for(lambda: sandbox.line() == "⚠ shop: needs permission")
    assert sandbox.run("jump").returncode == 0
    assert server.format("#{pane_id}") == pane.id


def test_all_bars_share_one_call_in_two_seconds_and_none_between_turns(sandbox, server, thread):
    log, spy = sandbox.tmp / "calls", sandbox.tmp / "tmux"
    spy.write_text(f'#!/bin/sh\necho >>{shlex.quote(str(log))}\nexec {server.binary} "$@"\n')
    spy.chmod(0o755)

    def bar(number):  # those with different roots share no other state
        return sandbox.line(env={"PATH": sandbox.tmp, "CLAUDE_CONFIG_DIR": sandbox.tmp / str(number % 3)})

    began = time.monotonic()
    with ThreadPoolExecutor(6) as bars:
        assert set(bars.map(bar, range(18))) == {"1 working"}
    calls = len(log.read_text())
    assert 1 <= calls <= 1 + (time.monotonic() - began) / 2
    thread.interrupt()
    for record in sandbox.state_dir.glob("codex-titles-*"):
        record.unlink()  # which makes a call due
    assert (bar(0), len(log.read_text())) == ("", calls)


def candidate(name="Fix the cart", cwd="/home/dev/shop", id="1" * 36, tty=0, is_open=True):
    return {"id": id, "name": name, "cwd": cwd, "tty": tty, "is_open": is_open}


def pane(title, id="%1", command="codex", tty=5):
    row = {"pane_id": id, "pane_tty": "", "pane_current_command": command, "pane_title": title}
    return pane_titles._parse_row(row | {pane_titles._PLAN_MENU: "0"}) | {"tty": tty}


TWIN = candidate(id="2" * 36)


@pytest.mark.parametrize(
    ("candidates", "panes", "expected"),
    [
        pytest.param([candidate()], [pane("Fix the cart | blog")], None, id="another project"),
        pytest.param([candidate()], [pane("Fix the cart again | shop")], None, id="another name"),
        pytest.param([candidate(cwd="/home/dev/shop/api")], [pane(WORKING)], "%1", id="below the project"),
        pytest.param(
            [candidate("a | b")], [pane("[ . ] Action Required | a | b | shop")], "%1", id="bar in name"
        ),
        pytest.param([candidate("n" * 60)], [pane(f"{'n' * 45}... | shop")], "%1", id="long name"),
        pytest.param([candidate("")], [pane("⠼ shop")], "%1", id="no name yet"),
        pytest.param([candidate(), TWIN], [pane(ASKING)], None, id="twins"),
        pytest.param([candidate(), TWIN | {"is_open": False}], [pane(ASKING)], "%1", id="idle twin"),
        pytest.param([candidate(), TWIN], [pane(f"⠼ {'1' * 29}...")], "%1", id="thread id"),
        pytest.param([candidate(tty=5), TWIN], [pane(ASKING)], "%1", id="own terminal"),
        pytest.param([candidate(), TWIN | {"tty": 5}], [pane(ASKING)], None, id="twin's terminal"),
        pytest.param([candidate()], [pane(ASKING), pane(ASKING, "%2")], "%1", id="two clients"),
        pytest.param([candidate()], [pane(ASKING), pane(WORKING, "%2")], None, id="two that differ"),
        pytest.param(
            [candidate()], [pane(ASKING, command="bash"), pane(WORKING, "%2")], "%2", id="left to a shell"
        ),
    ],
)
def test_a_title_counts_only_without_doubt(candidates, panes, expected):
    match = pane_titles.match(candidates[0], candidates, panes)
    assert (match and match["id"]) == expected
