"""`ccstatus jump` on real tmux servers, and what it says where it cannot go."""

import json
import os
import shlex
import sys

import pytest

from ccstatus import collect, config
from ccstatus import jump as jumping
from ccstatus.jump import hints, trip
from ccstatus.model import sessions
from ccstatus.sources.remotes.host_file import MORE_PATH
from tests.support.jumping import blocked_in
from tests.support.mock_api import tool_call
from tests.support.programs import fake_program
from tests.support.sandbox import CCSTATUS, wait_for
from tests.support.tmux import Tmux

pytestmark = pytest.mark.slow


@pytest.fixture
def server(sandbox):
    return Tmux(sandbox)


def in_view(server):
    """The pane that each client shows, by its terminal."""
    return dict(map(str.split, server("list-clients", "-F", "#{client_tty} #{pane_id}").splitlines()))


def jump(sandbox, *args, **options):
    return sandbox.output(CCSTATUS, "jump", *args, **options)


def test_goes_round_the_blocked_then_failed_then_finished(sandbox, server):
    sandbox.line()  # turns that end before the first run are not news
    finished, failed, recent, oldest, snoozed, working = (server.new_pane() for _ in range(6))
    blocked_in(recent, age=10)
    blocked_in(oldest, age=300)
    sandbox.output(CCSTATUS, "snooze", str(blocked_in(snoozed, age=900).pid))
    sandbox.client("busy", pid=working.pid)
    sandbox.client(pid=failed.pid).transcript.api_error()
    sandbox.client(pid=finished.pid).transcript.reply()
    assert sandbox.snapshot()["counts"]["unseen"] == 1
    terminal = server.attach()

    visited = []
    for _ in range(5):
        assert jump(sandbox, env=server.env) == ""
        visited.append(in_view(server)[terminal.tty])
    assert visited == [oldest.id, recent.id, failed.id, finished.id, oldest.id]
    assert sandbox.snapshot()["counts"]["unseen"] == 0


def test_questions_that_were_seen_come_last_and_once(sandbox):
    prompt, old, older = (
        sessions.new_session(id, "claude", id, 1, "/", "idle", 0) | {"need": need}
        for id, need in zip("abc", ("blocked", "unanswered", "unanswered"), strict=True)
    )
    assert trip.next_stop([prompt, old, older], old, 1) is prompt
    assert trip.next_stop([old, older], None, 2) is older
    assert trip.next_stop([old, older], older, 3) is None


def test_a_later_jump_or_a_new_prompt_starts_again(sandbox):
    first, second, third = (sessions.new_session(id, "claude", id, 1, "/", "blocked", 0) for id in "abc")

    def stop(now):
        return trip.next_stop([first, second, third], None, now)

    assert [stop(1), stop(2), stop(2 + trip.REPEAT_MS)] == [first, second, first]
    first["since"] = 5
    assert stop(3 + trip.REPEAT_MS) is first
    (sandbox.state_dir / "jumps.json").write_text('{"at": 1, "visited": 7}')
    assert stop(2) is first


@pytest.mark.parametrize("in_tmux", [True, False], ids=["tmux-key", "desktop-key"])
def test_the_key_starts_after_the_pane_that_you_are_in(sandbox, server, in_tmux):
    first, second, third = (server.new_pane() for _ in range(3))
    for pane, age in ((first, 30), (second, 20), (third, 10)):
        blocked_in(pane, age)
    terminal = server.attach()
    server("select-window", "-t", second.id)
    visited = []
    for _ in range(4):
        jump(sandbox, env=server.env if in_tmux else None)
        visited.append(in_view(server)[terminal.tty])
    assert visited == [third.id, first.id, second.id, third.id]


def test_every_click_goes_to_the_session_that_the_line_names(sandbox, server):
    oldest = server.new_pane()
    blocked_in(oldest, age=300)
    blocked_in(server.new_pane())
    terminal = server.attach()
    for _ in range(2):
        jump(sandbox, "--first", env=server.env)
        assert in_view(server) == {terminal.tty: oldest.id}


def test_a_click_follows_the_lines_order_and_counts_as_seeing(sandbox, server):
    sandbox.first_ran_yesterday()
    panes = {name: server.new_pane() for name in ("done", "asks", "broken")}
    logs = {
        name: sandbox.client(cwd=f"/home/{name}", pid=pane.pid).transcript for name, pane in panes.items()
    }
    build = logs["broken"].shell()
    logs["broken"].api_error(500)
    logs["done"].reply()
    logs["asks"].reply("Shall I go on?")
    terminal = server.attach()

    def click_goes_to(name):
        assert sandbox.line().split()[1].rstrip(":") == name
        jump(sandbox, "--first")
        assert in_view(server) == {terminal.tty: panes[name].id}

    click_goes_to("broken")
    server("select-window", "-t", server.pane.id)
    logs["broken"].finish(build, "failed", delivery="queued")  # less urgent than its error was
    for name in ("asks", "broken", "done"):
        click_goes_to(name)
    assert sandbox.line() == "1 unanswered · 1 stopped"
    jump(sandbox, "--first")
    assert in_view(server) == {terminal.tty: panes["asks"].id}


