"""What `install` and `uninstall` do for Claude Code, opencode, waybar and polybar."""

import json
import os

import pytest

from ccstatus.system import installation
from tests.support.programs import stand_in
from tests.support.sandbox import CCSTATUS

# Keeps its marketplace and plugin in the profile, as the real client does.
CLAUDE = """
cd "${CLAUDE_CONFIG_DIR:-$HOME/.claude}" || exit
case "$2 $3" in
'list --json') cat plugin 2>/dev/null || echo [] ;;
'marketplace list') cat marketplace 2>/dev/null || echo [] ;;
'marketplace add') echo '[{"name": "ccstatus", "path": "'$4'"}]' >marketplace ;;
'marketplace remove') rm marketplace ;;
'uninstall ccstatus@ccstatus') rm plugin ;;
'install ccstatus@ccstatus')
    [ ! -e forbidden ] || { echo 'blocked by policy' >&2; exit 1; }
    echo '[{"id": "ccstatus@ccstatus", "scope": "user", "enabled": true}]' >plugin ;;
esac
"""


@pytest.fixture
def profiles(sandbox, programs):
    stand_in(programs, "claude", CLAUDE)
    found = [sandbox.home / name for name in (".claude", ".claude-work", "elsewhere")]
    for profile in found:
        (profile / "sessions").mkdir(parents=True)
    os.environ["CLAUDE_CONFIG_DIR"] = str(found[-1])
    return found


def test_every_profile_gets_the_plugin_and_loses_it(sandbox, run, profiles):
    (sandbox.home / ".claude-router").mkdir()  # another program's
    run("install")
    assert [path.parent for path in sorted(sandbox.home.glob("*/plugin"))] == profiles
    assert "nothing to add" in run("install")
    run("uninstall")
    assert [os.listdir(profile) for profile in profiles] == [["sessions"]] * 3


def test_a_failure_says_why_spares_the_rest_and_is_mended(run, profiles):
    (profiles[0] / "forbidden").touch()
    output = run("install", status=1)
    assert "~/.claude: claude plugin install: blocked by policy" in output
    assert "~/.claude:" not in output.partition("In place:")[2]
    assert [(profile / "plugin").exists() for profile in profiles] == [False, True, True]
    (profiles[0] / "forbidden").unlink()
    assert "work" not in run("install").partition("Done.")[0]
    assert (profiles[0] / "plugin").exists()


def test_the_plugin_of_another_installation_is_taken_over(run, profiles):
    run("install")
    (profiles[0] / "marketplace").write_text('[{"name": "ccstatus", "path": "/old/claude"}]')
    run("install")
    (marketplace,) = json.loads((profiles[0] / "marketplace").read_text())
    assert marketplace["path"] == str(installation.integrations() / "claude")


def test_a_profile_without_a_client(sandbox, run):
    (sandbox.claude_dir / "sessions").mkdir(parents=True)
    assert "~/.claude: `claude` is not on the PATH" in run("install")


@pytest.mark.parametrize("receipt", ["pyvenv.cfg", "uv-receipt.toml", "pipx_metadata.json"])
def test_a_link_to_the_command_goes_unless_an_installer_made_it(sandbox, run, monkeypatch, receipt):
    command, link = sandbox.home / "venv/bin/ccstatus", sandbox.home / ".local/bin/ccstatus"
    for path in (command, link):
        path.parent.mkdir(parents=True)
    command.touch()
    (sandbox.home / "venv" / receipt).touch()
    link.symlink_to(command)
    monkeypatch.setattr(installation, "command", lambda: str(command))
    is_by_hand = receipt == "pyvenv.cfg"
    assert ("no longer needs this link" in run("install")) == is_by_hand
    assert link.exists()
    run("uninstall")
    assert link.exists() != is_by_hand


def test_opencode_gets_the_links_that_setup_makes(sandbox, run):
    folder = sandbox.home / ".config/opencode"
    folder.mkdir(parents=True)
    run("install")
    links = {str(path.relative_to(folder)): path.resolve().name for path in folder.rglob("*.js")}
    assert links == {"plugins/ccstatus.js": "v1.mjs", "plugins/ccstatus/tui.js": "v2.mjs"}
    assert "nothing to add" in run("install")
    run("uninstall")
    assert not list(folder.iterdir())


def test_a_file_of_the_persons_among_opencodes_plugins_is_kept(sandbox, run):
    theirs = sandbox.home / ".config/opencode/plugins/ccstatus.js"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("mine")
    assert "File exists" in run("install", status=1)
    run("uninstall")
    assert (list(theirs.parent.iterdir()), theirs.read_text()) == ([theirs], "mine")


@pytest.mark.parametrize("bar", ["waybar", "polybar"])
def test_a_desktop_bar_gets_its_lines_printed(sandbox, run, bar):
    assert bar not in run("install")
    config = sandbox.home / ".config" / bar / "config"
    config.parent.mkdir(parents=True)
    config.write_text("theirs")
    lines = sandbox.output(CCSTATUS, "setup", bar)
    assert lines in run("install")
    assert config.read_text() == "theirs"
    config.write_text(lines)
    assert "Still to do" not in run("install")
    assert f"~/.config/{bar}: take the module out of config." in run("uninstall")


def test_a_style_alone_is_no_module(sandbox, run):
    style = sandbox.home / ".config/waybar/style.css"
    style.parent.mkdir(parents=True)
    style.write_text("#custom-ccstatus {}")
    assert "add its lines from above" in run("install")
    assert "take the module out of style.css" in run("uninstall")
