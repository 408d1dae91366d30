"""`ccstatus tail`, and how it finds its task."""

import json
import os
import signal
import subprocess

import pytest

from ccstatus import collect, probes
from ccstatus.commands import _main
from ccstatus.model import sessions
from ccstatus.reading import scan
from ccstatus.task_output import Progress
from tests.support import remotes
from tests.support.mock_api import tool_call
from tests.support.popup import Popup
from tests.support.sandbox import CCSTATUS, DEADLINE, wait_for
from tests.support.tmux import Tmux

TASK = "b12345678"


@pytest.fixture
def shop(sandbox):
    client = sandbox.client("busy")
    client.transcript.shell(task=TASK)
    return client


@pytest.fixture
def out(shop):
    """The task's output file, open for writing."""
    with shop.transcript.output(TASK).open("ab", buffering=0) as file:
        yield file


class Following:
    """`ccstatus tail -f`, with both its streams in one file."""

    def __init__(self, sandbox, *arguments):
        self._path = sandbox.root / "followed"
        with self._path.open("wb") as file:
            self.process = sandbox.start(CCSTATUS, "tail", "-f", *arguments, stdout=file, stderr=file)

    def text(self):
        return self._path.read_bytes().decode(errors="replace")

    def wait_for_text(self, text):
        wait_for(lambda: text in self.text(), self.text)

    def lines_at_exit(self, status=0):
        assert self.process.wait(DEADLINE) == status, self.text()
        return self.text().splitlines()


def test_it_prints_the_last_lines_and_changes_nothing(sandbox, out):
    out.write(b"".join(b"%d\n" % n for n in range(100)) + b"\x1b[32mbad \xff byte")
    before = os.fstat(out.fileno())
    assert sandbox.output(CCSTATUS, "tail").splitlines() == [*map(str, range(91, 100)), "bad \ufffd byte"]
    assert sandbox.output(CCSTATUS, "tail", "b12", "-n", "2") == "99\nbad \ufffd byte\n"
    assert sandbox.output(CCSTATUS, "tail", "-n0") == ""
    assert os.fstat(out.fileno()).st_ctime_ns == before.st_ctime_ns


def test_a_wrong_count_is_refused(sandbox):
    done = sandbox.run("tail", "-n", "-3")
    assert (done.returncode, "'-3' is not a number of lines" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("typed", "heading"),
    [
        ((), "say which task:"),
        (("b1",), '"b1" fits several tasks:'),
        (("x",), 'no task "x"; choose one of:'),
    ],
)
def test_an_unclear_id_lists_the_candidates(sandbox, shop, typed, heading):
    shop.transcript.shell("Serve", task="b19999999")
    done = sandbox.run("tail", *typed)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.splitlines() == [
        f"ccstatus tail: {heading}",
        f"  {TASK}  shop  shell: make site  # Build the site",
        "  b19999999  shop  shell: make site  # Serve",
    ]


@pytest.mark.parametrize(
    ("typed", "printed"),
    [("BUILD", "built"), ("serve", "served"), ("pytest -x", "tested"), ("blo", "tested"), ("lint", "linted")],
)
def test_a_task_is_found_by_any_part_of_its_words(sandbox, shop, out, typed, printed):
    out.write(b"built\n")
    blog = sandbox.client("busy", "/home/dev/blog").transcript
    blog.output(blog.shell("Test the server", command="pytest -x")).write_text("tested\n")
    shop.transcript.output(shop.transcript.shell("Serve")).write_text("served\n")
    for description in ("Lint", "Build the old site"):
        ended = shop.transcript.shell(description)
        shop.transcript.output(ended).write_text("linted\n")
        shop.transcript.finish(ended)
    assert sandbox.output(CCSTATUS, "tail", typed) == f"{printed}\n"


def test_it_says_why_there_is_nothing_to_print(sandbox):
    assert sandbox.run("tail").stderr == "ccstatus tail: no task is running\n"
    log = sandbox.client("busy").transcript
    shell, call, agent = log.shell(), log.mcp_task(), log.subagent()
    assert "no output yet" in sandbox.run("tail", shell).stderr
    assert "no output file" in sandbox.run("tail", call).stderr
    assert "no steps yet" in sandbox.run("tail", agent).stderr


def test_a_task_that_has_just_ended_says_how(sandbox, shop):
    shop.transcript.output(TASK).write_text("no such target\n")
    shop.transcript.finish(TASK, "failed")
    done = sandbox.run("tail", "-f", "b12")
    assert (done.returncode, done.stdout) == (0, "no such target\n")
    assert done.stderr.startswith(f"ccstatus tail: shell {TASK} failed ")


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("/dev/zero")])
def test_only_a_regular_file_is_read(sandbox, shop, make):
    path = shop.transcript.output(TASK)
    path.unlink()
    make(path)
    done = sandbox.run("tail")
    assert (done.returncode, done.stderr) == (1, f"ccstatus tail: cannot read {path}: not a regular file\n")


def test_it_follows_to_the_end_and_says_how_that_came(sandbox, shop, out):
    out.write(b"one\nwaiting\x1b]0;ti")
    following = Following(sandbox)
    following.wait_for_text("waiting")
    out.write(b"tle\a... ok\n10%")
    following.wait_for_text("10%")
    shop.clear()
    out.write(b"\r100%\nlast words")
    shop.transcript.finish(TASK, "failed")
    *lines, ending = following.lines_at_exit()
    assert lines == ["one", "waiting... ok", "10%", "100%", "last words"]
    assert ending.startswith(f"ccstatus tail: shell {TASK} failed after ")


