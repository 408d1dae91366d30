"""`ccstatus tail`, and how it finds its task."""

import os
import signal
import subprocess

import pytest

from tests.support.mock_api import tool_call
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
        (("x",), 'no task "x"; these are running:'),
    ],
)
def test_an_unclear_id_lists_the_candidates(sandbox, shop, typed, heading):
    shop.transcript.shell("Serve", task="b19999999")
    done = sandbox.run("tail", *typed)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.splitlines() == [
        f"ccstatus tail: {heading}",
        f"  {TASK}  shop  shell: Build the site",
        "  b19999999  shop  shell: Serve",
    ]


def test_it_says_why_there_is_nothing_to_print(sandbox):
    assert sandbox.run("tail").stderr == "ccstatus tail: no task is running\n"
    log = sandbox.client("busy").transcript
    shell, call, agent = log.shell(), log.mcp_task(), log.subagent()
    assert "no output yet" in sandbox.run("tail", shell).stderr
    assert "no output file" in sandbox.run("tail", call).stderr
    assert "no steps yet" in sandbox.run("tail", agent).stderr


def test_a_task_that_has_just_ended_says_how(sandbox, shop):
    shop.transcript.finish(TASK, "failed")
    done = sandbox.run("tail", "-f", "b12")
    assert done.returncode == 0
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
