"""tmux: the module's place, and the lines that load the plugin."""

import shlex

from ccstatus.commands.setup import shipped
from ccstatus.system import installation


def text() -> str:
    plugin = installation.integrations() / "tmux" / "ccstatus.tmux"
    load = shlex.quote(str(plugin)).replace("#", "##")  # run-shell expands formats, then starts a shell
    return (
        "\n"  # in case it is appended to a file whose last line has no end
        f"{shipped.read('tmux/ccstatus.conf')}"
        f"set -g @ccstatus-command {_word(installation.command())}\n"
        f"run-shell {_word(load)}\n"
    )


def _word(value: str) -> str:
    """tmux reads quotes as a shell does, but a bare % can start one of its directives."""
    return "'" + value.replace("'", "'\\''") + "'"
