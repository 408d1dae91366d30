"""Finding a process's terminal."""

import os
import sys

import pytest

from ccstatus.system import terminals
from tests.support.sandbox import require, wait_for


@pytest.mark.parametrize("platform", sorted({sys.platform, "darwin"}))
def test_a_terminal_that_opens_after_the_first_look_is_found(sandbox, monkeypatch, platform):
    require("ps")
    monkeypatch.setattr(sys, "platform", platform)
    for _ in range(2):
        ours, theirs = os.openpty()
        sandbox.callback(os.close, ours)
        sandbox.callback(os.close, theirs)
        script = "import os, time; os.login_tty(0); time.sleep(600)"
        pid = sandbox.start(sys.executable, "-c", script, stdin=theirs, start_new_session=True).pid
        assert wait_for(lambda pid=pid: terminals.device_of(pid)) == os.ttyname(theirs)
    assert terminals.device_of(sandbox.start("sleep", "600", start_new_session=True).pid) == ""
