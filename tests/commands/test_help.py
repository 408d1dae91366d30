"""`--help`, for a refresh and for each command."""

import pytest

from ccstatus.commands import COMMANDS
from tests.support.sandbox import CCSTATUS


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_fits_a_narrow_terminal(sandbox, command):
    lines = sandbox.output(CCSTATUS, *command.split(), "--help").splitlines()
    assert [line for line in lines if len(line) > 80] == []
