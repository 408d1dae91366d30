"""Answering a session through the panel, and each rule on which keys may pass."""

import json
import os
import re
import signal

import psutil
import pytest

from ccstatus.commands.panel import mirror
from tests.support.popup import Popup
from tests.support.prompt_pane import PromptPane
from tests.support.sandbox import require, wait_for
from tests.support.tmux import Tmux

pytestmark = pytest.mark.slow

PASTE = "\x1b[200~one\rtwo; \x11 three\x1b[201~"
KEYS = {
    "the panel's own": "qjk1ai/ sm",
    "what tmux or a shell would read": "#{pane_id} $HOME \\ ' \" -t ;",
    "other scripts": "é日本語🙂",
    "Enter, ctrl-j, Alt-Enter": "\r\n\x1b\r",
    "Tab, Shift-Tab": "\t\x1b[Z",
    "Backspace, Alt-Backspace, Delete": "\x7f\x1b\x7f\x1b[3~",
    "ctrl-a, b, c, d, g, o, r, s, u, v, w, z, _": "\x01\x02\x03\x04\x07\x0f\x12\x13\x15\x16\x17\x1a\x1f",
    "Alt-b, Alt-p": "\x1bb\x1bp",
    "arrows, also with ctrl and Alt": "\x1b[A\x1b[B\x1b[1;5C\x1b[1;3D",
    "Home, End, PgUp, PgDn": "\x1b[1~\x1b[4~\x1b[5~\x1b[6~",
    "a paste": PASTE,
    "Escape": "\x1b",
}


def test_keys_and_pastes_arrive_as_typed(sandbox, tmux_binary):
    server = Tmux(sandbox, tmux_binary, size=(80, 24))
    shop = PromptPane(server, "shop", status="busy")
    start = server.format("#{pane_id}")
    popup = Popup(server)
    popup.hand_over("shop")
    expected = b""
    for typed in KEYS.values():
        popup.type(typed)
        expected += typed.encode()
        shop.wait_to_receive(expected)

    long_paste = "\x1b[200~" + "a line of a log, ünïcödé\r" * 4000 + "\x1b[201~"
    (sandbox.home / "paste").write_bytes(long_paste.encode()[6:-6])
    popup.server("load-buffer", sandbox.home / "paste", ";", "paste-buffer", "-pr", "-t", popup.id)
    shop.wait_to_receive(expected + long_paste.encode())

    popup.click_on("shop's screen")
    popup.type("\x1b[Ox\x11q")  # the focus leaves, a key, ctrl-q, and the panel's own q
    popup.wait_until_closed()
    assert shop.received() == expected + long_paste.encode() + b"x"
    assert (server.format("#{pane_id}"), server("list-buffers")) == (start, "")


def test_shift_enter_differs_from_enter(sandbox, tmux_binary):
    server = Tmux(sandbox, tmux_binary, config="set -s extended-keys on", size=(80, 24))
    shop = PromptPane(server, "shop", status="busy")
    popup = Popup(server)
    popup.hand_over("shop")
    popup.type("\x1b[13;2u")
    assert wait_for(shop.received) in (b"\x1b[13;2u", b"\x1b[27;2;13~")


def test_control_keys_pass_where_tmux_spells_them_out_in_a_paste(sandbox, server):
    """tmux 3.7 does, unless paste-buffer gets -S. This stands in for it."""
    shop = PromptPane(server, "shop")
    (sandbox.root / "bin").mkdir()
    wrapper = sandbox.root / "bin/tmux"
    wrapper.write_text(
        f"#!{require('bash')}\n"
        'case "$*" in\n'
        '*list-commands*) echo "paste-buffer (pasteb) [-dprS] [-s separator]";;\n'
        f'*"paste-buffer -dr "*) cat -v | {server.binary} "$@";;\n'
        f'*) exec {server.binary} "${{@/-drS/-dr}}";;\n'
        "esac\n"
    )
    wrapper.chmod(0o755)
    popup = Popup(server, f"PATH={wrapper.parent}:$PATH ccstatus panel")
    popup.hand_over("shop")
    popup.keys("Down")
    shop.wait_to_receive(b"\x1b[B")


