"""`ccstatus panel`, in a popup of a real tmux."""

import os
import re
import signal
import sys

import pytest

from tests.support import scene
from tests.support.leaving import leave, wait_for_process
from tests.support.mock_api import tool_call
from tests.support.popup import Popup
from tests.support.sandbox import wait_for
from tests.support.tmux import Tmux

pytestmark = pytest.mark.slow

TASK = "b12345678"


def session_in_pane(sandbox, server, name, status="busy", age=0):
    pane = server.new_pane()
    client = sandbox.client(cwd=f"/home/dev/{name}", pid=pane.pid)
    client.set_status(status, age=age)
    client.transcript.prompt()
    return client, pane


def print_lines(client, numbers):
    with client.transcript.output(TASK).open("a") as file:
        file.writelines(f"line {number}.\n" for number in numbers)


def lines_shown(popup):
    return [int(number) for number in re.findall(r"^ +line (\d+)\.", popup.screen(), re.MULTILINE)]


def wait_for_lines(popup, first, last):
    wait_for(lambda: lines_shown(popup) == list(range(first, last + 1)), popup.screen)


@pytest.mark.parametrize("key", ["q", "Escape"])
def test_it_shows_the_list_and_closes(sandbox, server, key):
    sandbox.enter_context(scene.busy_afternoon(sandbox.claude_dir))
    popup = Popup(server)
    for text in ("1 of 5 sessions needs you", "approve Bash: deploy staging", "Broken links"):
        popup.wait_for_text(text)
    popup.keys(key)
    popup.wait_until_closed()


def test_it_shows_a_leftover_with_its_output_and_m_takes_it_off(sandbox, server):
    shop = sandbox.client()
    pid = leave(sandbox, shop, "sh -c 'echo listening; exec sleep 700' >log &")
    wait_for_process("sleep", "700")
    popup = Popup(server)
    popup.wait_for_text(f"kill {pid}")
    popup.keys("Enter", "s", "a", "Space")
    popup.wait_for_text("listening")
    assert "& shop" in popup.screen()
    popup.keys("m")
    popup.wait_for_text(f"{pid} runs on, but is off the line")
    assert sandbox.line() == ""


def test_it_is_live_and_i_shows_the_idle(sandbox, server):
    popup = Popup(server)
    popup.wait_for_text("No agent session is running")
    client = sandbox.client()
    popup.wait_for_text("(1 idle)")
    popup.keys("i")
    popup.wait_for_text("○ shop")
    popup.click_on("i idle")
    popup.wait_until_gone("○ shop")
    client.ask("Bash", {"command": "[b]rm[/] [@click=app.quit]x[/"})
    popup.wait_for_text("approve Bash: [b]rm[/] [@click=app.quit]x[/")


@pytest.mark.parametrize("how", ["Enter", "number", "click"])
def test_it_marks_the_current_pane_and_jumps(sandbox, tmux_binary, how):
    server = Tmux(sandbox, tmux_binary, size=(80, 24))
    _, here = session_in_pane(sandbox, server, "shop", age=120)
    _, there = session_in_pane(sandbox, server, "api")
    server("select-window", "-t", here.id)
    popup = Popup(server)
    popup.wait_for_text("1* ▶ shop")
    popup.wait_for_text("2  ▶ api")
    if how == "click":
        popup.click_on("▶ api")
    else:
        popup.keys(*(["Down", "Enter"] if how == "Enter" else ["9", "2"]))
    popup.wait_until_closed()
    assert server.format("#{pane_id}") == there.id


def test_space_on_a_session_opens_its_first_task(sandbox, server):
    client = sandbox.client("busy")
    client.transcript.shell("Serve the shop", "make serve")
    popup = Popup(server)
    popup.wait_for_text("Serve the shop")
    popup.keys("Space")
    popup.wait_for_text("$ make serve")
    popup.keys("Space")
    popup.wait_until_gone("$ make serve")


def test_a_selected_task_shows_its_output(sandbox, server):
    client = sandbox.client("busy")
    client.transcript.shell("Serve the shop", "make serve", task=TASK)
    print_lines(client, [1, 2])
    popup = Popup(server)
    popup.wait_for_text("> line 2.")
    popup.keys("Down")
    wait_for_lines(popup, 1, 2)
    popup.keys("Up")
    popup.wait_for_text("It is in no tmux pane.")


