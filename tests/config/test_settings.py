"""Each setting that shapes the sessions or the line, from config.toml to what is printed."""

import json

import pytest

from ccstatus import collect
from ccstatus.config import reader
from ccstatus.render import FORMATS
from tests.support.sandbox import CCSTATUS

DEPLOY = {"command": "deploy staging"}


def names(sandbox):
    return sorted(session["name"] for session in sandbox.snapshot()["sessions"])


@pytest.mark.parametrize("spelling", ["{home}/work/profile", "~/work/profile/", "$HOME/work/profile"])
def test_roots_add_to_the_usual_ones(sandbox, spelling):
    sandbox.client(cwd="/home/dev/shop")
    sandbox.client(cwd="/home/dev/blog", root=sandbox.home / "work/profile")
    assert names(sandbox) == ["shop"]
    sandbox.configure(f'roots = ["{spelling.format(home=sandbox.home)}"]')
    assert names(sandbox) == ["blog", "shop"]


def test_a_root_counts_once_under_any_name_and_may_be_missing(sandbox):
    sandbox.client()
    (sandbox.home / "link").symlink_to(sandbox.claude_dir)
    sandbox.configure('roots = ["~/.claude", "~/link", "~/unmounted"]')
    assert names(sandbox) == ["shop"]
    assert sandbox.snapshot()["problems"] == []


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("shop", ["notes", "workshop"]),
        ("*shop", ["notes"]),
        ("Shop", ["notes", "shop", "workshop"]),
        ("notes", ["shop", "workshop"]),
        ("~/code", ["notes"]),
        ("$HOME/code/shop/", ["notes", "workshop"]),
        ("~/code/sho", ["notes", "shop", "workshop"]),
        ("*/worktrees", ["shop", "workshop"]),
    ],
)
def test_ignore(sandbox, pattern, left):
    sandbox.client(cwd=f"{sandbox.home}/code/shop")
    sandbox.client(cwd=f"{sandbox.home}/code/workshop")
    sandbox.client(cwd="/srv/worktrees/fix").rename("notes")
    sandbox.configure(f'ignore = ["{pattern}"]')
    assert names(sandbox) == left


def test_an_ignored_session_takes_its_alert_and_tasks_with_it(sandbox):
    shop = sandbox.client("busy")
    shop.transcript.shell("Serve", "npm run dev")
    shop.ask("Bash", DEPLOY)
    assert sandbox.line() == "⚠ shop: approve Bash: deploy staging · 1 shell"
    sandbox.configure('ignore = ["shop"]')
    assert sandbox.line() == ""
    sandbox.config_file.unlink()
    assert sandbox.line() == "⚠ shop: approve Bash: deploy staging · 1 shell"


def test_menu_alerts(sandbox):
    sandbox.client().set_status("waiting", "dialog open")
    assert sandbox.line() == ""
    sandbox.configure("menu_alerts = true")
    assert sandbox.line() == "⚠ shop: dialog open"


def test_show_idle(sandbox):
    sandbox.client("idle")
    assert sandbox.line() == ""
    sandbox.configure("show_idle = true")
    assert sandbox.line() == "1 idle"


@pytest.mark.parametrize("format", FORMATS)
def test_hide_labels(sandbox, format):
    shop = sandbox.client("busy", name="secret title", nameSource="auto")
    shop.transcript.shell("secret description", "secret command")
    shop.ask("Bash", {"command": "secret deploy"})
    assert "secret" in sandbox.line("--format", format)
    sandbox.configure("hide_labels = true")
    line = sandbox.line("--format", format)
    assert "secret" not in line
    assert "needs permission" in line


@pytest.mark.parametrize(
    ("icons", "line"),
    [("default", "⚠ shop ▶1"), ("ascii", "!! shop >1"), ("nerd", "\uf071 shop \uf04b 1")],
)
def test_icons(sandbox, icons, line):
    sandbox.client("busy").ask("Bash", DEPLOY)
    sandbox.client("busy", "/home/dev/blog")
    sandbox.configure(f'icons = "{icons}"')
    assert sandbox.line("--max-width", "12") == line


def test_colors(sandbox):
    sandbox.client("busy").ask("Bash", DEPLOY)
    sandbox.client("busy", "/home/dev/blog").transcript.shell("Serve", "npm run dev")
    sandbox.client("idle", "/home/dev/docs")
    sandbox.configure('show_idle = true\n[colors]\nblocked = "#008"\nworking = "#5fafff"\nidle = "#888"')
    line = sandbox.line("--format", "tmux")
    assert "fg=#ffffff,bg=#000088" in line
    assert "#[fg=#5fafff]1 working#[default] · #[fg=#888888]1 idle#[default] · 1 shell" in line
    assert "#[" not in sandbox.line("--format", "tmux", env={"NO_COLOR": "1"})


