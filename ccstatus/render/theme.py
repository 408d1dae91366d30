"""Icons and colours, by role. A role is a session's `attention.role`, or what a count counts."""

from ccstatus.model.schema import Settings

Style = tuple[str, str]  # text colour and background, each `#rrggbb` or empty for the bar's own

_DEFAULT_ICONS = {
    "blocked": "⚠",
    "died": "✗",
    "error": "✗",
    "asking": "?",
    "unanswered": "✎",
    "suspended": "‖",
    "retrying": "↻",
    "silent": "◔",
    "leftovers": "&",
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
        "died": "x",
        "error": "x",
        "unanswered": "q",
        "suspended": "s",
        "retrying": "r",
        "silent": "-",
        "leftovers": "l",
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
        "died": "\uf057",
        "error": "\uf057",
        "unanswered": "\uf040",
        "suspended": "\uf04c",
        "retrying": "\uf01e",
        "silent": "\uf017",
        "leftovers": "\uf127",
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
BADGES = {"blocked": "#ffaf00", "error": "#d70000", "died": "#d70000"}
_COLORED_AS = {"asking": "done", "died": "error"}


def chosen_color(role: str, settings: Settings) -> str:
    return settings["colors"].get(_COLORED_AS.get(role, role), "")


def style(role: str, settings: Settings) -> Style:
    color = chosen_color(role, settings)
    if role not in BADGES:
        return color, ""
    background = color or BADGES[role]
    red, green, blue = bytes.fromhex(background[1:])
    is_light = 0.299 * red + 0.587 * green + 0.114 * blue > 140
    return "#000000" if is_light else "#ffffff", background
