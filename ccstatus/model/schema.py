"""The types of the snapshot, the settings and a request. A refresh imports them for type checking only."""

from typing import Any, Literal, TypedDict

Json = dict[str, Any]
SessionState = Literal["blocked", "error", "working", "idle", "unknown"]
WaitKind = Literal["permission", "question", "plan", "elicitation", "other"]
Level = Literal["fault", "note", "pending"]  # only a fault puts the marker on the line
TaskKind = Literal["shell", "monitor", "subagent", "workflow", "task"]


class Wait(TypedDict):
    kind: WaitKind
    label: str
    since: int


class Task(TypedDict):
    id: str
    kind: TaskKind
    description: str
    command: str | None
    agent_type: str | None
    started_at: int
    output: str | None
    transcript: str | None  # a subagent's file, or the folder of a workflow's agents


class EndedTask(Task):
    status: str
    ended_at: int


class Pane(TypedDict):
    socket: str | None
    id: str


class Session(TypedDict):
    key: str  # the same for as long as its process holds it, also across /clear
    id: str
    agent: str
    host: str | None
    pid: int
    name: str
    title: str | None
    cwd: str
    state: SessionState
    since: int
    unseen: bool
    waits: list[Wait]
    tasks: list[Task]
    ended_tasks: list[EndedTask]
    error: str | None
    snoozed_until: int | None
    pane: Pane | None
    transcript: str | None
    version: str | None
    job_id: str | None  # of a session that runs in Claude Code's background
    desktop_id: str | None  # of a session in Claude's desktop app


class Counts(TypedDict):
    sessions: int
    blocked: int
    error: int
    working: int
    idle: int
    unknown: int
    unseen: int
    tasks: int


class ProblemDetail(TypedDict):
    source: str  # a source's name, `settings` or `ccstatus`
    level: Level


class Problem(ProblemDetail):
    subject: str  # such as a file or a host
    text: str
    quote: str  # the end of the sentence, if that quotes outside text and so may be private


class Snapshot(TypedDict):
    schema: int
    catching_up: bool
    degraded: bool
    problems: list[str]
    problem_details: list[ProblemDetail]  # one for each of `problems`
    counts: Counts
    sessions: list[Session]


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


class Options(TypedDict):
    """What one refresh is asked for."""

    format: str
    max_width: int | None
    template: str | None
    notify: bool
    viewing: str | None
    at_terminal: bool
    color: bool
    asking_session: str | None  # the one whose status line this is
