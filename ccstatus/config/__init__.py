"""The settings and their defaults. docs/settings.md describes each."""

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
