"""The flags and the environment that shape a line, through the command."""

import pytest

from ccstatus.model import text
from tests.render.examples import without_colours

LONG_FORM = (
    "⚠ login: approve Bash: deploy staging 4m · ⚠ billing · ? dotfiles · ✓ search"
    " · 3 working · 3 shells, 1 agent"
)


def test_demo_shows_the_long_form(sandbox):
    assert sandbox.line("demo") == LONG_FORM
    assert "3 shells, 1 agent" in sandbox.line("demo", "--format", "tmux")


def test_statusline_fits_the_columns_of_the_moment(sandbox):
    sandbox.client("busy").ask("Bash", {"command": "deploy" * 20})

    def cells(columns, *options):
        line = sandbox.line("--format", "statusline", *options, env={"COLUMNS": columns})
        return text.width(without_colours(line))

    assert [cells(columns) for columns in (60, 40, "wide", 0)] == [56, 36, 120, 120]
    assert cells(60, "--max-width", "30") == 30
    assert cells(40, "--template", "{label}") == 36


def test_24_bit_colour_follows_colorterm(sandbox):
    sandbox.client("waiting")
    sandbox.configure('[colors]\nblocked = "#123456"')
    assert "48;5;" in sandbox.line("--format", "statusline", env={"TERM_PROGRAM": "Apple_Terminal"})
    assert "48;2;18;52;86" in sandbox.line("--format", "statusline", env={"COLORTERM": "truecolor"})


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