def test_colors_of_errors_finished_turns_and_tasks(sandbox):
    sandbox.configure('[colors]\nerror = "#fcc"\ndone = "#0a0"\ntasks = "#a0a"')
    assert sandbox.line() == ""  # only turns that end after the first run are news
    sandbox.client("idle").transcript.api_error()
    blog = sandbox.client("shell", "/home/dev/blog")
    blog.transcript.shell("Serve", "npm run dev")
    blog.transcript.reply("It is up.")
    line = sandbox.line("--format", "tmux")
    assert "fg=#000000,bg=#ffcccc" in line
    assert "#[fg=#00aa00]✓ blog" in line
    assert "#[default] · #[fg=#aa00aa]1 shell" in line


def test_a_mistake_marks_the_line_and_costs_only_its_own_key(sandbox):
    sandbox.client("idle")
    sandbox.configure('show_idle = true\nicons = "emoji"')
    assert sandbox.line() == "! ccstatus doctor · 1 idle"
    assert sandbox.snapshot()["problems"] == [
        f'{sandbox.config_file}: icons: expected "default", "ascii" or "nerd"'
    ]
    sandbox.configure("show_idle = true")
    assert sandbox.line() == "1 idle"


def test_a_syntax_error_leaves_the_alert_up(sandbox):
    sandbox.client("busy").ask("Bash", DEPLOY)
    sandbox.configure("icons = ascii")
    assert sandbox.line() == "⚠ shop: needs permission · ! ccstatus doctor"


@pytest.mark.parametrize("mishap", ["syntax", "folder", "dangling link"])
def test_the_last_settings_hold_while_the_file_is_broken_even_without_a_cache(sandbox, mishap):
    sandbox.client("busy").ask("Bash", DEPLOY)
    sandbox.client("busy", "/home/dev/client-a").ask("Bash", DEPLOY)
    sandbox.configure('ignore = ["client-*"]\nicons = "ascii"\n[[remote]]\nhots = "box"')
    sandbox.line()
    sandbox.config_file.unlink()
    if mishap == "syntax":
        sandbox.configure("<<<<<<< HEAD")
    elif mishap == "folder":
        sandbox.config_file.mkdir()
    else:
        sandbox.config_file.symlink_to("unmounted")
    for path in sandbox.state_dir.glob("cache-*"):
        path.unlink()
    assert sandbox.line() == "!! shop: needs permission | ! ccstatus doctor"
    assert reader.load() == collect.result()["settings"]


def test_deleted_settings_do_not_come_back(sandbox):
    sandbox.configure("show_idle = true")
    sandbox.line()
    sandbox.config_file.unlink()
    sandbox.line()
    sandbox.configure("icons = ascii")
    assert not collect.result()["settings"]["show_idle"]


def test_doctor_gives_the_pattern_for_a_folder_that_was_ignored_by_name(sandbox):
    sandbox.client(cwd="/home/dev/experiments/parser")
    sandbox.configure('ignore = ["experiments"]')
    assert 'write "*/experiments"' in " ".join(sandbox.execute(CCSTATUS, "doctor").stdout.split())
    sandbox.configure('ignore = ["*/experiments"]')
    assert names(sandbox) == []


def test_a_file_that_cannot_be_read_is_named(sandbox):
    sandbox.config_file.mkdir(parents=True)
    assert sandbox.snapshot()["problems"] == [f"{sandbox.config_file}: Is a directory"]


def test_a_file_from_windows_in_an_ascii_locale(sandbox):
    sandbox.client("busy", "/home/dev/café")
    sandbox.client("idle")
    sandbox.configure('ignore = ["café"]\r\nshow_idle = true\r\n'.encode("utf-8-sig"))
    snapshot = json.loads(sandbox.line("--format", "json", env={"LC_ALL": "C", "PYTHONUTF8": "0"}))
    assert ([session["name"] for session in snapshot["sessions"]], snapshot["problems"]) == (["shop"], [])


def test_a_mac_reads_dot_config_unless_the_usual_file_exists(sandbox, monkeypatch):
    usual = sandbox.home / "Library/Application Support/ccstatus"
    monkeypatch.setattr("platformdirs.user_config_dir", lambda name: str(usual))
    sandbox.configure("show_idle = true")
    assert collect.result()["settings"]["show_idle"]
    usual.mkdir(parents=True)
    (usual / "config.toml").write_text('icons = "nerd"')
    settings = collect.result()["settings"]
    assert (settings["icons"], settings["show_idle"]) == ("nerd", False)


@pytest.mark.parametrize("home", ["~", "$HOME", "${HOME}"])
def test_a_commands_path_may_start_with_the_home(sandbox, home):
    sandbox.configure(f'notify.command = ["{home}/push", "echo $HOME $1"]')
    assert collect.result()["settings"]["notify"]["command"] == [f"{sandbox.home}/push", "echo $HOME $1"]
