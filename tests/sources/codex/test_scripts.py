"""What a script says about the call that may ask for approval."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccstatus.sources.codex import calls, scripts

OUT = 'sandbox_permissions: "require_escalated"'


def wait(script):
    return calls.describe({"name": "exec", "input": script}, 1)["wait"]


@pytest.mark.parametrize(
    ("script", "label"),
    [
        ('text(await tools.exec_command({cmd: "git push"}))', "command: git push"),
        ('tools.exec_command({"workdir":"/x","cmd":"git push","tty":true})', "command: git push"),
        ("tools.exec_command({\n  cmd : 'echo \\'a\\' \"b\"',\n})", "command: echo 'a' \"b\""),
        ("tools.exec_command({cmd: `rm ${folder}`})", "command: rm ${folder}"),
        (r'tools.exec_command({cmd: "caf\u00e9\nls \\"})', "command: café ↵ ls \\"),
        ('const cmd = "make"; tools.exec_command({cmd})', "command: make"),
        ('const build = "make"; tools.exec_command({cmd: build, tty: true})', "command: make"),
        ('tools.exec_command({cmd: "rm " + folder})', "command"),
        ('const cmd = "rm " + folder; tools.exec_command({cmd})', "command"),
        ('const cmd = "a,b".split(","); tools.exec_command({cmd})', "command"),
        ('tools.exec_command(given); text({cmd: "ls"})', "command"),
        ('// it\'s tools.a\n/* tools.b() */ tools.exec_command({cmd: "tools.c()"})', "command: tools.c()"),
        (f'tools.exec_command({{cmd: "ls"}}); tools.exec_command({{{OUT}, cmd: "push"}})', "command: push"),
        ('tools.view_image({path: "a"}); tools.exec_command({cmd: "ls"})', "command: ls"),
        ('tools.apply_patch("*** Add File: a\\n+x\\n*** Delete File: b")', "apply_patch: a, b"),
        ('const patch = "*** Add File: cart.py\\n+x"; tools.apply_patch(patch)', "apply_patch: cart.py"),
        ("tools.mcp__shop__refund({order: 1})", "mcp__shop__refund"),
    ],
)
def test_the_label_names_the_one_call_that_can_ask(script, label):
    assert wait(script)["label"] == f"approve {label}"


@pytest.mark.parametrize(
    "script",
    [
        'tools.exec_command({cmd: "ls"}); tools.exec_command({cmd: "rm a"})',
        f'tools.exec_command({{cmd: "a", {OUT}}}); tools.exec_command({{cmd: "b", {OUT}}})',
        "tools[name]()",
    ],
)
def test_the_label_is_general_if_the_call_is_in_doubt(script):
    assert wait(script)["label"] == ""


def test_the_justification_is_the_description():
    assert wait('tools.exec_command({cmd: "a", justification: "May I?"})')["description"] == "May I?"


PIECES = ["tools", ".", "a", "(", ")", "{", "}", ":", ",", "const ", "=", '"', "`", "\\", "u", "/", "*", "\n"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_whatever_follows_a_call_leaves_it_as_it_is(rest):
    first, *_ = scripts.tool_calls(f'tools.exec_command({{cmd: "ls"}});{rest}')
    assert first == ("exec_command", {"input": "", "cmd": "ls"})