def test_four_prompts_take_a_and_the_answer_each_and_end_where_they_began(server):
    names = ["login", "billing", "search", "blog"]
    blocked = [PromptPane(server, name, age=600 - 60 * place) for place, name in enumerate(names)]
    start = server.format("#{pane_id}")
    popup = Popup(server)
    for number, (name, session) in enumerate(zip(names, blocked, strict=True), start=1):
        popup.wait_for_text(f"{name}'s screen")
        assert f"{number}  ⚠ {name}" in popup.screen()
        popup.hand_over(name)
        popup.keys(str(number))
        wait_for(session.received_so_far)
        session.client.set_status("busy")
    popup.wait_until_closed()
    assert [session.received() for session in blocked] == [b"1", b"2", b"3", b"4"]
    assert server.format("#{pane_id}") == start


def test_a_finished_session_takes_its_next_prompt_until_it_asks_something(sandbox, server):
    sandbox.snapshot()
    shop = PromptPane(server, "shop", status="busy")
    shop.client.transcript.reply("All done.")
    shop.client.set_status("idle")
    popup = Popup(server)
    popup.wait_for_text("✓ shop")
    popup.hand_over("shop")
    wait_for(lambda: not sandbox.snapshot()["sessions"][0]["unseen"])
    popup.type("go on\r")
    shop.wait_to_receive(b"go on\r")
    shop.client.set_status("busy")
    popup.wait_for_text("▶ shop")
    popup.type("and")
    shop.wait_to_receive(b"go on\rand")

    shop.client.ask("Bash", {"command": "rm -r build"})
    popup.type("yy")
    popup.wait_for_text("shop has a new prompt")
    popup.wait_for_keyboard()
    assert shop.received() == b"go on\rand"


def test_keys_reach_one_pane_only_under_synchronize_panes(sandbox, tmux_binary):
    server = Tmux(sandbox, tmux_binary, size=(80, 24))
    shop = PromptPane(server, "shop", age=60)
    api = PromptPane(server, "api", how=("split-window", "-t", shop.pane.id))
    server("set-option", "-w", "-t", shop.pane.id, "synchronize-panes", "on")
    popup = Popup(server)
    popup.hand_over("shop")
    popup.type("1")
    shop.wait_to_receive(b"1")
    assert api.received() == b""


def test_keys_and_pastes_reach_a_pane_in_copy_mode(sandbox, tmux_binary):
    server = Tmux(sandbox, tmux_binary, size=(80, 24))
    shop = PromptPane(server, "shop")
    server("copy-mode", "-t", shop.pane.id)
    popup = Popup(server)
    popup.hand_over("shop")
    popup.type(f"q{PASTE}")
    shop.wait_to_receive(f"q{PASTE}".encode())
    assert shop.pane.format("#{pane_in_mode}") == "1"


@pytest.mark.parametrize("how", ["at once", "key by key"])
def test_keys_typed_ahead_are_dropped(server, how):
    shop = PromptPane(server, "shop")
    popup = Popup(server)
    popup.wait_for_text("shop's screen")
    if how == "at once":
        popup.type(f"a1\rq{PASTE}")
    else:
        popup.type_slowly("a" + "1q" * 15)
    popup.wait_for_text("Your keys go to shop.")
    popup.type("2")
    shop.wait_to_receive(b"2")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda client: client.set_status("busy"), "shop waits no longer."),
        (lambda client: client.set_status("waiting"), "shop has another prompt."),
        (lambda client: client.entry_path.unlink(), "shop has ended."),
    ],
    ids=["answered", "next prompt at once", "ended"],
)
def test_no_key_passes_after_the_wait_has_ended(server, change, said):
    shop = PromptPane(server, "shop", age=5)
    popup = Popup(server)
    popup.hand_over("shop")
    change(shop.client)
    popup.type("y")
    popup.wait_for_text(said)
    popup.wait_for_keyboard()
    assert shop.received() == b""


def test_no_key_passes_to_the_next_of_two_prompts_in_one_wait(server):
    shop = PromptPane(server, "shop", status="busy")
    log = shop.client.transcript
    for name in ("first", "second"):
        call = {"type": "tool_use", "id": name, "name": "Read", "input": {"file_path": f"/etc/{name}"}}
        log.record("assistant", message={"id": "one reply", "content": [call], "stop_reason": "tool_use"})
    shop.client.set_status("waiting")
    popup = Popup(server)
    popup.wait_for_text("/etc/first")
    popup.hand_over("shop")
    log.record("user", message={"content": [{"type": "tool_result", "tool_use_id": "first"}]})
    popup.type("y")
    popup.wait_for_text("shop has another prompt.")
    popup.wait_for_keyboard()
    assert shop.received() == b""


