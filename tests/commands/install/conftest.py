import os
import shutil

import pytest

from ccstatus.commands import _main
from tests.support.programs import stand_in


@pytest.fixture
def programs(sandbox):
    """The only folder on PATH, so that the machine's own clients and bars are not found."""
    folder = sandbox.root / "programs"
    folder.mkdir()
    for name in ("env", "cat", "rm"):
        (folder / name).symlink_to(shutil.which(name))
    stand_in(folder, "tmux", "exit 1")  # installed, with no server
    os.environ["PATH"] = sandbox.env["PATH"] = str(folder)
    return folder


@pytest.fixture
def run(programs, capsys):
    """Runs a command in this process with --yes, and returns what it prints."""

    def run(command, status=0):
        result = _main.main([command, "--yes"])
        output = "".join(capsys.readouterr())
        assert result == status, output
        return output

    return run
