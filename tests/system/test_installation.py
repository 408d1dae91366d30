"""The launcher, and the paths that `setup` prints."""

import sys

import pytest

from ccstatus.system import installation

PLAIN = f"#!{sys.executable}\n"
THROUGH_SH = f"#!/bin/sh\n'''exec' \"{sys.executable}\" \"$0\" \"$@\"\n' '''\n"  # for a path with a space
OLD_PIP = """import re
import sys
from ccstatus.__main__ import main
sys.argv[0] = re.sub("[.]exe$", "", sys.argv[0])
sys.exit(main())
"""


@pytest.mark.parametrize("header", [PLAIN, THROUGH_SH], ids=["plain", "through-sh"])
def test_an_old_pips_launcher_imports_re_only_once(sandbox, header):
    launcher = sandbox.tmp / "ccstatus"
    launcher.write_text(header + OLD_PIP)
    launcher.chmod(0o750)
    link = sandbox.home / "ccstatus"
    link.symlink_to(launcher)
    sandbox.client("waiting")
    assert sandbox.output(link).startswith("⚠ shop")
    assert launcher.read_text() == header + "from ccstatus.__main__ import main\n\nmain()\n"
    assert (link.is_symlink(), launcher.stat().st_mode & 0o777) == (True, 0o750)
    assert sandbox.output(link).startswith("⚠ shop")
    assert sandbox.execute(link, "--no-such-flag").returncode == 2


@pytest.mark.parametrize(("name", "text"), [("mybar", OLD_PIP), ("ccstatus", "import re\nimport mybar\n")])
def test_a_script_of_the_persons_is_left_alone(sandbox, monkeypatch, name, text):
    script = sandbox.tmp / name
    script.write_text(PLAIN + text)
    monkeypatch.setattr(sys, "argv", [str(script)])
    installation.trim_launcher()
    assert script.read_text() == PLAIN + text


def test_shipped_files_are_found_by_a_path_without_pythons_version(sandbox, monkeypatch):
    package = sandbox.tmp / "lib/python3.11/site-packages/ccstatus"
    monkeypatch.setattr(installation, "_PACKAGE", package)
    assert installation.integrations() == package.parent / "integrations"
    (package / "integrations").mkdir(parents=True)
    assert installation.integrations() == package / "integrations"
    (sandbox.tmp / "share/ccstatus").mkdir(parents=True)
    assert installation.integrations() == sandbox.tmp / "share/ccstatus"