def test_a_key_right_after_an_answer_waits_until_the_client_has_recorded_that(sandbox, server):
    script = 'head -c1 >first; sleep 0.03; cat answered >"$(cat entry)"; cat >rest; :'
    pane = server.new_pane("sh", "-c", f"stty raw -echo; echo ready; {script}")
    pane.wait_for_text("ready")
    client = sandbox.client("busy", pid=pane.pid)
    (sandbox.home / "answered").write_bytes(client.entry_path.read_bytes())
    (sandbox.home / "entry").write_text(str(client.entry_path))
    client.ask("Bash", {"command": "deploy"})
    popup = Popup(server)
    popup.hand_over("shop")
    popup.type("1\r")
    popup.wait_for_text("shop waits no longer.")
    pane.type("!")
    rest = sandbox.home / "rest"
    assert wait_for(lambda: rest.exists() and rest.read_bytes()) == b"!"
    assert (sandbox.home / "first").read_text() == "1"


def test_the_rest_of_an_answer_commands_neither_the_panel_nor_the_next_session(server):
    shop = PromptPane(server, "shop", age=60)
    api = PromptPane(server, "api")
    popup = Popup(server)
    popup.hand_over("shop")
    popup.type("n")
    shop.wait_to_receive(b"n")
    shop.client.set_status("busy")
    popup.type_slowly("o, make a quick copy, and then ask again")
    popup.wait_for_text("api's screen")
    popup.wait_for_keyboard()
    assert (shop.received(), api.received()) == (b"n", b"")


def start_under_a_shell(sandbox, server):
    """A blocked session whose pane goes on recording once its process has gone."""
    script = "stty raw -echo; sleep 600 & echo $! >pid; echo ready; exec cat >received"
    pane = server.new_pane("sh", "-c", script)
    pane.wait_for_text("ready")
    client = sandbox.client(pid=int((sandbox.home / "pid").read_text()))
    client.ask("Bash", {"command": "deploy"})
    return client, pane


@pytest.mark.parametrize(
    ("how", "said"), [(signal.SIGKILL, "shop has ended."), (signal.SIGSTOP, "it is suspended")]
)
def test_no_key_passes_once_the_process_has_gone_or_is_suspended(sandbox, server, how, said):
    client, pane = start_under_a_shell(sandbox, server)
    popup = Popup(server)
    popup.hand_over("shop")
    os.kill(client.pid, how)
    wait_for(lambda: psutil.Process(client.pid).status() in (psutil.STATUS_ZOMBIE, psutil.STATUS_STOPPED))
    popup.type("y")
    popup.wait_for_text(said)
    popup.wait_for_keyboard()
    pane.type("!")
    assert wait_for((sandbox.home / "received").read_bytes) == b"!"


def test_no_key_passes_to_a_pane_that_the_session_has_only_inherited(sandbox, server):
    other = PromptPane(server, "other", status="idle")
    sandbox.client(env=other.pane.env).ask("Bash", {"command": "deploy"})
    popup = Popup(server)
    popup.wait_for_text("⚠ shop")
    popup.keys("a")
    popup.wait_for_text("No keys go to shop")
    assert "other's screen" not in popup.screen()


def test_no_key_passes_to_the_shell_that_takes_over_from_a_servers_client(sandbox, server):
    script = "stty raw -echo; echo ready; exec sh -c 'read -r _ <go; exec cat >received'"
    os.mkfifo(sandbox.home / "go")
    pane = server.new_pane("sh", "-c", script)
    pane.wait_for_text("ready")
    daemon = sandbox.start("sleep", "600", start_new_session=True)
    report = {"id": "1", "agent": "bot", "pid": daemon.pid, "state": "blocked", "cwd": "/home/dev/shop"}
    report["pane"] = {"socket": str(server.socket), "id": pane.id}
    sandbox.run("report", stdin=json.dumps(report))
    popup = Popup(server)
    popup.hand_over("shop")
    (sandbox.home / "go").write_text("\n")
    popup.wait_for_text("another program has its pane")
    popup.wait_for_keyboard()