def test_back_is_where_the_first_of_a_run_began(sandbox, tmux_binary):
    server = Tmux(sandbox, tmux_binary)
    first, second = server.new_pane(), server.new_pane()
    clients = [blocked_in(first, age=20), blocked_in(second)]
    start = server("new-session", "-d", "-s", "editor", "-P", "-F", "#{pane_id}", "cat")
    terminal = server.attach("editor")

    def after(*arguments):
        assert jump(sandbox, *arguments, env=server.env) == ""
        return in_view(server)[terminal.tty]

    assert [after(), after(), after("--back")] == [first.id, second.id, start]
    assert "no jump to come back from" in sandbox.run("jump", "--back", env=server.env).stderr

    assert after("--first") == first.id
    clients[0].update(status="busy")
    assert after() == second.id
    assert after() == start  # nobody else needs the person
    assert after() == second.id

    server("select-window", "-t", server.pane.id)  # by hand, which ends the run
    assert [after("--first"), after("--back")] == [second.id, server.pane.id]


@pytest.mark.parametrize("where", ["same window", "another window"])
def test_a_zoomed_window_stays_zoomed_there_and_back(sandbox, tmux_binary, where):
    server = Tmux(sandbox, tmux_binary)
    pane = server.new_pane()
    blocked_in(pane)
    if where == "same window":
        server("join-pane", "-d", "-s", pane.id, "-t", server.pane.id)
    else:
        server("split-window", "-d", "-t", server.pane.id, "cat")
        server("split-window", "-Z", "-t", pane.id, "cat")  # which hides the session's pane
    server("resize-pane", "-Z", "-t", server.pane.id)
    server.attach()
    for expected in (pane, server.pane):
        jump(sandbox, env=server.env)
        assert server.format("#{pane_id} #{window_zoomed_flag}") == f"{expected.id} 1"


def test_the_key_does_not_take_back_who_has_moved_on(sandbox, server):
    client = blocked_in(server.new_pane())
    elsewhere = server.new_pane()
    terminal = server.attach()
    jump(sandbox, env=server.env)
    client.update(status="busy")
    server("select-window", "-t", elsewhere.id)
    assert "no session needs you" in sandbox.run("jump", env=server.env).stderr
    assert in_view(server) == {terminal.tty: elsewhere.id}


def test_a_jump_from_the_panel_or_a_notification_has_a_way_back(sandbox, server):
    pane = server.new_pane()
    blocked_in(pane)
    terminal = server.attach()
    (session,) = sandbox.snapshot()["sessions"]
    jumping.go_to(session)
    assert in_view(server) == {terminal.tty: pane.id}
    jump(sandbox, "--back")
    assert in_view(server) == {terminal.tty: server.pane.id}


def test_a_desktop_that_does_not_answer_leaves_tmux_working(sandbox, server):
    pane = server.new_pane()
    blocked_in(pane)
    terminal = server.attach()
    fake_program(sandbox, "hyprctl", "echo Could not connect")
    said = jump(sandbox, env={"HYPRLAND_INSTANCE_SIGNATURE": "of-an-earlier-login"})
    assert said.endswith("but hyprctl: Could not connect\n")
    assert in_view(server) == {terminal.tty: pane.id}


def test_a_double_click_keeps_the_way_back(sandbox, server):
    pane = server.new_pane()
    blocked_in(pane)
    terminal = server.attach()
    window = json.dumps([{"id": 1, "pid": os.getpid(), "title": ""}])
    fake_program(sandbox, "niri", f"[ $2 = action ] && sleep 1; echo '{window}'")  # slow to focus
    desktop = {"NIRI_SOCKET": "made-up"}
    first_click = sandbox.start(CCSTATUS, "jump", "--first", env=desktop)
    wait_for(lambda: in_view(server) == {terminal.tty: pane.id})
    jump(sandbox, "--first", env=desktop)
    first_click.wait()
    jump(sandbox, "--back", env=desktop)
    assert in_view(server) == {terminal.tty: server.pane.id}


