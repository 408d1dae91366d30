"""`ccstatus list`."""

import os
import re
import time

import pytest

from ccstatus.model import text
from tests.support import scene
from tests.support.sandbox import CCSTATUS
from tests.support.tmux import Tmux


def listed(sandbox, *options):
    """The lines, with single spaces."""
    return [
        " ".join(line.split()) for line in sandbox.output(CCSTATUS, "list", *options).splitlines() if line
    ]


def without_ids(lines):
    return [re.sub(r"^[ab]\w{8} ", "ID ", line) for line in lines]


def test_it_begins_with_who_needs_you_and_says_what_each_wants_or_does(sandbox):
    sandbox.first_ran_yesterday()
    clients = sandbox.enter_context(scene.busy_afternoon(sandbox.claude_dir))
    for name, reply in {"blog": "Should I publish them?", "infra": "All 212 rules are sound."}.items():
        clients[name].transcript.age = 60
        clients[name].transcript.reply(reply)
        clients[name].set_status("idle", age=60)
    clients["api"].transcript.age = 5
    clients["api"].transcript.call("Write", {"file_path": "/home/dev/api/db/index.sql"}, started=True)
    assert without_ids(listed(sandbox)) == [
        "4 of 5 sessions need you · 1 working · 5 tasks running",
        "⚠ shop blocked 4m approve Bash: deploy staging",
        "Fix the cart · /home/dev/shop",
        "ID shell 12m npm run dev · Serve the shop",
        "> GET /cart/39 200 7 ms",
        "? blog asking 1m Should I publish them?",
        "Draft the release notes · /home/dev/blog",
        "k1 task 2m tickets/export",
        "✓ docs done 9m I will tell you what it finds.",
        "Watch the link checker · /home/dev/docs",
        "ID monitor 9m tail -f links.log · Broken links",
        "✓ infra done 1m All 212 rules are sound.",
        "Audit the firewall rules · /home/dev/infra",
        "▶ api working 7m Write: db/index.sql",
        "Speed up the search · /home/dev/api",
        "ID shell 7m make load-test · Run the load test",
        "ID subagent 7m general-purpose: Review the query planner",
        "> Read: /home/dev/api/planner.py · silent for 7m",
    ]


def test_every_kind_of_task_has_its_row(sandbox):
    sandbox.enter_context(scene.busy_afternoon(sandbox.claude_dir))
    rows = {line.partition(" ")[2] for line in listed(sandbox)}
    assert rows >= {
        "shell 12m npm run dev · Serve the shop",
        "workflow 21m Check every region",
        "subagent 7m general-purpose: Review the query planner",
        "task 2m tickets/export",
        "monitor 9m tail -f links.log · Broken links",
    }


def quiet_for_ten_minutes(sandbox):
    client = sandbox.client("busy", age=600)
    log = client.transcript
    log.age = 600
    output = log.output(log.shell("Build", "make"))
    output.write_text("compiling\n\x1b[1mlinking\x1b[0m\n\n")
    os.utime(output, (time.time() - 360,) * 2)
    log.call("Bash", {"command": "cd /srv && make test"}, started=True)
    return client


def test_silence_shows_after_a_few_minutes(sandbox):
    client = quiet_for_ten_minutes(sandbox)
    _, session, _, _, last_line = listed(sandbox)
    assert (session, last_line) == (
        "◔ shop silent 10m … make test",
        "> linking · silent for 6m",
    )
    client.transcript.age = 170
    client.transcript.call("Read", {"file_path": "/a"})
    assert "silent" not in listed(sandbox)[1]


def test_a_session_is_not_silent_while_its_subagent_writes(sandbox):
    log = quiet_for_ten_minutes(sandbox).transcript
    subagent = log.agent(log.subagent())
    subagent.age = 0
    subagent.say("Still at it")
    assert "silent" not in listed(sandbox)[1]


def test_hide_labels_hides_calls_and_output_but_not_silence(sandbox):
    quiet_for_ten_minutes(sandbox)
    sandbox.configure("hide_labels = true")
    assert without_ids(listed(sandbox)[1:]) == [
        "◔ shop silent 10m /home/dev/shop",
        "ID shell 10m shell",
        "silent for 6m",
    ]


def test_output_that_cannot_be_read_is_left_out(sandbox):
    log = sandbox.client("busy").transcript
    output = log.output(log.shell("Build", "make"))
    output.unlink(missing_ok=True)
    os.mkfifo(output)
    assert listed(sandbox)[-1].endswith("make · Build")


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        ("no rule to make target\n", "no rule to make target"),
        ("no rule to make target\n\n[exited with code 2]\n", "no rule to make target"),
        ("\n[exited with code 2]\n", "[exited with code 2]"),
    ],
)
def test_a_failed_task_is_listed_with_its_last_line(sandbox, printed, shown):
    sandbox.first_ran_yesterday()
    log = sandbox.client("idle").transcript
    log.age = 120
    task = log.shell("Build the site", "make")
    log.output(task).write_text(printed)
    log.finish(task, "failed")
    log.reply()
    assert without_ids(listed(sandbox))[-2:] == ["ID failed 2m make · Build the site", f"> {shown}"]


def test_with_no_session(sandbox):
    assert listed(sandbox) == ["No agent session is running"]


def test_all_adds_the_idle_ones_and_a_missing_transcript_is_said(sandbox):
    sandbox.client(cwd=str(sandbox.home / "shop")).set_status("idle", age=120)
    assert listed(sandbox) == ["Nobody needs you", "--all adds 1 idle session"]
    assert listed(sandbox, "--all")[1:] == [
        "○ shop idle 2m ~/shop",
        "no transcript found, so no tasks are known",
    ]


def test_an_error_and_a_problem_are_named(sandbox):
    sandbox.client().transcript.api_error(500)
    sandbox.configure("icons = 7")
    _, session, _, problem = listed(sandbox)
    assert re.fullmatch(r"✗ shop error \d+s API error 500, try again", session)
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
    _, _, session, folder, task, last = terminal.screen().rstrip().splitlines()
    assert ("blocked" in session, "b12345678" in task, last) == (True, True, "over")
    assert max(map(text.width, (session, folder, task))) >= columns - 1
    assert "48;5;214" in terminal.screen(colours=True)


def test_a_path_is_cut_before_a_title(sandbox):
    title = "Move the cart to the new API"
    sandbox.client("busy", "/srv/" + "deep/" * 20 + "shop", name=title, nameSource="auto").transcript.prompt()
    terminal = Tmux(sandbox, size=(70, 24)).new_pane("sh", "-c", "ccstatus list; echo over; cat")
    terminal.wait_for_text("over")
    assert re.search(rf"{title} · …[deep/]*/shop$", terminal.screen(), re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize("columns", [40, 80])
def test_the_command_that_resumes_a_session_is_never_cut(sandbox, columns):
    client = sandbox.client("busy")
    sandbox.line()
    client.kill()
    terminal = Tmux(sandbox, size=(columns, 24)).new_pane("sh", "-c", "ccstatus list; echo over; cat")
    terminal.wait_for_text("over")
    copied = terminal.server("capture-pane", "-pJ", "-t", terminal.id)
    assert f"cd /home/dev/shop && claude --resume {client.session_id}\n" in copied
