"""Where ccstatus keeps its files."""

import os
import sys


def state_directory() -> str:
    """The folder of the cache and the store: what platformdirs would say, without the cost of its import."""
    base = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):
        in_home = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
        base = os.path.expanduser(in_home)
    return os.path.join(base, "ccstatus") if os.path.isabs(base) else os.devnull  # a user without a home


def config_files() -> list[str]:
    """Where the settings may be; the first that exists counts. On a Mac, people also expect ~/.config."""
    import platformdirs.unix

    folders = platformdirs.user_config_dir("ccstatus"), platformdirs.unix.Unix("ccstatus").user_config_dir
    return [os.path.join(folder, "config.toml") for folder in dict.fromkeys(folders)]
