"""Icons and colours, by role. A role is a session's state in words, `tasks`, `snoozed` or `problem`."""

from ccstatus.model.schema import Settings

Style = tuple[str, str]  # text colour and background, each `#rrggbb` or empty for the bar's own

_DEFAULT_ICONS = {
    "blocked": "⚠",
    "error": "✗",
    "asking": "?",
    "stopped": "■",
    "working": "▶",
    "done": "✓",
    "idle": "○",
    "unknown": "◌",
    "tasks": "⚙",
    "failed": "⚙✗",
    "snoozed": "z",
    "problem": "!",
    "separator": "·",
    "ellipsis": "…",
}
ICONS = {
    "default": _DEFAULT_ICONS,
    "ascii": {
        **_DEFAULT_ICONS,
        "blocked": "!!",
        "error": "x",
        "stopped": "=",
        "unknown": "~",
        "working": ">",
        "done": "v",
        "idle": "o",
        "tasks": "&",
        "failed": "&x",
        "separator": "|",
        "ellipsis": "...",
    },
    "nerd": {
        **_DEFAULT_ICONS,
        "blocked": "\uf071",
        "error": "\uf057",
        "working": "\uf04b",
        "done": "\uf00c",
        "idle": "\uf10c",
        "asking": "\uf128",
        "stopped": "\uf04d",
        "unknown": "\uf192",
        "tasks": "\uf013",
        "failed": "\uf013 \uf00d",
        "snoozed": "\uf1f6",
    },
}

# An alert brings its own background, so it reads on any theme. The rest takes the bar's colours.
BADGES = {"blocked": "#ffaf00", "error": "#d70000"}


def style(role: str, settings: Settings) -> Style:
    color = settings["colors"].get("done" if role == "asking" else role, "")
    if role not in BADGES:
        return color, ""
    background = color or BADGES[role]
    red, green, blue = bytes.fromhex(background[1:])
    is_light = 0.299 * red + 0.587 * green + 0.114 * blue > 140
    return "#000000" if is_light else "#ffffff", background