@pytest.mark.slow
def test_a_terminal_has_a_progress_bar_redrawn_in_place(sandbox, out):
    out.write(b"one\n10% of a long way")
    terminal = Tmux(sandbox).new_pane("ccstatus", "tail", "-f")
    terminal.wait_for_text("10%")
    out.write(b"\r100%\n\x1b]2;hijacked\a\x1b[2Jtwo\n")
    terminal.wait_for_text("two")
    assert terminal.screen().split() == ["one", "100%", "two"]
    assert terminal.format("#{pane_title}") != "hijacked"


def test_following_ends_with_the_session(sandbox, shop):
    following = Following(sandbox)
    following.wait_for_text("no output yet")
    shop.kill()
    assert f"shell {TASK} lost its session after" in following.lines_at_exit()[-1]


def test_ctrl_c_ends_it_quietly(sandbox, out):
    out.write(b"one")
    following = Following(sandbox)
    following.wait_for_text("one")
    following.process.send_signal(signal.SIGINT)
    assert following.lines_at_exit(130) == ["one"]


def test_it_leaves_when_its_reader_has(sandbox, out):
    out.write(b"one\n")
    process = sandbox.start(CCSTATUS, "tail", "-f", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert process.stdout.readline() == b"one\n"
    process.stdout.close()
    assert (process.wait(DEADLINE), process.stderr.read()) == (0, b"")


def test_a_subagent_is_followed_across_clear(sandbox):
    client = sandbox.client("busy")
    task = client.transcript.subagent()
    client.transcript.agent(task).tool("Read", {"file_path": "/shop/cart.py"})
    sandbox.snapshot()
    client.clear()
    client.transcript.prompt()
    following = Following(sandbox)
    following.wait_for_text("Read: /shop/cart.py")
    client.transcript.agent(task).reply("The cart is fine.")
    client.transcript.finish(task)
    *lines, ending = following.lines_at_exit()
    assert [line.partition(" ")[2] for line in lines] == ["Read: /shop/cart.py", "The cart is fine."]
    assert f"subagent {task} completed" in ending


def test_a_backlog_is_read_before_the_task_is_chosen(shop, monkeypatch, capfd):
    for _ in range(20):
        shop.transcript.tool("Read", {}, "x" * 100_000)
    shop.transcript.finish(TASK)
    shop.transcript.output(shop.transcript.shell()).write_text("the later one\n")
    monkeypatch.setattr(scan, "BUDGET", 0)
    assert collect.result()["snapshot"]["catching_up"]
    assert _main.main(["tail"]) == 0
    assert capfd.readouterr() == ("the later one\n", "")


def test_a_task_that_another_process_takes_over_has_not_ended():
    def snapshot_with(pid, started_at):
        session = sessions.new_session(str(pid), "claude", "id", pid, "/shop", "idle", 0)
        session["tasks"] = [sessions.new_task(TASK, "shell", started_at)]
        return collect.assemble([session], [], catching_up=False)

    [first] = snapshot_with(pid=10, started_at=5)["sessions"]
    progress = Progress(first, first["tasks"][0], now=1000)
    progress.update(collect.assemble([], [], catching_up=False), now=1500)
    assert not progress.outcome
    progress.update(snapshot_with(pid=11, started_at=5), now=9000)
    assert (progress.outcome, progress.session["pid"]) == ("", 11)
    progress.update(snapshot_with(pid=12, started_at=7), now=20_000)  # only a namesake
    assert progress.outcome == "lost its session"


@pytest.mark.slow
def test_for_a_remote_task_it_prints_the_command_and_opens_nothing(sandbox):
    (sandbox.home / "out").write_text("a local file\n")
    session = sessions.new_session("f" * 16, "claude", "far", 10, "/shop", "working", probes.now_ms())
    session["tasks"] = [
        sessions.new_task(id, "shell", probes.now_ms()) | {"output": str(sandbox.home / "out")}
        for id in (TASK, "x;reboot")
    ]
    (sandbox.home / "answer").write_text(json.dumps(collect.assemble([session], [], catching_up=False)))
    remotes.configure(sandbox, devbox=["sh", "-c", f"cat {sandbox.home}/answer"])
    remotes.snapshot_when(sandbox, lambda snapshot: snapshot["counts"]["tasks"])
    printed = sandbox.output(CCSTATUS, "tail", "-f", "-n", "3", "b1")
    assert printed.startswith(f"ccstatus tail -n 3 -f {TASK} ")
    refused = sandbox.run("tail", "x")
    assert (refused.returncode, refused.stdout) == (1, "")

    popup = Popup(Tmux(sandbox))
    popup.click_on(TASK)
    popup.wait_for_text(f"ccstatus tail -f {TASK}")
    assert "a local file" not in popup.screen()


@pytest.mark.slow
def test_a_real_subagent(sandbox, claude):
    claude.settings["permissions"]["allow"] = ["Bash"]
    wait = "until [ -e go ]; do sleep 0.1; done"
    claude.api.script("Look around", tool_call("Bash", command=wait), "All is well.")
    launch = tool_call("Agent", description="Look", prompt="Look around", run_in_background=True)
    claude.submit(claude.start(), "Delegate", launch, "It is looking.")
    wait_for(lambda: sandbox.snapshot()["counts"]["tasks"])
    following = Following(sandbox)
    following.wait_for_text(f"Bash: {wait}")
    (sandbox.home / "shop" / "go").touch()
    *_, answer, ending = following.lines_at_exit()
    assert answer.endswith(" All is well.")
    assert " completed after " in ending
