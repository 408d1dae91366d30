"""Desktop notifications, by notify-send, terminal-notifier or osascript. Calls raise `programs.Failed`."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence

from ccstatus import probes
from ccstatus.model import fields, limits, text
from ccstatus.model.schema import Json
from ccstatus.system import files, process, programs

_QUICK_FAILURE_SECONDS = 0.3
_UTF_8 = {"LC_ALL": "C.UTF-8", "LANGUAGE": ""}  # in the C locale, notify-send refuses all but ASCII

# The text arrives as arguments, so it is never read as AppleScript.
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")

# Stands by a notification, so that no Python process has to. notify-send has no --action before 0.7.10.
# On a server without actions it shows the notification, says so last, and exits with 1.
_AWAIT_CLICK = """
errors=$1 python=$2 session=$3 expiry=$4
shift 4
said=$(notify-send --app-name=ccstatus --action=default=Jump $expiry -- "$@" 2>&1)
status=$?
case $status:$said in
[!0]*--action*) said=$(notify-send --app-name=ccstatus -- "$@" 2>&1); status=$? ;;
esac
case $status:$said in
0:*default) unset TMUX TMUX_PANE; exec "$python" -P -m ccstatus jump "$session" ;;
0:* | *"Actions are not supported"*non-interactively. | *"Actions are not supported") ;;
*) umask 077; printf %s "${said:-exit status $status}" >"$errors" ;;
esac
"""


def program() -> str:
    """The name or path of the program that shows notifications here."""
    if sys.platform != "darwin":
        return "notify-send"
    import shutil

    path = os.pathsep.join([*os.get_exec_path(), *programs.PACKAGE_FOLDERS])
    return shutil.which("terminal-notifier", path=path) or "osascript"


def show(summary: str, body: str) -> None:
    """Shows a plain notification."""
    if sys.platform != "darwin":
        programs.run([program(), "--app-name=ccstatus", "--", *_for_notify_send(summary, body)], env=_UTF_8)
    elif program() == "osascript":
        script = [word for line in _APPLESCRIPT for word in ("-e", line)]
        programs.run(["osascript", *script, "--", text.clean(summary), _clean_lines(body)])
    else:
        _run_terminal_notifier(summary, body)


def offer(
    summary: str,
    body: str,
    *,
    stays: bool,
    group: str,
    jump_to: str,
    variables: Sequence[str],
    error_file: str,
) -> Json:
    """Shows a notification whose click runs `ccstatus jump`. Returns its handle, or none if it is plain.

    Unless it `stays`, the desktop may let it expire. If it fails only after this call, the reason is in
    `error_file`. On macOS it replaces an earlier one of its `group`, and the click has none of our
    environment but the `variables`.
    """
    if sys.platform != "darwin":
        expiry = "--expire-time=0" if stays else ""
        arguments = [error_file, sys.executable, jump_to, expiry, *_for_notify_send(summary, body)]
        os.makedirs(os.path.dirname(error_file), 0o700, exist_ok=True)
        handle = _start_awaiting_click(arguments)
        if reason := take_error(error_file):
            raise programs.Failed(reason)
        return handle
    if program() == "osascript":
        show(summary, body)
        return {}
    import shlex

    from ccstatus.system import installation

    settings = [f"{name}={os.environ[name]}" for name in variables if name in os.environ]
    click = shlex.join(["/usr/bin/env", *settings, installation.command(), "jump", jump_to])
    _run_terminal_notifier(summary, body, "-group", f"ccstatus-{group}", "-execute", click)
    return {"group": f"ccstatus-{group}"}


def take_error(error_file: str) -> str:
    """Why a notification failed, or nothing. Removes the file."""
    try:
        said = probes.read_start(error_file, limits.SMALL_FILE_BYTES)
    except OSError:
        return ""
    files.remove(error_file)
    return f"notify-send: {programs.reason(1, said)}"


def is_open(handle: Json) -> bool:
    """Whether a notification may still be on the desktop. macOS does not tell."""
    if "group" in handle:
        return True
    started = process.start_time(fields.number(handle, "pid"))
    return bool(started) and started == handle.get("started")


def withdraw(handle: Json) -> None:
    if group := fields.text(handle, "group"):
        programs.run([program(), "-remove", group])
    elif is_open(handle):
        with contextlib.suppress(ProcessLookupError):  # it has just been dismissed
            os.killpg(handle["pid"], signal.SIGINT)  # on which notify-send closes its notification


def _start_awaiting_click(arguments: list[str]) -> Json:
    """Starts the shell in a process group of its own, and gives it a moment to fail. Returns its handle."""
    shell = subprocess.Popen(
        ["/bin/sh", "-c", _AWAIT_CLICK, "sh", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, **_UTF_8},
        process_group=0,
    )
    handle = {"pid": shell.pid, "started": process.start_time(shell.pid)}
    reaper = threading.Thread(target=shell.wait, daemon=True)
    reaper.start()
    reaper.join(_QUICK_FAILURE_SECONDS)
    return handle


def _run_terminal_notifier(summary: str, body: str, *options: str) -> None:
    title = text.clean(summary)
    if not title[:1].isalnum():
        title = f"\\{title}"  # or it would be read as an option or a property list
    programs.run([program(), "-title", title, *options], stdin=(_clean_lines(body) or " ").encode())


def _for_notify_send(summary: str, body: str) -> tuple[str, str]:
    """Escapes the body, which is markup, and in which notify-send expands backslashes."""
    return text.clean(summary), text.escape_markup(_clean_lines(body)).replace("\\", "\\\\")


def _clean_lines(body: str) -> str:
    return text.clean_except("\n", body)
