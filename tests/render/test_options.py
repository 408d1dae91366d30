"""The flags and the environment that shape a line, through the command."""

import pytest

LONG_FORM = (
    "⚠ shop: approve Bash: deploy staging 4m · 3 working · 2 shells, 1 monitor, 1 agent, 1 workflow, 1 task"
)


def test_demo_shows_the_long_form(sandbox):
    assert sandbox.line("demo") == LONG_FORM
    assert "1 workflow, 1 task" in sandbox.line("demo", "--format", "tmux")


@pytest.mark.parametrize("locale", ["C", "POSIX", "en_US.ISO-8859-1"])
def test_line_is_utf8_in_any_locale(sandbox, locale):
    sandbox.client("waiting", "/home/dev/お店")
    env = {"LC_ALL": locale, "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert sandbox.line("--template", "» {name}", env=env) == "» お店"


def test_no_color(sandbox):
    sandbox.client("waiting")
    assert "#[" in sandbox.line("--format", "tmux", env={"NO_COLOR": ""})
    assert "#[" not in sandbox.line("--format", "tmux", env={"NO_COLOR": "1"})


@pytest.mark.parametrize("cells", ["0", "-3", "1.5", "wide", ""])
def test_wrong_width_is_refused(sandbox, cells):
    done = sandbox.run(f"--max-width={cells}")
    assert done.returncode == 2
    assert "whole number" in done.stderr
