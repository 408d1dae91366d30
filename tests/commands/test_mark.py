"""`ccstatus mark`."""

import os

import pytest

from tests.support.sandbox import CCSTATUS, wait_for
from tests.support.tmux import Tmux

SERVER = {"TMUX": f"/tmp/one,{os.getpid()},0"}


@pytest.fixture
def client(sandbox):
    sandbox.first_ran_yesterday()
    return sandbox.client("idle", env={**SERVER, "TMUX_PANE": "%3"})


def mark(sandbox, *arguments):
    return sandbox.output(CCSTATUS, "mark", *arguments).strip()


@pytest.mark.parametrize(
    ("end_turn", "news", "rest"),
    [
        (lambda log: log.reply("It works."), "✓ shop", ""),
        (lambda log: log.reply("Shall I?"), "? shop", ""),
        (lambda log: log.api_error(500), "✗ shop", "1 stopped"),
        (lambda log: (log.finish(log.shell(), "failed"), log.reply()), "⚙✗ shop", ""),
    ],
)
def test_news_is_put_away_and_brought_back(sandbox, client, end_turn, news, rest):
    end_turn(client.transcript)
    assert sandbox.line().startswith(news)
    assert (mark(sandbox), sandbox.line()) == ("shop is marked as seen", rest)
    assert mark(sandbox, "shop", "--unread") == "shop is unread"
    assert sandbox.line().startswith(news)


def test_it_never_clears_a_prompt(sandbox):
    sandbox.client("waiting")
    assert "still waits" in mark(sandbox, "shop")
    assert sandbox.line().startswith("⚠ shop")
    assert sandbox.run("mark").stderr == "ccstatus mark: there is no news on the line\n"


def test_a_question_behind_an_error_stays_owed(sandbox, client):
    client.transcript.reply("Shall I?")
    client.transcript.finish(client.transcript.shell())
    client.transcript.api_error(500)
    assert (mark(sandbox), sandbox.line()) == ("shop is marked as seen", "1 unanswered · 1 stopped")
    assert (mark(sandbox), sandbox.line()) == ("shop is marked as seen", "1 stopped")
    assert mark(sandbox, "shop") == "shop has no news"


def test_a_turn_with_a_failed_task_is_not_counted_as_done(sandbox, client):
    client.transcript.finish(client.transcript.shell(), "failed")
    client.transcript.reply()
    assert sandbox.line("--template", "[✓{done}][✗{failed}]") == "✗1"


def test_a_session_at_work_has_nothing_to_bring_back(sandbox):
    sandbox.client("busy")
    assert mark(sandbox, "shop", "--unread") == "shop has no news to bring back"


def test_unread_holds_until_the_next_arrival(sandbox, client):
    def viewing(pane):
        return sandbox.line("--viewing", pane, env=SERVER)

    client.transcript.reply("It works.")
    assert viewing("%3") == ""
    mark(sandbox, "shop", "--unread")
    assert [viewing(pane) for pane in ("%3", "%4", "%3")] == ["✓ shop: It works."] * 2 + [""]


def test_the_hold_does_not_cover_the_next_turn(sandbox, client):
    client.transcript.reply()
    mark(sandbox, "shop", "--unread")
    client.transcript.reply()
    assert sandbox.line("--viewing", "%3", env=SERVER) == ""


@pytest.mark.slow
def test_another_clients_bar_does_not_end_the_hold(sandbox):
    sandbox.first_ran_yesterday()
    server = Tmux(sandbox)
    server.attach()
    wait_for(lambda: server("list-clients"))
    sandbox.client("idle", env=server.pane.env, pid=server.pane.pid).transcript.reply("It works.")
    env = server.env | server.pane.env
    assert sandbox.output(CCSTATUS, "mark", "--unread", env=env) == "shop is unread\n"
    for pane in ("%99", server.pane.id):
        assert sandbox.line("--viewing", pane, env=env) == "✓ shop: It works."


@pytest.mark.parametrize("command", ["mark", "snooze"])
def test_a_mark_that_cannot_be_written_is_one_message(sandbox, client, command):
    sandbox.line()
    (sandbox.state_dir / "marks").touch()
    done = sandbox.run(command, "shop")
    (message,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert f"Not a directory: '{sandbox.state_dir}/marks/" in message
