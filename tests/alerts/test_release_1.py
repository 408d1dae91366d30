"""What the first release's alerts stored still counts. Each file is named and filled as it did."""

import json
import os
import zlib

import pytest

from ccstatus import probes
from ccstatus.reading.scan import FOREVER
from tests.support.alerts import blocked
from tests.support.sandbox import CCSTATUS
from tests.support.tmux import Tmux


def digest(*parts):
    return f"{zlib.crc32(ascii(parts).encode()):08x}"


def write(sandbox, name, /, **fields):
    path = sandbox.state_dir / f"{name}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"version": 1, **fields}))
    return path


def announced(sandbox, session, what, since, route="command"):
    name = f"announced/{digest(None, session['agent'], session['id'])}-{what}-{since}-{route}"
    write(sandbox, name, machine="an old host name", host=None, pid=session["pid"])


def test_a_wait_and_a_failed_task_are_not_announced_again_even_after_clear(sandbox, alerts):
    alerts.configure(failed_tasks=True)
    shop = sandbox.client("busy")
    shop.transcript.finish(shop.transcript.shell("Build", "make"), "failed", delivery="mid_turn")
    shop.ask("Bash", {"command": "deploy"})
    (session,) = sandbox.snapshot()["sessions"]
    (task,) = session["ended_tasks"]
    assert alerts.decide()[0] == 1
    announced(sandbox, session, "blocked", session["since"])
    announced(sandbox, session, f"task_failed_{digest(task['id'])}", task["ended_at"])
    alerts.settle()
    shop.clear()
    alerts.settle()
    assert alerts.messages() == []


def test_a_usage_limit_is_not_announced_again(sandbox, alerts):
    report = {"id": "s1", "agent": "codex", "pid": os.getpid(), "state": "error", "error": "usage limit"}
    sandbox.output(CCSTATUS, "report", stdin=json.dumps(report | {"resets_at": probes.now_ms() + 3600_000}))
    (session,) = sandbox.snapshot()["sessions"]
    assert alerts.decide()[0] == 1
    announced(sandbox, session, "error", session["since"])
    assert alerts.decide()[0] == 0


def test_what_it_could_not_send_is_sent_and_its_failure_is_named_until_then(sandbox, alerts):
    blocked(sandbox)
    (session,) = sandbox.snapshot()["sessions"]
    announced(sandbox, session, "blocked", session["since"], "command.not_from_0123abcd")
    write(sandbox, "failures/command", channel="command", error="not found", until=probes.now_ms() + 600_000)
    assert alerts.failures() == {"command": "not found"}
    alerts.settle()
    assert (len(alerts.messages()), alerts.failures()) == (1, {})


@pytest.mark.slow
def test_the_marks_of_every_earlier_installation_are_taken_over(sandbox, alerts):
    server = Tmux(sandbox)
    ended, living = server.new_pane(), server.new_pane()
    shop = sandbox.client("busy", pid=living.pid)
    for pane, installation in ((ended, "0123abcd"), (living, "89abcdef")):
        server("set-option", "-p", "-t", pane.id, "@ccstatus-state", "blocked")
        marks = {f"{pane.id} {server.socket}": {"state": "blocked", "pid": shop.pid}}
        write(sandbox, f"mirrored/panes-{installation}", **{"for": "00000000", "shown": marks})
    alerts.settle()
    assert [pane.format("#{@ccstatus-state}") for pane in (ended, living)] == ["", "working"]
    assert len(list(sandbox.state_dir.glob("mirrored/*"))) == 1
    assert alerts.decide() == (0, FOREVER)


def test_tabby_hears_of_a_session_that_ended_meanwhile_and_of_no_other(sandbox, alerts):
    folder = sandbox.root / "spool"
    alerts.configure(f'[tabby]\nenabled = true\nfolder = "{folder}"')
    shop = sandbox.client("busy")
    mark = {"state": "working", "pid": shop.pid, "cwd": "/", "folder": str(folder), "ancestors": [shop.pid]}
    marks = {
        f"{digest(None, 'claude', id)} {folder}": mark | {"session": id} for id in (shop.session_id, "gone")
    }
    old = write(sandbox, "mirrored/tabby-0123abcd", **{"for": "00000000", "shown": marks})
    alerts.settle()
    (told,) = (json.loads(file.read_bytes()) for file in folder.iterdir())
    assert (told["event"], told["session"], old.exists()) == ("SessionEnd", "gone", False)
