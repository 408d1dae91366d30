"""Short names: where they come from, and how namesakes are told apart."""

import psutil
import pytest

from ccstatus.system import programs, tmux
from tests.support.in_process import only_session, set_clock, snapshot
from tests.support.programs import fake_program
from tests.support.sandbox import require, wait_for
from tests.support.tmux import Tmux


def names(field="short_name"):
    return {session["pid"]: session[field] for session in snapshot()["sessions"]}


@pytest.fixture
def git(sandbox):
    """Runs git in the repository ~/acme, which has one commit on `main`."""

    def run(*words, folder="acme"):
        who = ("-c", "user.name=dev", "-c", "user.email=dev@example.com", "-c", "protocol.file.allow=always")
        sandbox.output(require("git"), *who, "-C", sandbox.home / folder, *words)

    (sandbox.home / "acme").mkdir()
    run("init", "-qb", "main")
    run("commit", "-q", "--allow-empty", "-m", "start")
    return run


def test_a_linked_worktree_goes_by_its_branch_and_the_main_one_by_its_folder(sandbox, git):
    git("worktree", "add", "-qb", "fix/login", "../acme-login")
    (sandbox.home / "acme-login/api").mkdir()
    main = sandbox.client("busy", str(sandbox.home / "acme"))
    login = sandbox.client("busy", str(sandbox.home / "acme-login/api"))
    assert names() == {main.pid: "acme", login.pid: "fix/login"}
    assert names("branch") == {main.pid: "main", login.pid: "fix/login"}
    assert names("name") == {main.pid: "acme", login.pid: "api"}
    login.rename("auth")
    assert names()[login.pid] == "auth"


def test_a_checkout_shows_though_the_session_did_nothing(sandbox, git):
    git("worktree", "add", "-qb", "one", "../tree")
    sandbox.client("idle", str(sandbox.home / "tree"))
    assert only_session()["short_name"] == "one"
    git("checkout", "-qb", "two", folder="tree")
    assert only_session()["short_name"] == "two"
    git("checkout", "-q", "--detach", folder="tree")
    assert (only_session()["short_name"], only_session()["branch"]) == ("two", None)


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_worktree_that_is_first_seen_in_a_rebase_goes_by_the_branch_being_rebased(sandbox, git, backend):
    git("worktree", "add", "-qb", "fix/login", "../tree")
    for folder in ("acme", "tree"):
        (sandbox.home / folder / "file").write_text(folder)
        git("add", "file", folder=folder)
        git("commit", "-qm", "conflict", folder=folder)
    with pytest.raises(AssertionError, match="exited with 1"):
        git("rebase", backend, "main", folder="tree")
    sandbox.client("idle", str(sandbox.home / "tree"))
    assert (only_session()["short_name"], only_session()["branch"]) == ("fix/login", "fix/login")


def test_git_is_asked_about_a_reftable_only_when_that_changes(sandbox, git):
    git("worktree", "add", "-qb", "one", "../tree")
    git_folder = sandbox.home / "acme/.git/worktrees/tree"
    (git_folder / "HEAD").write_text("ref: refs/heads/.invalid\n")
    tables = git_folder / "reftable/tables.list"
    tables.parent.mkdir()
    tables.write_text("one\n")
    calls = fake_program(sandbox, "git", f"echo refs/heads/$(cat {tables})")
    client = sandbox.client("idle", str(sandbox.home / "tree"))
    assert only_session()["short_name"] == "one"
    client.set_status("busy")
    assert (only_session()["short_name"], len(calls())) == ("one", 1)
    tables.write_text("three\n")
    assert only_session()["short_name"] == "three"


def test_a_submodule_is_no_worktree(sandbox, git):
    git("clone", "-q", ".", "../lib")
    git("submodule", "add", "-q", str(sandbox.home / "lib"), "vendor")
    sandbox.client("busy", str(sandbox.home / "acme/vendor"))
    assert (only_session()["short_name"], only_session()["branch"]) == ("vendor", "main")


@pytest.mark.parametrize(
    "pointer", [b"", b"gitdir: /nowhere", b"gitdir: \0", b"\xff" * 9000, b"gitdir: .git"]
)
def test_a_damaged_repository_gives_no_branch_and_no_marker(sandbox, pointer):
    (sandbox.home / ".git").write_bytes(pointer)
    sandbox.client("busy", str(sandbox.home / "shop"))
    assert (only_session()["branch"], snapshot()["problems"]) == (None, [])


