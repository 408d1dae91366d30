"""`--help`, for a refresh and for each command."""

import pytest

from ccstatus.commands import COMMANDS
from tests.support.sandbox import CCSTATUS

FOR_PEOPLE = [name for name in COMMANDS if name not in ("hook", "report")]


@pytest.mark.parametrize("command", ["", *FOR_PEOPLE])
def test_fits_a_narrow_terminal(sandbox, command):
    lines = sandbox.output(CCSTATUS, *command.split(), "--help").splitlines()
    assert [line for line in lines if len(line) > 80] == []