def test_s_snoozes_and_m_puts_news_away_and_both_go_back(sandbox, server):
    sandbox.snapshot()
    sandbox.client().ask("Bash", {"command": "deploy"})
    api = sandbox.client("busy", "/home/dev/api")
    api.transcript.prompt()
    api.transcript.reply()
    api.set_status("idle")
    popup = Popup(server)
    popup.wait_for_text("2 of 2 sessions need you")
    popup.keys("s", "Down", "m")
    popup.wait_for_text("Nobody needs you · 1 snoozed")
    assert re.search(r"1  ⚠ shop .* snoozed *\n2  ○ api", popup.screen())
    assert [(bool(s["snoozed_until"]), s["unseen"]) for s in sandbox.snapshot()["sessions"]] == [
        (True, False),
        (False, False),
    ]
    popup.keys("Up", "s")
    popup.wait_for_text("1 of 2 sessions needs you")
    popup.keys("m")
    popup.wait_for_text("shop still waits for an answer")
    popup.keys("Down", "m")
    popup.wait_for_text("api is unread.")
    assert [session["need"] for session in sandbox.snapshot()["sessions"]] == ["blocked", "done"]


def test_a_snooze_ends_with_the_answer(sandbox, server):
    shop = sandbox.client()
    shop.ask("Bash", {"command": "deploy"}, age=60)
    popup = Popup(server)
    popup.wait_for_text("⚠ shop")
    popup.keys("s")
    popup.wait_for_text("Nobody needs you · 1 snoozed")
    shop.set_status("waiting")
    popup.wait_for_text("1 of 1 session needs you")


@pytest.mark.parametrize("key", ["m", "Enter"])
def test_a_session_that_died_keeps_its_row_and_takes_no_keys(sandbox, server, key):
    pane = server.new_pane("sh", "-c", "sleep 600 & echo $! >pid; echo its shell; exec cat")
    pane.wait_for_text("its shell")
    shop = sandbox.client("busy", pid=int((sandbox.home / "pid").read_text()))
    popup = Popup(server)
    popup.wait_for_text("its shell")
    os.kill(shop.pid, signal.SIGKILL)
    popup.wait_for_text("1  ✗ shop")
    popup.wait_for_text(shop.session_id)
    popup.keys("a")
    popup.wait_for_text("No keys go to shop: it died mid-turn.")
    assert "its shell" not in popup.screen()

    popup.keys(key)
    popup.wait_until_gone("✗ shop")
    assert sandbox.snapshot()["died"] == []
    assert server.format("#{pane_id}") == (pane if key == "Enter" else server.pane).id
    assert ("claude --resume" in popup.screen()) == (key == "Enter")


def test_it_opens_on_who_needs_you_most(sandbox, server):
    sandbox.client().ask("Bash", {"command": "deploy"}, age=60)
    sandbox.client(cwd="/home/dev/api").ask("Bash", {"command": "publish"})
    sandbox.run("snooze", "shop")
    popup = Popup(server)
    wait_for(lambda: "api" in popup.selected_row(), popup.screen)


def test_a_filter_takes_every_letter_and_finds_the_idle_too(sandbox, server):
    sandbox.client("busy")
    sandbox.client("idle", "/home/dev/quasi-mail")
    popup = Popup(server)
    popup.wait_for_text("1  ▶ shop")
    popup.type("/QUASI mail")
    popup.wait_for_text("2  ○ quasi-mail")
    popup.keys("Enter")
    popup.wait_for_keyboard()
    assert "shop" not in popup.screen()
    popup.keys("Escape")
    popup.wait_for_text("1  ▶ shop")
    popup.keys("Escape")
    popup.wait_until_closed()


def test_a_filter_that_is_typed_at_once_commands_nothing(sandbox, server):
    sandbox.client("busy")
    sandbox.client("idle", "/home/dev/quasi-mail")
    popup = Popup(server)
    popup.wait_for_text("1  ▶ shop")
    popup.type("/quasi\r")
    popup.wait_for_text("Filter: quasi")
    popup.wait_for_text("1 filtered out")
    popup.wait_for_keyboard()


def test_a_jump_that_fails_says_why_and_stays(sandbox, server):
    sandbox.client("busy")
    popup = Popup(server)
    popup.wait_for_text("▶ shop")
    popup.keys("Enter")
    popup.wait_for_text("cannot go to shop: ")
    popup.keys("Down")
    popup.wait_until_gone("cannot go")
    assert "▶ shop" in popup.screen()


def test_rows_keep_their_place_and_number_and_the_selection_its_session(sandbox, server):
    shop, _ = session_in_pane(sandbox, server, "shop", age=180)
    _, chosen = session_in_pane(sandbox, server, "api", age=120)
    blog, _ = session_in_pane(sandbox, server, "blog")
    popup = Popup(server)
    popup.wait_for_text("3  ▶ blog")
    popup.keys("j")
    wait_for(lambda: "api" in popup.selected_row(), popup.screen)
    blog.ask("Bash", {"command": "publish"})
    shop.entry_path.unlink()
    session_in_pane(sandbox, server, "docs", age=600)
    rows = ["2  ▶ api", "3  ⚠ blog", "4  ▶ docs"]
    wait_for(lambda: re.findall(r"^\d  . \w+", popup.screen(), re.MULTILINE) == rows, popup.screen)
    popup.keys("1")
    popup.keys("Enter")
    popup.wait_until_closed()
    assert server.format("#{pane_id}") == chosen.id