def test_namesakes_go_by_branch_then_title_then_number(sandbox, git):
    git("clone", "-q", ".", "../other/acme")
    git("checkout", "-qb", "next", folder="other/acme")
    here, there = str(sandbox.home / "acme"), str(sandbox.home / "other/acme")
    clients = []
    for cwd, title in [(there, "Plan"), (here, "Fix the cart"), (here, "Docs"), (here, "Docs")]:
        clients.append(sandbox.client("busy", cwd, name=title, nameSource="auto"))
        snapshot()
    assert [names()[client.pid] for client in clients] == [
        "acme (next)",
        "acme (main, Fix the cart)",
        "acme#3 (main, Docs)",
        "acme#4 (main, Docs)",
    ]


def test_hidden_titles_tell_nobody_apart(sandbox):
    sandbox.configure("hide_labels = true")
    for title in ("Secret", "Private"):
        sandbox.client("busy", name=title, nameSource="auto")
    assert sorted(names().values()) == ["shop", "shop#2"]


@pytest.mark.parametrize("field", ["name", "short_name"])
def test_a_number_stays_with_its_process_and_is_not_given_twice(sandbox, field):
    first = sandbox.client("busy")
    snapshot()
    second = sandbox.client("busy")
    snapshot()
    third = sandbox.client("busy")
    assert names(field) == {first.pid: "shop", second.pid: "shop#2", third.pid: "shop#3"}
    first.exit()
    third.exit()
    second.clear()
    assert names(field) == {second.pid: "shop#2"}
    fourth = sandbox.client("waiting")
    assert names(field) == {second.pid: "shop#2", fourth.pid: "shop#4"}
    second.exit()
    fourth.exit()
    snapshot()
    sandbox.client("busy")
    assert list(names(field).values()) == ["shop"]


@pytest.mark.slow
class TestInTmux:
    @pytest.fixture
    def server(self, sandbox, tmux_binary, monkeypatch):
        server = Tmux(sandbox, tmux_binary)
        monkeypatch.setenv("PATH", server.env["PATH"])
        monkeypatch.setattr("ccstatus.collect.windows._TIMEOUT_SECONDS", 60)
        return server

    def test_a_window_lends_the_name_that_it_was_given_to_its_only_session(self, sandbox, server):
        named, automatic = server.new_pane(), server.new_pane()
        server("rename-window", "-t", named.id, "billing")
        billing = sandbox.client("busy", pid=named.pid)
        blog = sandbox.client("busy", "/home/dev/blog", pid=automatic.pid)
        assert names() == {billing.pid: "billing", blog.pid: "blog"}
        assert names("window") == {billing.pid: "main:1", blog.pid: "main:2"}
        split = server("split-window", "-dP", "-F", "#{pane_pid}", "-t", named.id, "env", "cat")
        process = psutil.Process(int(split))
        wait_for(lambda: process.name() == "cat" and process.environ())  # before that it has no TMUX_PANE
        api = sandbox.client("busy", "/home/dev/api", pid=process.pid)
        assert names() == {billing.pid: "shop", blog.pid: "blog", api.pid: "api"}

    def test_a_programs_name_is_no_name(self, sandbox, server):
        server("set-option", "-g", "automatic-rename", "off")
        pane = server.new_pane()
        server("rename-window", "-t", pane.id, "zsh")
        sandbox.client("busy", pid=pane.pid)
        assert only_session()["short_name"] == "shop"

    def test_tmux_is_asked_again_only_when_a_session_stops_working(self, sandbox, server):
        client = sandbox.client("busy", pid=server.pane.pid)
        snapshot()
        server("rename-window", "-t", server.pane.id, "billing")
        client.transcript.shell()
        assert only_session()["short_name"] == "shop"
        client.set_status("waiting")
        assert only_session()["short_name"] == "billing"
        server("rename-window", "-t", server.pane.id, "later")
        client.set_status("busy")
        assert only_session()["short_name"] == "billing"

    def test_a_name_outlasts_a_stall_which_delays_one_scan_only(self, sandbox, server, monkeypatch):
        server("rename-window", "-t", server.pane.id, "billing")
        client, calls = sandbox.client("busy", pid=server.pane.pid), []
        snapshot()

        def stall(*arguments, **options):
            calls.append(arguments)
            raise programs.Failed("tmux did not finish")

        set_clock(monkeypatch, 0, frozen=True)
        with monkeypatch.context() as stalled:
            stalled.setattr(tmux, "run", stall)
            for status in ("waiting", "busy"):
                client.set_status(status)
                assert (only_session()["short_name"], len(calls)) == ("billing", 1)
        server("rename-window", "-t", server.pane.id, "invoices")
        set_clock(monkeypatch, 3)
        assert only_session()["short_name"] == "invoices"

    def test_a_path_without_tmux_uses_the_servers_own(self, sandbox, server, monkeypatch):
        monkeypatch.setenv("PATH", "/nowhere")
        sandbox.client("busy", pid=server.pane.pid)
        assert only_session()["window"] == "main:0"