def test_back_says_when_its_pane_has_closed(sandbox, server):
    blocked_in(server.new_pane())
    server.attach()
    jump(sandbox, env=server.env)
    server("kill-pane", "-t", server.pane.id)
    done = sandbox.run("jump", "--back", env=server.env)
    assert (done.returncode, "the pane where the jump began has closed" in done.stderr) == (1, True)


def test_uses_the_sessions_own_server(sandbox, tmux_binary):
    ours, theirs = Tmux(sandbox, tmux_binary), Tmux(sandbox, tmux_binary)
    namesake, pane = ours.new_pane(), theirs.new_pane()
    assert namesake.id == pane.id
    theirs("split-window", "-t", pane.id, "cat")
    blocked_in(pane)
    our_terminal, their_terminal = ours.attach(), theirs.attach()
    said = jump(sandbox, "shop", env=ours.env)
    assert said.startswith(f"shop is shown by the tmux client on {their_terminal.tty}, but ")
    assert in_view(theirs) == {their_terminal.tty: pane.id}
    assert in_view(ours) == {our_terminal.tty: ours.pane.id}


def test_switches_the_client_that_asks_or_else_one_in_the_panes_session(sandbox, tmux_binary):
    key = f"bind -n F5 run-shell -b '{CCSTATUS} jump >/dev/null'"
    server = Tmux(sandbox, tmux_binary, config=key)
    pane = server.new_pane()
    blocked_in(pane)
    elsewhere = server("new-session", "-d", "-s", "other", "-P", "-F", "#{pane_id}", "cat")
    near, far = server.attach(), server.attach("other")
    jump(sandbox, env=server.env | {"TMUX": None})
    assert in_view(server) == {near.tty: pane.id, far.tty: elsewhere}
    far.keys("F5")
    wait_for(lambda: in_view(server)[far.tty] == pane.id)


def test_without_a_client_selects_the_pane_and_says_how_to_attach(sandbox, tmux_binary):
    server = Tmux(sandbox, tmux_binary)
    pane = server.new_pane()
    server("split-window", "-t", pane.id, "cat")
    blocked_in(pane)
    command = jump(sandbox, env=server.env).partition("Run: ")[2]
    assert server.format("#{pane_id}") == pane.id
    terminal = Tmux(sandbox, tmux_binary).new_pane("-u", "TMUX", *shlex.split(command))
    wait_for(lambda: in_view(server) == {terminal.tty: pane.id})


def test_finds_a_pane_that_is_wrongly_named_and_on_an_unnamed_server(sandbox, server):
    pane = server.new_pane("-u", "TMUX", f"TMUX_PANE={server.pane.id}", "cat")
    wait_for(lambda: pane.format("#{pane_current_command}") == "cat")
    blocked_in(pane)
    assert sandbox.snapshot()["sessions"][0]["pane"] == {"socket": None, "id": server.pane.id}
    jump(sandbox)
    assert server.format("#{pane_id}") == pane.id


def test_an_inherited_pane_is_not_believed(sandbox, server):
    sandbox.client("waiting", env=server.new_pane().env)
    done = sandbox.run("jump")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("ccstatus jump: cannot go to shop: it is in no tmux pane, and ")
    assert server.format("#{pane_id}") == server.pane.id


def test_says_when_there_is_nowhere_to_go(sandbox):
    sandbox.client("busy")
    done = sandbox.run("jump")
    assert (done.returncode, done.stderr) == (1, "ccstatus jump: no session needs you\n")
    done = sandbox.run("jump", "blog")
    assert done.returncode == 1
    assert "shop  working" in done.stderr


def test_a_background_session_gets_its_attach_command(sandbox):
    client = sandbox.client("waiting", kind="bg", jobId="4f2a91c0")
    assert jump(sandbox) == "shop runs in the background. Run: claude attach 4f2a91c0\n"
    client.update(jobId="x; touch y")
    done = sandbox.run("jump")
    assert (done.returncode, done.stdout) == (1, "")
    assert "touch" not in done.stderr


@pytest.mark.parametrize("profile", [".claude-work", "clients/acme/.claude"])
def test_the_commands_that_open_a_session_name_its_profile(sandbox, profile):
    root = sandbox.home / profile
    sandbox.configure(f'roots = ["{root}"]')
    client = sandbox.client("waiting", root=root, kind="bg", jobId="4f2a91c0")
    client.transcript.prompt()
    assert jump(sandbox).endswith(f"Run: CLAUDE_CONFIG_DIR={root} claude attach 4f2a91c0\n")
    (session,) = sandbox.snapshot()["sessions"]
    assert hints.resume_command(session) == f"CLAUDE_CONFIG_DIR={root} claude --resume {client.session_id}"


