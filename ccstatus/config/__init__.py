"""The settings and their defaults. docs/settings.md describes each."""

import os

from ccstatus import paths, probes
from ccstatus.model.schema import Settings


def defaults() -> Settings:
    return {
        "roots": [],
        "ignore": [],
        "menu_alerts": False,
        "show_idle": False,
        "hide_labels": False,
        "icons": "default",
        "colors": {"blocked": "", "error": "", "working": "", "done": "", "idle": "", "tasks": ""},
        "notify": {
            "delay": 3.0,
            "finished": False,
            "failed_tasks": False,
            "tmux": None,  # where the bar does not show the module
            "desktop": True,
            "bell": False,
            "command": [],
        },
        "tabs": {"title": False, "progress": False, "color": False},
        "tabby": {"enabled": False, "folder": ""},
        "remote": [],
    }


def copy_path(config_file: str) -> str:
    """Where the last version of a settings file that could be parsed is kept."""
    return f"{paths.state_directory()}/settings-{probes.digest(config_file)}.toml"


def has_lost_target(config_file: str) -> bool:
    """Whether a missing file is a link that used to lead to settings, as on a drive that is not mounted."""
    return os.path.islink(config_file) and os.path.exists(copy_path(config_file))
