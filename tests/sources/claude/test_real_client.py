"""ccstatus beside the real Claude Code client, with no hooks. A change in its formats shows here first."""

import pytest

from tests.support.mock_api import tool_call
from tests.support.sandbox import CCSTATUS, wait_for

pytestmark = pytest.mark.slow

STATUS_LINE = {
    "status-interval": "1",
    "status-right-length": "80",
    "status-right": f"<#({CCSTATUS} --format tmux)>",
}


def until_gate_opens(sandbox, name, **options):
    """A Bash call that needs permission, and runs until the returned function is called."""
    gate = sandbox.home / "shop" / name
    gate.parent.mkdir(exist_ok=True)
    gate.with_suffix(".sh").write_text(f"until [ -e {name} ]; do sleep 0.1; done")
    return tool_call("Bash", command=f"sh {name}.sh", description=f"Run the {name}", **options), gate.touch


def wait_for_line(terminal, expected):
    def words():
        return terminal.status_line().rpartition("<")[2].partition(">")[0].split()

    wait_for(lambda: words() == expected.split(), lambda: f"not {expected!r}: {terminal.status_line()}")


def test_prompt_approval_and_background_task_in_a_tmux_status_line(sandbox, claude):
    for option, value in STATUS_LINE.items():
        claude.tmux("set-option", "-g", option, value)
    terminal = claude.tmux.attach()
    deploy, end_deploy = until_gate_opens(sandbox, "deploy")
    build, end_build = until_gate_opens(sandbox, "build", run_in_background=True)
    shop = claude.start()
    assert sandbox.snapshot()["counts"]["idle"] == 1
    wait_for_line(terminal, "")

    claude.submit(shop, "Ship it", deploy, build, "Shipped.")
    wait_for_line(terminal, "⚠ shop: approve Bash: sh deploy.sh")
    (session,) = sandbox.snapshot()["sessions"]
    assert (session["pid"], session["waits"][0]["kind"]) == (shop.pid, "permission")
    assert session["pane"] == {"socket": str(claude.tmux.socket), "id": shop.id}

    claude.approve(shop)
    wait_for_line(terminal, "1 working")  # though the approved command still runs

    end_deploy()
    wait_for_line(terminal, "⚠ shop: approve Bash: sh build.sh")
    claude.approve(shop)
    wait_for_line(terminal, "✓ shop: Shipped. · 1 shell")
    (task,) = sandbox.snapshot()["sessions"][0]["tasks"]
    assert (task["description"], task["command"]) == ("Run the build", "sh build.sh")
    assert sandbox.execute("test", "-f", task["output"]).returncode == 0

    end_build()
    wait_for(lambda: "✓ shop" in (line := terminal.status_line()) and "shell" not in line)
    (ended,) = sandbox.snapshot()["sessions"][0]["ended_tasks"]
    assert (ended["id"], ended["status"]) == (task["id"], "completed")

    claude.submit(shop, "/exit")
    wait_for_line(terminal, "")
    assert sandbox.snapshot()["sessions"] == []


@pytest.mark.parametrize("has_files", ["1", "0"], ids=["to-do files", "TodoWrite"])
def test_list_shows_the_to_do_in_hand(sandbox, claude, has_files):
    claude.settings["env"] = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", "CLAUDE_CODE_ENABLE_TASKS": has_files}
    claude.settings["env"]["ENABLE_TOOL_SEARCH"] = "false"
    items = [("Read", "Reading", "completed"), ("Migrate", "Migrating the orders table", "in_progress")]
    calls = []
    for number, (subject, doing, status) in enumerate(items, 1):
        calls.append(tool_call("TaskCreate", subject=subject, description=subject, activeForm=doing))
        calls.append(tool_call("TaskUpdate", taskId=str(number), status=status))
    if has_files == "0":
        todos = [dict(zip(("content", "activeForm", "status"), item, strict=True)) for item in items]
        calls = [tool_call("TodoWrite", todos=todos)]
    claude.submit(claude.start(), "Plan it", *calls, "Planned.")
    wait_for(lambda: "1/2 Migrating the orders table" in sandbox.output(CCSTATUS, "list", "--all"))


def test_the_clients_own_status_line_shows_the_other_session(sandbox, claude):
    command = f"{CCSTATUS} --format statusline"
    claude.settings["statusLine"] = {"type": "command", "command": command, "refreshInterval": 1}
    build, _ = until_gate_opens(sandbox, "build", run_in_background=True)
    shop, blog = claude.start(), claude.start(project="blog")
    claude.submit(shop, "Build it", build, "Building.")
    claude.approve(shop)
    shop.wait_for_text("1 task in 1 session, 1 here")
    blog.wait_for_text("1 task in 1 session, 0 here")

    claude.submit(blog, "Publish it", tool_call("Bash", command="touch published"), "Published.")
    shop.wait_for_text("⚠ blog: approve Bash: touch published")
    claude.approve(blog)
    shop.wait_until_gone("⚠ blog")


def test_a_question_a_suspension_and_a_kill(sandbox, claude):
    def line_is(expected):
        wait_for(lambda: sandbox.line() == expected, lambda: f"{sandbox.line()}\n{shop.screen()}")

    build, end_build = until_gate_opens(sandbox, "build", run_in_background=True)
    deploy, _ = until_gate_opens(sandbox, "deploy")
    claude.settings["permissions"]["allow"] = ["Bash"]
    claude.start(project="blog")  # writes the settings
    shop = claude.tmux.new_pane("bash", "--norc", cwd=sandbox.home / "shop")
    shop.type(f"{claude.binary}\n")
    line_is("")
    shop.wait_for_text("❯")

    claude.submit(shop, "Build it", build, "Shall I deploy it?", "The build is green.")
    wait_for(lambda: "? shop" in sandbox.line(), shop.screen)
    end_build()
    shop.wait_for_text("The build is green.")
    line_is("? shop: Shall I deploy it?")

    claude.submit(shop, "Yes", deploy)
    line_is("1 working")
    shop.keys("C-z")
    line_is("1 suspended")
    shop.type("fg\n")
    line_is("1 working")
    (working,) = (session for session in sandbox.snapshot()["sessions"] if session["state"] == "working")
    sandbox.output("sh", "-c", f"kill -KILL {working['pid']}")
    wait_for(lambda: sandbox.line().startswith("✗ shop: died mid-turn"), sandbox.line)


def test_a_background_session_has_a_pane_while_it_is_attached(sandbox, claude):
    def job():
        return next((session for session in sandbox.snapshot()["sessions"] if session["job_id"]), {})

    claude.start()
    claude.api.script("Ship it", tool_call("Bash", command="touch shipped"))
    sandbox.output(claude.binary, "--bg", "Ship it", env=claude.tmux.pane.env)
    wait_for(lambda: job().get("state") == "blocked")
    assert job()["pane"] is None
    pane = claude.tmux.new_pane(claude.binary, "attach", job()["job_id"])
    assert wait_for(lambda: job()["pane"], pane.screen)["id"] == pane.id
    claude.tmux("kill-pane", "-t", pane.id)
    wait_for(lambda: job()["pane"] is None)
