"""The manual says what the code does, and has every public name. `tests/config` checks the settings."""

import http.server
import json
import re
import sys
import threading
from typing import get_args

import pytest

from ccstatus import __version__, store
from ccstatus.alerts import events
from ccstatus.commands import COMMANDS, _main, _options, report, setup
from ccstatus.model import limits, schema
from ccstatus.render import FORMATS, template, theme
from ccstatus.render.formats import waybar
from tests.support.sandbox import CCSTATUS, REPOSITORY, require, wait_for

PAGES = {path: path.read_text("utf-8") for path in (REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md"))}
TMUX_PLUGIN = "".join(path.read_text("utf-8") for path in REPOSITORY.glob("integrations/tmux/*"))


def page(name):
    return PAGES[REPOSITORY / name]


def section(name, heading):
    """The text under a heading, with that of the headings below it."""
    return re.search(rf"(?ms)^(#+) {heading}\n(.*?)(?=^(?!\1#)#+ |\Z)", page(f"docs/{name}.md"))[2]


def names(text):
    """What a text writes as code."""
    return set(re.findall(r"`([^`\n]+)`", text))


def first_column(text):
    return names(" ".join(re.findall(r"(?m)^\| (.*?) \|", text)))


def example(text, language):
    return re.search(rf"(?s)```{language}\n(.*?)```", text)[1]


def fields(*types):
    return {field for each in types for field in each.__annotations__}


# Public names


def test_the_synopsis_has_every_command_and_flag():
    documented = {}
    for entry in page("docs/scripting.md").split("```")[1].split("\nccstatus")[1:]:
        command = entry.split()[0]
        documented[command if command.isalpha() else ""] = set(re.findall(r"(?<=[\[| ])--?[a-z-]+", entry))
    parsers = {"": _options.refresh_parser()} | {name: _main.command_parser(name) for name in COMMANDS}
    real = {name: set(parser._option_string_actions) - {"-h", "--help"} for name, parser in parsers.items()}
    real[""].remove("--view-file")  # private to the tmux plugin
    assert documented == real


def test_the_readme_names_every_command_that_a_person_types():
    named = set(re.findall(r"[`/]ccstatus (\w+)", page("README.md")))
    assert named == set(COMMANDS) - {"hook", "report"}


def test_every_format_and_setup_target_is_named():
    assert set(FORMATS) <= names(section("scripting", "Print the line"))
    assert set(setup.TARGETS) <= names(section("setup", "Install"))


def test_every_field_of_the_json_is_described(sandbox):
    sandbox.client("busy")
    snapshot = sandbox.snapshot()
    text = section("scripting", "Read the JSON")
    tables, _, others = text.partition("**A task**")
    task, _, leftover = others.partition("**A leftover**")
    assert first_column(tables) == {*snapshot, *snapshot["sessions"][0]}
    assert fields(schema.Counts, schema.ProblemDetail, schema.Wait, schema.Pane) <= names(tables)
    assert fields(schema.EndedTask) | set(get_args(schema.TaskKind)) <= names(task)
    assert fields(schema.Leftover) == names(leftover)


@pytest.mark.parametrize(
    ("field", "values"),
    [
        ("state", schema.SessionState),
        ("need", schema.Need),
        ("held_up", schema.HeldUp),
        ("waits", schema.WaitKind),
        ("problem_details", schema.Level),
    ],
)
def test_the_values_of_a_field_are_listed_in_order(field, values):
    meaning = re.search(rf"(?m)^\| `{field}`.*? \| (.*)", section("scripting", "Read the JSON"))[1]
    assert tuple(re.findall(r"`(\w+)`", meaning)[-len(get_args(values)) :]) == get_args(values)


def test_every_template_field_is_described():
    assert first_column(section("scripting", "Templates")) == set(template.FIELDS)


def test_every_icon_is_explained():
    explained = "".join(names(section("use", "Read the line")))
    assert [role for role, icon in theme.ICONS["default"].items() if icon not in explained] == ["separator"]


def test_every_waybar_class_is_named():
    styled = re.findall(
        r"#custom-ccstatus\.(\w+)", (REPOSITORY / "integrations/waybar/ccstatus.css").read_text()
    )
    assert {*styled, *waybar._FURTHER_CLASSES} <= names(section("setup", "waybar"))


def test_every_tmux_option_and_mark_is_named():
    text = section("setup", "tmux") + section("scripting", "Print the line")
    option = r"@ccstatus-(?!mark-)[a-z-]*[a-z]|#\{ccstatus\w*\}"
    keys = {f"@ccstatus-{name}-key" for name in re.findall(r"(?m)^\s*bind_key (\w+)", TMUX_PLUGIN)}
    assert set(re.findall(option, text)) == set(re.findall(option, TMUX_PLUGIN.replace("\\", ""))) | keys
    marks = set(re.findall(r"(?m)^([a-z-]+) colour\d+ ", TMUX_PLUGIN))
    assert marks == names(text.partition("The states are")[2].partition("\n\n")[0])


def test_every_field_of_a_report_is_named():
    listed = report.__doc__.partition("optional")[2].partition("\n\n")[0]
    text = section("scripting", "Report a session").partition("It may also have")[2].partition("shaped")[0]
    assert names(text) == set(re.findall(r"\w+", listed))
    sources = "".join(path.read_text() for path in REPOSITORY.glob("ccstatus/sources/reports/*.py"))
    of_the_file = set(re.findall(r'given\.\w+\("(\w+)"', sources)) - fields(schema.Session)
    assert set() < of_the_file <= names(section("scripting", "Writing the file yourself"))


def test_every_event_and_its_fields_are_named(sandbox):
    received = sandbox.root / "event.json"
    sandbox.configure(f'[notify]\ndesktop = false\ncommand = ["tee", "{received}"]')
    sandbox.run("doctor", "--test-alert")
    assert {*json.loads(received.read_text()), *get_args(events.Kind)} <= names(
        section("scripting", "Events")
    )


# Numbers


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


def test_the_stored_formats_have_their_versions():
    rows = re.findall(r"(?m)^\| (.*?) \| (\d+) \|", section("architecture", "Stored files"))
    stated = {folder.rstrip("/"): int(version) for folders, version in rows for folder in names(folders)}
    assert stated == dict.fromkeys(stated, 1) | store.VERSIONS


def test_the_changelog_and_the_plugin_have_this_version():
    manifest = json.loads((REPOSITORY / "integrations/claude/.claude-plugin/plugin.json").read_text())
    newest = re.search(r"(?m)^## (.*)", (REPOSITORY / "CHANGELOG.md").read_text("utf-8"))[1]
    assert manifest["version"] == newest == __version__


# Examples


@pytest.mark.parametrize("name", ["docs/use.md", "docs/scripting.md"])
def test_the_demo_prints_what_is_shown(sandbox, name):
    command, shown = example(page(name), "console").splitlines()
    assert sandbox.output("sh", "-c", command.replace("$ ccstatus", str(CCSTATUS))).strip() == shown


def test_the_python_example_runs(sandbox):
    sandbox.client("waiting")
    printed = sandbox.output(sys.executable, "-c", example(page("docs/scripting.md"), "python"))
    assert printed.strip() == "shop blocked"


def test_the_script_puts_itself_on_the_line(sandbox):
    script = example(section("scripting", "Report a session"), "sh").replace("read -r answer", "ccstatus")
    printed = sandbox.output("sh", "-ec", f"{script}ccstatus; exit".replace("ccstatus", str(CCSTATUS)))
    assert printed.splitlines() == ["⚠ deploy: Ship it?", "1 working · 1 task"]


def announce_an_old_prompt(sandbox, recipe):
    sandbox.first_ran_yesterday()
    sandbox.configure(f"{recipe}desktop = false")
    sandbox.client("busy").ask("Bash", {"command": "deploy staging"}, age=90)
    sandbox.line("--notify")


def test_the_recipe_for_a_sound(sandbox):
    played = sandbox.root / "played"
    player = sandbox.root / "paplay"
    player.write_text(f'#!/bin/sh\necho "$@" > {played}')
    player.chmod(0o755)
    sandbox.env["PATH"] = f"{sandbox.root}:{sandbox.env['PATH']}"
    announce_an_old_prompt(sandbox, example(section("settings", "A sound"), "toml"))
    wait_for(lambda: played.exists() and played.read_text().endswith(".oga\n"))


def test_the_recipe_for_a_push(sandbox):
    require("jq")
    require("curl")
    pushed = []

    class Service(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            pushed.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    server = sandbox.enter_context(http.server.HTTPServer(("127.0.0.1", 0), Service))
    threading.Thread(target=server.handle_request, daemon=True).start()
    recipe = example(section("settings", "A push to your phone"), "toml")
    recipe, replaced = re.subn(r"https://[^/]+", f"http://127.0.0.1:{server.server_port}", recipe)
    assert replaced == 1
    announce_an_old_prompt(sandbox, recipe)
    wait_for(lambda: pushed)
    assert pushed == [("/YOUR-TOPIC", b"Claude blocked in shop: approve Bash: deploy staging\n")]


# Links


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', PAGES[path]):
        linked = (path.parent / target).resolve() if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[linked], re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_code_names_only_pages_that_exist():
    sources = [*REPOSITORY.glob("ccstatus/**/*.py"), *REPOSITORY.glob("integrations/**/*.*")]
    text = "".join(path.read_text("utf-8") for path in sources if path.is_file())
    assert set() < {REPOSITORY / name for name in re.findall(r"docs/[\w-]+\.md", text)} <= PAGES.keys()


def test_the_architecture_names_only_files_that_exist():
    layout, _, text = page("docs/architecture.md").partition("## Where things go")
    drawn = re.findall(r"(?m)^  ((?:[\w./]+ )+)", layout)
    named = [name for name in names(text.partition("\n## ")[0]) if "/" in name and name != "integrations/"]
    missing = [
        name for name in [*" ".join(drawn).split(), *named] if not (REPOSITORY / "ccstatus" / name).exists()
    ]
    assert missing == []
    folders = {f"{path.parent.name}/" for path in REPOSITORY.glob("ccstatus/*/__init__.py")}
    assert folders <= set(" ".join(drawn).split())
