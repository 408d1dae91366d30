"""The settings and their defaults. docs/settings.md describes each."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class Notify(TypedDict):
        delay: float
        finished: bool
        failed_tasks: bool
        tmux: bool
        desktop: bool
        bell: bool
        command: list[str]

    class Tabs(TypedDict):
        title: bool
        progress: bool
        color: bool

    class Tabby(TypedDict):
        enabled: bool
        folder: str

    class Remote(TypedDict):
        host: str
        command: list[str]

    class Settings(TypedDict):
        roots: list[str]
        ignore: list[str]
        menu_alerts: bool
        show_idle: bool
        hide_labels: bool
        icons: str
        colors: dict[str, str]
        notify: Notify
        tabs: Tabs
        tabby: Tabby
        remote: list[Remote]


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
            "tmux": True,
            "desktop": True,
            "bell": False,
            "command": [],
        },
        "tabs": {"title": False, "progress": False, "color": False},
        "tabby": {"enabled": False, "folder": ""},
        "remote": [],
    }
