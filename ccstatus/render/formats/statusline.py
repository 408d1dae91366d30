"""Claude Code's own status line: the other sessions that need you, and the tasks here and elsewhere."""

from ccstatus.render import formats, line, words
from ccstatus.render.formats import plain
from ccstatus.render.view import View

_MARGIN_CELLS = 4  # the client leaves two on either side


def draw(view: View) -> str:
    room = view.options["max_width"]
    if columns := view.options["columns"]:
        room = max(1, min(room or columns, columns - _MARGIN_CELLS))
    if view.options["template"] is not None:
        return plain.with_ansi_colors(view, formats.spans(view, room))
    here = view.options["asking_session"]
    others = [session for session in view.sessions if session["id"] != here]
    spans = line.fit(view, others, _task_counts(view, here), room or line.DEFAULT_WIDTH)
    return plain.with_ansi_colors(view, spans)


def _task_counts(view: View, here: str | None) -> list[line.Count]:
    busy = [session for session in view.sessions if session["tasks"]]
    total = view.snapshot["counts"]["tasks"]
    own = sum(len(session["tasks"]) for session in busy if session["id"] == here)
    tasks = words.plural(total, "task")
    wordings = {
        "detail": f"{tasks} in {words.plural(len(busy), 'session')}, {own} here",
        "words": f"{tasks}, {own} here",
        "icons": view.with_icon("tasks", f"{own}/{total}"),
    }
    return [("tasks", wordings)] if total else []