def test_the_real_client_takes_the_attach_command(sandbox, claude):
    shop = claude.start()
    claude.submit(shop, "Ship it", tool_call("Bash", command="touch shipped"))
    wait_for(lambda: sandbox.snapshot()["counts"]["blocked"])
    jump(sandbox)
    assert claude.tmux.format("#{pane_id}") == shop.id

    claude.api.script("Ship more", tool_call("Bash", command="touch more"))
    claude.tmux.new_pane(claude.binary, "--bg", "Ship more", cwd=sandbox.home / "shop")
    (job,) = wait_for(lambda: [s for s in sandbox.snapshot()["sessions"] if s["job_id"] and s["waits"]])
    _, *arguments = shlex.split(jump(sandbox, job["id"]).partition("Run: ")[2])
    claude.tmux.new_pane(claude.binary, *arguments).wait_for_text("touch more")


def test_a_pid_of_another_container_is_not_followed(sandbox, server):
    sandbox.client("waiting", pid=server.new_pane().pid, pidDomain="linux:other:pid:[1]")
    done = sandbox.run("jump", "shop")
    assert (done.returncode, "container" in done.stderr) == (1, True)


@pytest.mark.parametrize(("platform", "opener"), [("linux", "xdg-open"), ("darwin", "open")])
def test_the_desktop_app_gets_a_link(sandbox, monkeypatch, platform, opener):
    sandbox.client("waiting", hostSessionId="local_1/2 ?&#é")
    calls = fake_program(sandbox, opener)
    (session,) = collect.result()["snapshot"]["sessions"]
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(jumping, "_OPENER_TIMEOUT", 60)
    assert jumping.go_to(session) == ""
    assert calls() == [["claude://claude.ai/epitaxy/local_1%2F2%20%3F%26%23%C3%A9"]]
    fake_program(sandbox, opener, "exit 3")
    with pytest.raises(hints.CannotJump, match=f"{opener} could not open claude://"):
        jumping.go_to(session)


def remote_session(id="2ecb"):
    return sessions.new_session(id, "claude", id, 42, "/", "blocked", 0) | {
        "host": "box",
        "short_name": "shop",
    }


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("", f"""ssh -t box 'PATH="$PATH:{MORE_PATH}" ccstatus jump 2ecb'"""),
        (
            '"docker", "exec", "my box", "/bin/ccstatus", "--format", "json"',
            "docker exec 'my box' /bin/ccstatus jump 2ecb",
        ),
        ('"fetch-box"', "ccstatus jump 2ecb  # on box"),
    ],
)
def test_a_remote_session_gets_the_command_of_its_setting(sandbox, command, expected):
    sandbox.configure(f'[[remote]]\nhost = "other"\n[[remote]]\nhost = "box"\ncommand = [{command}]')
    assert jumping.go_to(remote_session()) == f"shop@box is on another machine. Run: {expected}"


@pytest.mark.parametrize("id", ["$(reboot)", "--help", "a b"])
def test_an_odd_remote_id_gives_way_to_the_pid(sandbox, id):
    sandbox.configure('[[remote]]\nhost = "box"')
    assert jumping.go_to(remote_session(id)).endswith("ccstatus jump 42'")


def test_a_remote_command_takes_only_ids_and_known_hosts():
    settings = config.defaults()
    with pytest.raises(hints.CannotJump, match=r"no \[\[remote\]\] for box"):
        hints.remote_command(remote_session(), settings, "tail", "b1")
    settings["remote"].append({"host": "box", "command": []})
    with pytest.raises(hints.CannotJump, match="do not belong in a command"):
        hints.remote_command(remote_session(), settings, "tail", "b1; reboot")


def test_after_a_tmux_key_the_reason_is_a_tmux_message(sandbox, tmux_binary):
    server = Tmux(sandbox, tmux_binary, config=f"bind -n F5 run-shell -b '{CCSTATUS} jump 2>/dev/null || :'")
    sandbox.client("waiting").rename("#[x] #(true) ## 9%d")
    terminal = server.attach()
    terminal.keys("F5")
    terminal.wait_for_text("cannot go to #[x] #(true) ## 9%d: it is in no tmux pane")


@pytest.mark.skipif(sys.platform != "linux", reason="notify-send is for Linux")
def test_the_reason_is_a_notification_unless_a_terminal_shows_it(sandbox):
    calls = fake_program(sandbox, "notify-send")
    typed = Tmux(sandbox).new_pane("sh", "-c", f"{CCSTATUS} jump; cat")
    typed.wait_for_text("no session needs you")
    assert calls() == []
    assert sandbox.run("jump").returncode == 1
    assert [call[-1] for call in calls()] == ["no session needs you"]
