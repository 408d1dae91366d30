"""What all the plugins share: how their files come, change and go."""

import json
import stat

import pytest

from ccstatus import probes
from ccstatus.model import limits
from tests.support import secrets
from tests.support.plugins import Dsh, Opencode1, Opencode2, shown
from tests.support.sandbox import DEADLINE

pytestmark = pytest.mark.slow

every_host = pytest.mark.parametrize("host", [Opencode1, Opencode2, Dsh])


def files(sandbox):
    return list(sandbox.state_dir.glob("reports/*"))


@every_host
def test_each_process_has_its_pid_and_pane_until_it_is_killed_or_unloads(sandbox, host):
    first, second = (host(sandbox, {"TMUX_PANE": pane}) for pane in ("%1", "%2"))
    first.begin("a")
    second.begin("b")
    shown(sandbox, {"pid": first.pid, "pane": {"id": "%1"}}, {"pid": second.pid, "pane": {"id": "%2"}})
    first.process.kill()
    shown(sandbox, {"id": "b"})
    second.begin("c")
    second.step("unload")
    assert files(sandbox) == []


@every_host
def test_a_plugin_prints_nothing_and_lets_its_host_exit(sandbox, host):
    agent = host(sandbox)
    agent.begin()
    assert agent.process.communicate(timeout=DEADLINE)[0] == ""
    assert agent.process.returncode == 0


def test_a_file_is_private_and_written_only_on_change(sandbox):
    opencode = Opencode1(sandbox)
    opencode.begin()
    shown(sandbox, {"id": "a"})
    [file] = files(sandbox)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]
    before = probes.stamp(str(file))
    opencode.begin()
    opencode.begin("b")
    shown(sandbox, {"id": "a"}, {"id": "b"})
    assert probes.stamp(str(file)) == before


@pytest.mark.parametrize("state_home", [None, "relative"])
def test_the_default_state_directory_is_the_one_that_ccstatus_reads(sandbox, state_home):
    sandbox.env = sandbox.environ({"XDG_STATE_HOME": state_home})
    Opencode1(sandbox).begin()
    shown(sandbox, {"id": "a"})


def test_an_unwritable_directory_does_no_harm_and_is_tried_again(sandbox):
    opencode = Opencode1(sandbox)
    obstacle = sandbox.state_dir / "reports"
    obstacle.touch()  # stops root too, unlike a mode
    opencode.begin()
    opencode.step("pause", 300)
    obstacle.unlink()
    shown(sandbox, {"state": "working"})


def test_huge_and_broken_text_is_cut_and_cleaned(sandbox):
    opencode = Opencode1(sandbox)
    opencode.begin("../a", title="cart \ud83d\x1b")
    opencode.emit("question.asked", "../a", id="q", questions=[{"question": "x" + "😀" * 500_000}])
    [session] = shown(sandbox, {"id": "../a", "title": "cart \ufffd", "state": "blocked"})
    label = session["waits"][0]["label"]
    assert label.startswith("x😀")
    assert label.endswith("😀…")


def test_more_tasks_than_fit_in_a_file_do_not_hide_a_prompt(sandbox):
    opencode = Opencode1(sandbox)
    opencode.begin()
    for number in range(300):
        opencode.begin(f"child{number}", parentID="a", title="x" * limits.LABEL_CHARACTERS)
    opencode.emit("question.asked", id="q")
    [session] = shown(sandbox, {"state": "blocked"})
    assert 150 < len(session["tasks"]) < 300


def test_a_file_is_masked_by_the_same_rules_as_all_else(sandbox):
    examples = [*secrets.MASKED, *zip(secrets.ORDINARY, secrets.ORDINARY, strict=True)]
    opencode = Opencode1(sandbox)
    opencode.begin()
    for number, (question, _) in enumerate(examples):
        opencode.emit("question.asked", id=f"q{number}", questions=[{"question": question}])
    shown(sandbox, {"waits": [{"kind": "question"}] * len(examples)})
    [file] = files(sandbox)
    labels = [wait["label"] for wait in json.loads(file.read_text())["waits"]]
    assert labels == [masked for _, masked in examples]


def test_a_reply_is_masked_before_its_start_is_cut_off(sandbox):
    opencode = Opencode1(sandbox)
    opencode.begin(title=f"Try TOKEN={secrets.SECRET}")
    part = {"type": "text", "sessionID": "a", "time": {"end": 1}, "text": f"TOKEN={'plum' * 400} is set."}
    opencode.emit("message.part.updated", part=part)
    opencode.status("idle")
    shown(sandbox, {"reply": "TOKEN=*** is set."})
    assert "plum" not in files(sandbox)[0].read_text()
