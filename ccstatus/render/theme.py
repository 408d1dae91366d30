"""Icons and colours, by role. A role is a session's `attention.role`, or what a count counts."""

from ccstatus.model.schema import Settings

Style = tuple[str, str]  # text colour and background, each `#rrggbb` or empty for the bar's own

_ICONS = {  # default, ascii, nerd
    "blocked": ("⚠", "!!", "\uf071"),
    "died": ("✗", "x", "\uf057"),
    "error": ("✗", "x", "\uf057"),
    "asking": ("?", "?", "\uf128"),
    "unanswered": ("✎", "q", "\uf040"),
    "suspended": ("‖", "s", "\uf04c"),
    "retrying": ("↻", "r", "\uf01e"),
    "silent": ("◔", "-", "\uf017"),
    "leftovers": ("&", "l", "\uf127"),
    "stopped": ("■", "=", "\uf04d"),
    "working": ("▶", ">", "\uf04b"),
    "done": ("✓", "v", "\uf00c"),
    "idle": ("○", "o", "\uf10c"),
    "unknown": ("◌", "~", "\uf192"),
    "tasks": ("⚙", "&", "\uf013"),
    "failed": ("⚙✗", "&x", "\uf013 \uf00d"),
    "snoozed": ("z", "z", "\uf1f6"),
    "problem": ("!", "!", "!"),
    "separator": ("·", "|", "·"),
    "ellipsis": ("…", "...", "…"),
}
ICONS = {
    name: {role: icons[column] for role, icons in _ICONS.items()}
    for column, name in enumerate(("default", "ascii", "nerd"))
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
