"""Claude Code's own status line: the other session that needs you, and the tasks here and elsewhere."""

from __future__ import annotations

from ccstatus.render import formats, line, words
from ccstatus.render.formats import plain
from ccstatus.render.line import View


def draw(view: View) -> str:
    if view.options["template"] is not None:
        return plain.with_ansi_colors(view, formats.spans(view))
    here = view.options["asking_session"]
    others = [session for session in line.alerting(view) if session["id"] != here]
    return plain.with_ansi_colors(view, line.fit(view, others, _task_counts(view, here)))


def _task_counts(view: View, here: str | None) -> list[line.Count]:
    busy = [session for session in view.snapshot["sessions"] if session["tasks"]]
    total = view.snapshot["counts"]["tasks"]
    own = sum(len(session["tasks"]) for session in busy if session["id"] == here)
    if not total:
        return []
    tasks = words.plural(total, "task")
    detailed = f"{tasks} in {words.plural(len(busy), 'session')}, {own} here"
    return [("tasks", detailed, f"{tasks}, {own} here", line.with_icon(view, "tasks", f"{own}/{total}"))]
