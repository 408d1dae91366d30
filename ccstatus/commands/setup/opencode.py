"""opencode: shell commands that link the plugins of both its versions."""

import shlex

from ccstatus.system import installation


def text() -> str:
    folder = shlex.quote(str(installation.integrations() / "opencode"))
    return (
        "# Run these in sh, as with `ccstatus setup opencode | sh`, then restart opencode.\n"
        "# They are right for opencode 1 and 2, and the links follow upgrades of ccstatus.\n"
        'plugins="${XDG_CONFIG_HOME:-$HOME/.config}/opencode/plugins"\n'
        'mkdir -p "$plugins/ccstatus"\n'
        f'ln -sf {folder}/v1.mjs "$plugins/ccstatus.js"\n'
        f'ln -sf {folder}/v2.mjs "$plugins/ccstatus/tui.js"\n'
    )
