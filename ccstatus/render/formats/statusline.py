"""Claude Code's own status line: the other session that needs you, and the tasks here and elsewhere."""

from __future__ import annotations

from ccstatus.render import line, parts, words
from ccstatus.render.formats import plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.render.parts import Count
    from ccstatus.render.view import View


def draw(view: View) -> str:
    if view.options["template"] is not None:
        return plain.with_ansi_colors(view, line.build(view))
    here = view.options["asking_session"]
    others = [session for session in parts.alerting(view) if session["id"] != here]
    return plain.with_ansi_colors(view, line.fit(view, others, _task_counts(view, here)))


def _task_counts(view: View, here: str | None) -> list[Count]:
    busy = [session for session in view.snapshot["sessions"] if session["tasks"]]
    total, own = view.snapshot["counts"]["tasks"], sum(len(s["tasks"]) for s in busy if s["id"] == here)
    if not total:
        return []
    tasks = words.plural(total, "task")
    detailed = f"{tasks} in {words.plural(len(busy), 'session')}, {own} here"
    return [("tasks", detailed, f"{tasks}, {own} here", parts.with_icon(view, "tasks", f"{own}/{total}"))]
