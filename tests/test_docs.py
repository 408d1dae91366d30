"""The manual says what the code does. The settings' page is checked beside their other tests."""

import re

import pytest

from ccstatus.commands import COMMANDS, _main, _options
from ccstatus.model import limits, sessions
from ccstatus.model.schema import Leftover
from ccstatus.render import FORMATS
from tests.support.sandbox import REPOSITORY

PAGES = {path: path.read_text() for path in (REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md"))}


def page(name):
    return PAGES[REPOSITORY / name]


def test_the_table_of_commands_has_every_command_and_flag():
    synopsis = page("docs/commands.md").split("```")[1]
    documented = {}
    for entry in synopsis.split("\nccstatus")[1:]:
        command = entry.split()[0]
        documented[command if command.isalpha() else ""] = set(re.findall(r"(?<=[\[| ])--?[a-z-]+", entry))
    parsers = {"": _options.refresh_parser()} | {name: _main.command_parser(name) for name in COMMANDS}
    real = {name: set(parser._option_string_actions) - {"-h", "--help"} for name, parser in parsers.items()}
    real[""].remove("--view-file")  # private to the tmux plugin
    assert documented == real
    assert set(re.findall(r"(?:`|/)ccstatus (\w+)", page("README.md"))) == set(COMMANDS) - {"hook", "report"}
    assert all(f"`{name}`" in page("docs/commands.md") for name in FORMATS)


def test_every_field_of_the_json_is_described(sandbox):
    fields = {
        *sandbox.snapshot(),
        *sessions.new_session("", "", "", 1, "", "idle", 0),
        *sessions.new_task("", "task", 0),
        *Leftover.__annotations__,
    }
    described = set(re.findall(r"^\| `(\w+)` \|", page("docs/json.md"), re.MULTILINE))
    assert described == fields | set(sessions.STATES)


@pytest.mark.parametrize(
    "stated",
    [
        f"{limits.LINE_BYTES // limits.MIB} MiB",
        f"{limits.LOOK_BACK_BYTES // limits.MIB} MiB",
        f"{limits.SMALL_FILE_BYTES >> 10} KiB",
        f"{limits.SESSIONS:,}",
        f"{limits.TASKS_PER_SESSION:,}",
        f"{limits.LABEL_CHARACTERS} characters",
    ],
)
def test_the_limits_are_stated(stated):
    assert f"| {stated} |" in page("docs/performance.md")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[path]):
        linked = (path.parent / target).resolve() if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[linked], re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
