"""`--help`, for a refresh and for each command."""

import pytest

from ccstatus.commands import COMMANDS
from tests.support.sandbox import CCSTATUS


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_fits_a_narrow_terminal(sandbox, command):
    lines = sandbox.output(CCSTATUS, *command.split(), "--help").splitlines()
    assert [line for line in lines if len(line) > 80] == []


def test_each_command_stands_apart_from_its_summary(sandbox):
    listed = sandbox.output(CCSTATUS, "--help").partition("commands:\n")[2].partition("\n\n")[0]
    assert dict(line.split(None, 1) for line in listed.splitlines()) == COMMANDS