def test_no_key_passes_to_a_pane_that_the_session_has_left(sandbox, server):
    first, second = server.new_pane(), server.new_pane()
    daemon = sandbox.start("sleep", "600", start_new_session=True)
    report = {"id": "1", "agent": "bot", "pid": daemon.pid, "state": "working", "cwd": "/home/dev/shop"}
    socket = str(server.socket)
    sandbox.run("report", stdin=json.dumps(report | {"pane": {"socket": socket, "id": first.id}}))
    popup = Popup(server)
    popup.hand_over("shop")
    sandbox.run("report", stdin=json.dumps(report | {"pane": {"socket": socket, "id": second.id}}))
    popup.wait_for_text("shop has left its pane.")
    popup.wait_for_keyboard()


def test_a_pane_whose_input_is_off_is_not_handed_the_keyboard(server):
    shop = PromptPane(server, "shop")
    server("select-pane", "-d", "-t", shop.pane.id)
    popup = Popup(server)
    popup.wait_for_text("shop's screen")
    popup.keys("a")
    popup.wait_for_text("its pane's input is off")


def test_no_key_passes_while_the_panel_is_too_low_to_show_the_dialog(server):
    shop = PromptPane(server, "shop")
    popup = Popup(server)
    popup.hand_over("shop")
    popup.server("resize-window", "-t", popup.id, "-y", "5")
    popup.wait_for_text("the panel is too small")
    popup.type("y")
    assert shop.received() == b""


def test_the_whole_width_of_a_wider_pane_is_in_view(server):
    shop = PromptPane(server, "shop")
    server("resize-window", "-t", shop.pane.id, "-x", "120")
    shop.draw(f"\n{'─' * 120}\n{'echo hello':<100}; rm -r build")
    popup = Popup(server)
    popup.hand_over("shop")
    assert f"\n{'─' * 80}\necho hello\n↪ {' ' * 20}; rm -r build" in popup.screen()
    popup.type("y")
    shop.wait_to_receive(b"y")


def test_no_key_passes_once_the_pane_is_too_wide_for_a_few_of_its_rows_to_fit(server):
    shop = PromptPane(server, "shop")
    popup = Popup(server)
    popup.hand_over("shop")
    server("resize-window", "-t", shop.pane.id, "-x", "600")
    popup.wait_for_text("the panel is too small")
    popup.type("y")
    popup.wait_for_keyboard()
    assert (shop.received(), server("list-buffers")) == (b"", "")


def test_tmux_itself_refuses_a_key_for_a_pane_that_has_changed_since_its_frame(sandbox, tmux_binary):
    server = Tmux(sandbox, tmux_binary, config="set -g remain-on-exit on", size=(80, 24))
    os.environ["PATH"] = server.env["PATH"]
    shop = PromptPane(server, "shop")
    pane = {"socket": str(server.socket), "id": shop.pane.id}
    frame = next(mirror.frames(pane, 0))
    assert mirror.send(pane, frame, b"1")
    assert not mirror.send(pane, frame._replace(pid=1), b"3")
    assert shop.received() == b"1"
    os.kill(shop.pane.pid, signal.SIGKILL)
    wait_for(lambda: shop.pane.format("#{pane_dead}") == "1")
    assert not mirror.send(pane, frame, b"4")
    assert server("list-buffers") == ""


def test_hide_labels_shows_no_screen_until_a(sandbox, server):
    sandbox.configure("hide_labels = true")
    PromptPane(server, "shop")
    popup = Popup(server)
    for _ in range(2):
        popup.wait_for_text("hide_labels is set. a shows its screen.")
        assert not re.search("shop's screen|proceed|deploy", popup.screen())
        popup.hand_over("shop")
        assert "Do you want to proceed?" in popup.screen()
        popup.take_back()


@pytest.mark.parametrize("key", ["a", "Enter"])
def test_a_background_session_opens_with_claude_attach(sandbox, server, key):
    claude = sandbox.home / ".local/bin/claude"
    claude.parent.mkdir(parents=True)
    claude.write_text(
        '#!/bin/sh\necho "$* in $CLAUDE_CONFIG_DIR"; read -r line; echo "got $line" >&2; exit 1\n'
    )
    claude.chmod(0o755)
    profile = sandbox.home / ".claude-work"
    sandbox.client(root=profile, kind="bg", jobId="1a2b3c4d").ask("Bash", {"command": "deploy"})
    popup = Popup(server, f"PATH={claude.parent}:$PATH ccstatus panel")
    popup.wait_for_text("It runs in the background.")
    popup.keys(key, "q", "Enter")
    popup.wait_for_text(f"attach 1a2b3c4d in {profile}")
    popup.type("yes\r")
    popup.wait_for_text("claude attach: got yes")
    popup.keys("q")
    popup.wait_until_closed()
