"""A screenshot of the panel in an xterm, while one of four real clients is being answered."""

from pathlib import Path

from tests.support.claude import Claude
from tests.support.desktop import Xvfb
from tests.support.mock_api import tool_call
from tests.support.popup import Popup
from tests.support.sandbox import Sandbox, require, wait_for

_SIZE = (88, 28)
_BACKGROUND = "#1c1c22"
_TMUX_CONFIG = "set -g default-terminal tmux-256color"
_XTERM = ("-tn", "xterm-256color", "-fa", "DejaVu Sans Mono", "-fs", "12", "-b", "8", "-bw", "0")
_STORES = [{"label": "Postgres", "description": "Runs already"}, {"label": "Redis", "description": "Faster"}]
_QUESTION = {
    "question": "Where should the index live?",
    "header": "Index",
    "options": _STORES,
    "multiSelect": False,
}
_SOURCE = "def check_code(user, code):\n    return code == user.code\n"
_EDIT = {"old_string": "code == user.code", "new_string": "hmac.compare_digest(code, user.code)"}
_WORK = {
    "login": [
        "Harden the two-factor check",
        tool_call("Read", file_path="auth.py"),
        ["The comparison leaks its timing.", tool_call("Edit", file_path="auth.py", **_EDIT)],
    ],
    "billing": ["Ship the invoice fix", tool_call("Bash", command="git push origin fix/invoices")],
    "search": ["Speed up the search", tool_call("AskUserQuestion", questions=[_QUESTION])],
    "blog": ["Publish the notes", tool_call("Bash", command="make publish")],
}


def four_blocked(claude):
    """The panel's popup, over four clients that wait for an answer."""
    for project, (prompt, *replies) in _WORK.items():
        pane = claude.start(project=project)
        (claude.sandbox.home / project / "auth.py").write_text(_SOURCE)
        claude.api.title = prompt
        claude.submit(pane, prompt, *replies)
        pane.wait_for_text("❯ 1.")
    return Popup(claude.tmux)


def photograph(popup, path, background=_BACKGROUND, foreground="#dcdcdc"):
    """Saves a picture of an xterm that looks on at the terminal of the popup."""
    popup.server("select-window", "-t", popup.id)
    looks = ("-geometry", "{}x{}+0+0".format(*popup.server.size), "-bg", background, "-fg", foreground)
    attach = (popup.server.binary, "-u", "-S", popup.server.socket, "attach-session")
    with Sandbox() as sandbox:  # a second one, since xterm does not run in the clients' user namespace
        desktop = Xvfb(sandbox, size=(1000, 620))
        desktop.start("xterm", *_XTERM, *looks, "-e", *attach)
        desktop.wait_for_colour(background)
        wait_for(lambda: popup.server("list-clients") and desktop.pixels() == desktop.pixels())
        box = desktop.find_colour(background)
        screen = desktop.screenshot(sandbox.root / "screen.png")
        crop = ("-crop", f"{box.width}x{box.height}+{box.left}+{box.top}", "+repage", "-strip")
        sandbox.output(require("convert"), screen, *crop, Path(path).absolute())


def draw(folder):
    """Saves panel.png in `folder`."""
    with Sandbox() as sandbox:
        popup = four_blocked(Claude(sandbox, tmux_config=_TMUX_CONFIG, size=_SIZE))
        popup.hand_over("login")
        photograph(popup, Path(folder, "panel.png"))
