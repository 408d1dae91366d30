"""Snapshots made by hand, and drawn without any file or process."""

from ccstatus import collect, config, render
from ccstatus.model import attention, sessions

NOW = 1_800_000_000_000
MINUTE = 60_000
UNMARKED = attention.Marks()


def session(
    state,
    name="shop",
    *,
    label="approve Bash: deploy staging",
    minutes=4,
    kinds=(),
    marks=UNMARKED,
    tells_visits=True,
    **fields,
):
    """`state` may be `done`. `kinds` are those of its tasks."""
    since = NOW - int(minutes * MINUTE)
    made = sessions.new_session(name, "claude", name, 1, "/", "idle" if state == "done" else state, since)
    made |= {
        "name": name,
        "unseen": state == "done",
        "waits": [{"kind": "permission", "label": label, "since": since}] if state == "blocked" else [],
        "error": label if state == "error" else None,
        "tasks": [sessions.new_task(f"t{n}", kind, since, f"job {n}") for n, kind in enumerate(kinds)],
    }
    facts = sessions.tidy(made | fields, hide_labels=False)
    return attention.assess(facts, marks, NOW, first_run=0, tells_visits=tells_visits)


def died(name="api", **fields):
    return session("error", name, label=sessions.DIED, need="died", **fields)


def failed_task(minutes=1):
    """For a session's `ended_tasks`: one that failed and was not seen."""
    task = sessions.new_task("b1", "shell", 0, "Build the site")
    return sessions.ended(task, "failed", NOW - minutes * MINUTE) | {"unseen": True}


def options_of(format="plain", **given):
    """The options of a refresh that a bar asks for."""
    unset = dict.fromkeys(("max_width", "template", "viewing", "columns", "asking_session"))
    usual = {"notify": False, "at_terminal": False, "color": True, "true_color": False}
    return {"format": format, **unset, **usual, **given}


def rendered(
    found,
    format="plain",
    *,
    problems=None,
    catching_up=False,
    leftovers=(),
    settings=None,
    now=NOW,
    **options,
):
    """The line, and when it expires."""
    listed = [_problem(sentence, is_fault) for sentence, is_fault in (problems or {}).items()]
    snapshot = collect.assemble(attention.in_order(found), listed, catching_up, leftovers)
    options = options_of(format, **options)
    return render.render(snapshot, config.defaults() | (settings or {}), options, now)


def draw(*arguments, **options):
    return rendered(*arguments, **options)[0]


def _problem(sentence, is_fault):
    subject, _, text = sentence.partition(": ")
    level = "fault" if is_fault else "note"
    return {"source": "claude", "level": level, "subject": subject, "text": text, "quote": ""}
