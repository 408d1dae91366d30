"""What a refresh does, and above all what it leaves undone."""

import json
import os
import sys
import time

import platformdirs
import pytest

import ccstatus
from ccstatus import cache, paths, refresh, sources
from ccstatus.reading import scan
from tests.support.in_process import set_clock, snapshot, summary
from tests.support.sandbox import CCSTATUS
from tests.support.snapshots import options_of

QUIET = {
    "gc",
    "zlib",
    "ccstatus",
    *(f"ccstatus.{name}" for name in ("__main__", "refresh", "cache", "probes", "paths")),
}
TOO_SLOW_FOR_AN_EVENT = {
    "argparse",
    "dataclasses",
    "orjson",
    "pathlib",
    "platformdirs",
    "psutil",
    "subprocess",
}


def imports(sandbox, *arguments):
    """The modules that a refresh imports beyond those of a bare interpreter."""

    def modules(*argv):
        report = sandbox.execute(sys.executable, "-X", "importtime", *argv).stderr
        return {row.rpartition("|")[2].strip() for row in report.splitlines()}

    launcher = "from ccstatus.__main__ import main; main()"  # that of an old pip imports `re` itself
    return modules("-c", launcher, *arguments) - modules("-c", "pass")


def cache_files(sandbox):
    return {path.name: path.stat() for path in sandbox.state_dir.glob(f"{cache.PREFIX}*")}


def written_since(sandbox, before):
    """The sizes of the cache's files that have been written, by name."""
    now = cache_files(sandbox).items()
    return {n: s.st_size for n, s in now if n not in before or s.st_mtime_ns != before[n].st_mtime_ns}


@pytest.fixture
def working(sandbox):
    """A working session beside a blocked one, with settings. Nothing in them asks for a later look."""
    sandbox.configure("show_idle = true\n")
    blocked, client = sandbox.client("busy", "/home/dev/blog"), sandbox.client("busy")
    snapshot()  # the look for leftovers, which a new prompt would put off
    blocked.transcript.age = client.transcript.age = 5
    blocked.transcript.say("Larger than a stub, for which the search would go on. " * 30)
    blocked.ask("Bash", {"command": "deploy"}, age=5)
    client.transcript.shell()
    client.transcript.age = 0
    for path in sandbox.claude_dir.rglob("*"):
        os.utime(path, (time.time() - 60,) * 2)  # older than any doubt about the file clock
    return client


@pytest.mark.parametrize("bar", ["tmux", "waybar", "polybar", "statusline", "json"])
def test_a_quiet_refresh_imports_next_to_nothing_and_writes_nothing(sandbox, working, bar):
    sandbox.line("--format", bar)
    before = cache_files(sandbox)
    assert imports(sandbox, "--format", bar) <= QUIET
    assert written_since(sandbox, before) == {}


def test_ordinary_work_only_moves_the_cursor(sandbox, working):
    sandbox.line()
    working.transcript.tool("Bash", {"command": "ls"}, {"stdout": '"backgroundTaskId"'})
    before = cache_files(sandbox)
    moving = ("reading", "reading.cursors")
    assert imports(sandbox) - QUIET == {f"ccstatus.{name}" for name in moving}
    assert sum(written_since(sandbox, before).values()) < 200
    assert imports(sandbox) <= QUIET


@pytest.mark.parametrize("tear", [lambda whole: whole[:9], lambda whole: whole + b"of a longer one"])
def test_torn_progress_is_read_again_and_mended(sandbox, working, tear):
    line = sandbox.line()
    working.transcript.tool("Bash", {"command": "ls"}, {"stdout": "a.py"})
    sandbox.line()
    (progress,) = sandbox.state_dir.glob("*-progress")
    whole = progress.read_bytes()
    progress.write_bytes(tear(whole))
    assert sandbox.line() == line
    assert (progress.read_bytes(), progress.stat().st_mode & 0o777) == (whole, 0o600)


def test_an_event_imports_no_heavy_module(sandbox, working):
    sandbox.line("--format", "waybar")
    working.transcript.subagent()
    imported = imports(sandbox, "--format", "waybar")
    assert "ccstatus.collect" in imported
    assert not imported & TOO_SLOW_FOR_AN_EVENT


def test_bytes_that_were_read_are_not_read_again(sandbox, working):
    log = working.transcript
    log.shell(task="early")
    log.say("padding " * 500)
    snapshot()
    with log.path.open("r+b") as file:
        content = file.read()
        file.seek(0)
        file.write(content.replace(b"early", b"later"))
    log.shell(task="fresh")
    assert {"early", "fresh"} < set(summary()[1].split())


def test_finished_subagents_leave_nothing_to_check(sandbox, working, monkeypatch):
    def checks():
        snapshot()
        saved = cache.load()
        return len(saved["inputs"]) + len(saved["cursors"])

    before, log = checks(), working.transcript
    for _ in range(600):
        log.agent(agent := log.subagent()).reply()
        log.finish(agent)
    snapshot()
    set_clock(monkeypatch, 60)
    assert checks() <= before
    assert os.path.getsize(cache.file_path()) < 60_000


def test_the_alert_does_not_wait_for_a_backlog(sandbox, monkeypatch):
    client = sandbox.client("busy")
    for _ in range(5):
        client.transcript.say("x" * 200_000)
    client.transcript.shell(task="b1")
    client.ask("Bash", {"command": "deploy"})
    monkeypatch.setattr(scan, "BUDGET", 0)
    first = ccstatus.snapshot()
    assert (first["catching_up"], first["sessions"][0]["waits"][0]["label"]) == (True, "approve Bash: deploy")
    assert summary() == ["blocked b1"]


