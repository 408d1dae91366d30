"""Desktop notifications, through notify-send or osascript. Calls raise `programs.Failed`."""

import signal
import subprocess
import sys
from collections.abc import Callable

from ccstatus.model import text
from ccstatus.system import programs

# The text arrives as arguments, so it is never read as AppleScript.
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")
_UTF_8 = {"LC_ALL": "C.UTF-8"}  # in the C locale, notify-send refuses all but ASCII
_CLICK = "default"  # the action that a click on the notification itself takes
_POLL_SECONDS = 1


def show(summary: str, body: str) -> None:
    """One plain notification."""
    if sys.platform == "darwin":
        script = [word for line in _APPLESCRIPT for word in ("-e", line)]
        programs.run(["osascript", *script, "--", text.clean(summary), text.clean(body)])
    else:
        programs.run(_notify_send(summary, body), env=_UTF_8)


def offer(summary: str, body: str, *, stays: bool, is_current: Callable[[], bool]) -> bool:
    """A notification that is withdrawn once it is not current. True if it was clicked.

    Unless it `stays`, the desktop may let it expire. Where clicks cannot be had, it is a plain one.
    """
    if sys.platform != "darwin":
        argv = _notify_send(summary, body, f"--action={_CLICK}=Jump", *["--expire-time=0"] * stays)
        try:
            return _wait_for_action(argv, is_current) == _CLICK
        except programs.Failed as error:
            if "--action" not in str(error):  # an unknown option before 0.8
                raise
    show(summary, body)
    return False


def _wait_for_action(argv: list[str], is_current: Callable[[], bool]) -> str:
    with programs.start(argv, env=_UTF_8) as waiting:
        try:
            while not _has_ended(waiting):
                if not is_current():
                    return ""
        finally:
            waiting.send_signal(signal.SIGINT)  # on which it closes its notification
            if not _has_ended(waiting):
                programs.kill(waiting)
        return programs.outcome(argv, waiting.returncode, *waiting.communicate()).strip()


def _notify_send(summary: str, body: str, *options: str) -> list[str]:
    """The summary is shown as it is. The body is markup, in which notify-send also expands backslashes."""
    markup = text.escape_markup(text.clean(body)).replace("\\", "\\\\")
    return ["notify-send", "--app-name=ccstatus", *options, "--", text.clean(summary), markup]


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.communicate(timeout=_POLL_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return True
