"""Opens a session of Claude's desktop app."""

import subprocess
import sys
from urllib.parse import quote

from ccstatus.jump.errors import CannotJump

_SECONDS_TO_FAIL = 2


def open_session(desktop_id: str) -> None:
    opener = "open" if sys.platform == "darwin" else "xdg-open"
    link = f"claude://claude.ai/epitaxy/{quote(desktop_id, safe='')}"
    # Not `programs.run`: xdg-open may last as long as the app that it starts, which must outlive us.
    nowhere = subprocess.DEVNULL
    try:
        status = subprocess.Popen(
            [opener, link], stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
        ).wait(_SECONDS_TO_FAIL)
    except subprocess.TimeoutExpired:
        return
    except OSError as error:
        raise CannotJump(f"{opener}: {error.strerror}") from None
    if status:
        raise CannotJump(f"{opener} could not open {link}")