def test_an_age_changes_though_no_file_did(sandbox, working, monkeypatch):
    options = options_of(template="{age}", color=False)
    request, saved = {"key": "", "options": options, "lines": {}}, cache.load()
    for seconds, age in [(0, ""), (70, "1m"), (7300, "2h01m"), (130, "2m"), (-7200, "")]:
        set_clock(monkeypatch, seconds)
        assert refresh.line(request, saved) == age


def test_the_function_returns_what_the_command_prints(sandbox, working):
    assert snapshot() == sandbox.snapshot()


@pytest.mark.parametrize("variable", [None, "", "relative", "/elsewhere"])
def test_the_shortcut_agrees_with_platformdirs(monkeypatch, variable):
    monkeypatch.delenv("XDG_STATE_HOME")
    if variable is not None:
        monkeypatch.setenv("XDG_STATE_HOME", variable)
    assert paths.state_directory() == platformdirs.user_state_dir("ccstatus")


def test_own_files_are_private_and_the_clients_are_untouched(sandbox, working):
    before = {path: path.stat().st_mtime_ns for path in sandbox.claude_dir.rglob("*")}
    sandbox.line()
    assert {path: path.stat().st_mtime_ns for path in sandbox.claude_dir.rglob("*")} == before
    assert {path.stat().st_mode & 0o77 for path in (sandbox.state_dir, *sandbox.state_dir.rglob("*"))} == {0}


def test_a_failing_source_is_a_marker_and_leaves_the_others(sandbox, working, monkeypatch):
    monkeypatch.setattr(sources, "SOURCES", {"missing": bool, **sources.SOURCES})
    found = snapshot()
    assert (found["counts"]["blocked"], found["degraded"]) == (1, True)
    assert found["problems"] == ["missing: ModuleNotFoundError"]


def test_a_fault_of_our_own_is_a_marker_once(sandbox, working):
    sandbox.line("--format", "json")
    saved = cache.load()
    saved["result"], saved["until"] = b"SECRET", 0
    cache.save(saved)
    assert json.loads(sandbox.line("--format", "json"))["degraded"]
    assert "SECRET" not in (sandbox.state_dir / "last-error.txt").read_text()
    assert not sandbox.snapshot()["degraded"]


@pytest.mark.parametrize("bar", ["json", "waybar", "plain"])
def test_a_broken_library_still_gives_a_line(sandbox, working, bar):
    healthy = sandbox.snapshot()
    for name in ("platformdirs", "traceback"):
        (sandbox.tmp / f"{name}.py").write_text("raise ImportError")
    broken = {"PYTHONPATH": f"{sandbox.tmp}:{sandbox.env['PYTHONPATH']}", "CODEX_HOME": "/another/cache"}
    line = sandbox.line("--format", bar, env=broken)
    if bar == "json":
        found = json.loads(line)
        assert (found.keys(), found["counts"].keys()) == (healthy.keys(), healthy["counts"].keys())
        assert found["degraded"]
    else:
        assert (json.loads(line)["text"] if bar == "waybar" else line) == "! ccstatus doctor"


def test_a_fault_in_the_alerts_leaves_the_alert_on_the_line(working, monkeypatch):
    monkeypatch.setattr("ccstatus.alerts.dispatch", None)
    options = options_of(notify=True, color=False)
    line = refresh.line({"key": "", "options": options, "lines": {}}, cache.load())
    assert line.startswith("⚠ blog: approve Bash: deploy · ! ccstatus doctor")


def test_forty_status_lines_leave_a_bars_saved_line_alone(sandbox, working):
    sandbox.line("--format", "tmux")
    for number in range(40):
        sandbox.line("--format", "statusline", stdin=json.dumps({"session_id": str(number)}))
    assert imports(sandbox, "--format", "tmux") <= QUIET


@pytest.mark.parametrize(
    "arguments", [["--format", "xml"], ["--max-width", "0"], ["lst"], ["--form", "tmux"]]
)
def test_wrong_arguments_exit_2(sandbox, arguments):
    done = sandbox.run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert "ccstatus: error:" in done.stderr


def test_the_demo_shows_a_day_of_its_own_and_leaves_nothing(sandbox):
    sandbox.env |= {"TMUX": f"{sandbox.tmp}/socket,1,0", "TMUX_PANE": "%1"}
    sandbox.client("waiting", "/home/dev/private")
    before = set(sandbox.root.rglob("*"))
    found = json.loads(sandbox.line("demo", "--format", "json"))
    assert (found["counts"]["blocked"], found["counts"]["working"], found["problems"]) == (2, 3, [])
    assert (found["counts"]["unseen"], found["counts"]["tasks"]) == (2, 4)
    assert {session["pane"] for session in found["sessions"]} == {None}
    assert sandbox.line("demo").startswith("⚠ login: approve Bash: deploy staging 4m")
    assert set(sandbox.root.rglob("*")) == before


@pytest.mark.parametrize("arguments", ["--format statusline <&-", ">&-", "--watch >&-", "hook <&- >&-"])
def test_a_closed_stream_is_no_failure(sandbox, working, arguments):
    for _ in ("parsed", "remembered"):
        done = sandbox.execute("sh", "-c", f'"$0" {arguments}', CCSTATUS)
        assert (done.returncode, done.stderr) == (0, "")
