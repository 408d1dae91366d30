"""`ccstatus list`."""

import pytest

from ccstatus.commands.demo import scene
from ccstatus.model import text
from tests.support.sandbox import CCSTATUS
from tests.support.tmux import Tmux


def listed(sandbox, *options):
    """The lines, with single spaces."""
    return [
        " ".join(line.split()) for line in sandbox.output(CCSTATUS, "list", *options).splitlines() if line
    ]


def test_sessions_come_in_order_of_need_with_their_waits_and_tasks(sandbox):
    sandbox.enter_context(scene.busy_afternoon(sandbox.claude_dir))
    shell, workflow, load, agent, call, monitor = (
        task["id"][:9] for session in sandbox.snapshot()["sessions"] for task in session["tasks"]
    )
    if load.startswith("a"):  # started in the same millisecond
        load, agent = agent, load
    lines = listed(sandbox)
    assert lines[:7] == [
        "6 running in 5 of 5 sessions",
        "⚠ shop blocked 4m /home/dev/shop · Fix the cart",
        "permission 4m approve Bash: deploy staging",
        f"{shell} shell 12m Serve the shop · npm run dev",
        "▶ infra working 21m /home/dev/infra · Audit the firewall rules",
        f"{workflow} workflow 21m Check every region",
        "▶ api working 7m /home/dev/api · Speed up the search",
    ]
    assert set(lines[7:9]) == {
        f"{load} shell 7m Run the load test · make load-test",
        f"{agent} subagent 7m general-purpose: Review the query planner",
    }
    assert lines[9:] == [
        "▶ blog working 2m /home/dev/blog · Draft the release notes",
        f"{call} task 2m tickets/export",
        "○ docs idle 9m /home/dev/docs · Watch the link checker",
        f"{monitor} monitor 9m Broken links · tail -f links.log",
    ]


def test_with_no_session(sandbox):
    assert listed(sandbox) == ["No agent session is running."]


def test_all_adds_the_idle_ones_and_a_missing_transcript_is_said(sandbox):
    sandbox.client(cwd=str(sandbox.home / "shop")).set_status("idle", age=120)
    assert listed(sandbox) == ["0 running in 0 of 1 session", "--all adds 1 idle session"]
    assert listed(sandbox, "--all")[1:] == [
        "○ shop idle 2m ~/shop",
        "no transcript found, so no tasks are known",
    ]


def test_an_error_and_a_problem_are_named(sandbox):
    sandbox.client().transcript.api_error(429)
    sandbox.configure("icons = 7")
    _, session, reason, problem = listed(sandbox)
    assert (session.split()[:3], reason) == (["✗", "shop", "error"], "usage limit")
    assert problem.startswith(f"! {sandbox.config_file}")


def test_a_shortened_id_still_tells_tasks_apart(sandbox):
    log = sandbox.client("busy").transcript
    log.subagent(task="a0000000000010000")
    log.subagent(task="a0000000000020000")
    assert [line.split()[0] for line in listed(sandbox)[2:]] == ["a000000000001", "a000000000002"]


def test_piped_it_is_plain_and_whole(sandbox):
    sandbox.client("busy").transcript.shell("\x1b[31m" + "long " * 30 + "end")
    printed = sandbox.output(CCSTATUS, "list", env={"COLUMNS": 40})
    assert "long " * 30 + "end" in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize("columns", [30, 80])
def test_it_fits_a_terminal(sandbox, columns):
    client = sandbox.client("busy", cwd="/srv/" + "deep/" * 20 + "店" * 20)
    client.transcript.shell("界" * 100, task="b12345678")
    client.ask("Bash", {"command": "deploy " * 30})
    terminal = Tmux(sandbox, size=(columns, 24)).new_pane("sh", "-c", "ccstatus list; echo over; cat")
    terminal.wait_for_text("over")
    _, _, session, wait, task, last = terminal.screen().rstrip().splitlines()
    assert ("blocked" in session, "permission" in wait, "b12345678" in task, last) == (
        True,
        True,
        True,
        "over",
    )
    assert max(map(text.width, (session, wait, task))) >= columns - 1
    assert "48;2;255;175;0" in terminal.screen(colours=True)