def test_a_long_list_scrolls_and_stays_where_it_is(sandbox, server):
    log = sandbox.client("busy").transcript
    for number in range(40):
        log.shell(f"job {number}.", task=f"b{number:08}")
    popup = Popup(server)
    popup.wait_for_text("job 0.")
    popup.keys("End")
    popup.wait_for_text("job 39.")
    popup.wheel_up_on("b00000038")
    popup.wait_until_gone("· job 39.")
    before = re.findall(r"job \d+\.", popup.screen())
    log.shell("One more")
    popup.wait_for_text("41 tasks running")
    assert re.findall(r"job \d+\.", popup.screen()) == before


def test_a_task_opens_to_a_live_tail_that_scrolls(sandbox, server):
    client = sandbox.client("busy")
    client.transcript.age = 180
    client.transcript.shell("[red]Build[/", "make [site]", task=TASK)
    client.transcript.age = 0
    print_lines(client, range(1, 51))
    popup = Popup(server)
    popup.wait_for_text(TASK)
    popup.keys("Down", "Space")
    wait_for_lines(popup, 36, 50)
    for text in ("[red]Build[/ ─", f"running for 3m · shell {TASK} · shop", "$ make [site]"):
        popup.wait_for_text(text)
    print_lines(client, [51])
    wait_for_lines(popup, 37, 51)

    popup.keys("PageUp")
    wait_for_lines(popup, 22, 36)
    popup.wheel_up_on("line 30.")
    wait_for_lines(popup, 20, 34)
    print_lines(client, range(52, 2001))
    client.transcript.finish(TASK, "failed")
    popup.wait_for_text("failed after 3m")
    assert lines_shown(popup)[0] == 20
    assert "paused" in popup.screen()
    popup.keys("End")
    wait_for(lambda: lines_shown(popup)[-1:] == [2000], popup.screen)
    popup.keys("Left")
    popup.wait_until_gone("failed after")


def test_a_click_opens_and_closes_a_task_and_hide_labels_covers_it(sandbox, server):
    client = sandbox.client("busy")
    client.transcript.shell("Secret plan", "make secret", task=TASK)
    print_lines(client, [1])
    popup = Popup(server)
    popup.click_on(TASK)
    wait_for_lines(popup, 1, 1)
    sandbox.configure("hide_labels = true")
    popup.wait_for_text("hide_labels is set")
    assert not re.search("ecret|line 1", popup.screen())
    popup.click_on("shell")
    popup.wait_until_gone("running for")


def test_hide_labels_covers_a_task_that_has_ended_while_it_was_open(sandbox, server):
    log = sandbox.client("busy").transcript
    log.shell("Secret plan", "make secret", task=TASK)
    popup = Popup(server)
    popup.click_on(TASK)
    popup.wait_for_text("$ make secret")
    log.finish(TASK, "completed")
    popup.wait_for_text("completed after")
    sandbox.configure("hide_labels = true")
    popup.wait_for_text("hide_labels is set")
    assert "ecret" not in popup.screen()


def test_it_answers_and_closes_while_a_read_hangs(sandbox, server):
    hang = "import time, ccstatus.collect as c; c.result = lambda: time.sleep(3600)"
    (sandbox.home / "hang.py").write_text(
        f"{hang}\nfrom ccstatus.commands import _main\n_main.main(['panel'])"
    )
    popup = Popup(server, f"{sys.executable} {sandbox.home}/hang.py")
    popup.wait_for_text("Reading sessions")
    popup.keys("Down", "Enter", "Space", "i", "1", "q")
    popup.wait_until_closed()


def test_it_says_what_it_needs(sandbox):
    assert "needs a terminal" in sandbox.run("panel").stderr
    without = "import sys; sys.modules['textual'] = None; from ccstatus.commands import _main"
    without += "; sys.exit(_main.main(['panel']))"
    done = sandbox.execute(sys.executable, "-c", without)
    assert (done.returncode, "pipx install --force '.[panel]'" in done.stderr) == (1, True)


def test_it_tails_a_real_clients_background_shell(sandbox, claude):
    claude.settings["permissions"]["allow"] = ["Bash"]
    script = "echo line 1.; until [ -e go ]; do sleep 0.1; done; echo line 2.; exit 3"
    shop = claude.start()
    (sandbox.home / "shop" / "count").write_text(script)
    start = tool_call("Bash", command="sh count", description="Count", run_in_background=True)
    claude.submit(shop, "Count for me", start, "It is counting.")
    popup = Popup(claude.tmux)
    popup.click_on("sh count")
    wait_for_lines(popup, 1, 1)
    (sandbox.home / "shop" / "go").touch()
    wait_for_lines(popup, 1, 2)
    popup.wait_for_text("failed after")
    popup.wait_for_text("[exited with code 3]")
