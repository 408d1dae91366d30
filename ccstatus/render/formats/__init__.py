"""One module for each `--format`, with a `draw(view)` that escapes and colours for its bar."""

from ccstatus.render import line, theme
from ccstatus.render.view import View


def spans(view: View, room: int | None = None) -> list[tuple[str, str]]:
    """The line or the person's template, as clean text that fits, each piece with its role."""
    room = room or view.options["max_width"]
    if view.options["template"] is None:
        return line.build(view, room or line.DEFAULT_WIDTH)
    from ccstatus.render import template

    return template.build(view, room)


def styled(view: View, pieces: list[tuple[str, str]]) -> list[tuple[str, theme.Style]]:
    """Gives each piece its colours. Joins neighbours of one style: escaping must see what the bar will."""
    runs: list[tuple[str, theme.Style]] = []
    for content, role in pieces:
        style = theme.style(role, view.settings) if view.options["color"] else ("", "")
        if runs and runs[-1][1] == style:
            content = runs.pop()[0] + content
        runs.append((content, style))
    return runs
