"""The types of the snapshot, the settings and the cache. Quiet and growing refreshes do not load them."""

from typing import Any, Literal, NotRequired, TypedDict

from ccstatus.probes import Inputs, Stamp

Json = dict[str, Any]
Memory = dict[Any, Any]  # plain data that a part keeps between scans
Memos = dict[tuple[object, ...], tuple[object, Any]]  # by key: a version, and what was computed for it
Words = tuple[bytes, ...]
Markers = tuple[tuple[bytes, Words, Words, bytes], ...]  # made by `reading.cursors`
SessionState = Literal["blocked", "error", "working", "idle", "unknown"]
Need = Literal["blocked", "died", "error", "asks", "task_failed", "done", "unanswered"]
HeldUp = Literal["suspended", "retrying", "silent"]
WaitKind = Literal["permission", "question", "plan", "elicitation", "other"]
Level = Literal["fault", "note", "pending"]  # only a fault puts the marker on the line
TaskKind = Literal["shell", "monitor", "subagent", "workflow", "task"]


class Wait(TypedDict):
    kind: WaitKind
    label: str
    since: int
    description: NotRequired[str]  # the call's own, for when its command has to be cut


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
    unseen: bool  # it failed, and the person has not looked since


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
    short_name: str  # what the line calls it
    title: str | None
    branch: str | None
    window: str | None  # its tmux window, as `main:3`
    cwd: str
    state: SessionState
    since: int
    need: Need | None  # why it needs the person
    aged: bool  # its news is old and no visit can be told, so the line counts it without its name
    may_be_blocked: bool  # it says that it waits, from where we cannot see whether it lives
    held_up: HeldUp | None  # why it does not move
    held_up_since: int | None
    unseen: bool
    reply: str | None  # the end of the reply that finished its turn
    asks: bool | None  # that reply puts a question to the person
    question: str | None  # the one that is still owed an answer, also from before the last turn
    asked_at: int | None  # set while a question is owed, even if its words are hidden
    wakes_at: int | None  # its next scheduled turn
    waits: list[Wait]
    tasks: list[Task]
    ended_tasks: list[EndedTask]
    error: str | None
    error_seen: bool
    resets_at: int | None  # of its usage limit
    snoozed_until: int | None
    pane: Pane | None
    transcript: str | None
    version: str | None
    job_id: str | None  # of a session that runs in Claude Code's background
    desktop_id: str | None  # of a session in Claude's desktop app


class Leftover(TypedDict):
    """A process that an agent has left running, with its children."""

    key: str
    pid: int
    piped_to: list[int]  # the other processes of its pipeline
    command: str
    started_at: int
    name: str  # this and the next two are those of the session that started it
    short_name: str
    cwd: str
    host: str | None
    session_ended: bool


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
    died: list[Session]  # those whose process ended in mid-turn
    leftovers: list[Leftover]


class Notify(TypedDict):
    delay: float
    finished: bool
    failed_tasks: bool
    tmux: bool | None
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
    true_color: bool  # the terminal takes 24-bit colours
    columns: int | None  # the terminal's width, which Claude Code tells its status line
    asking_session: str | None  # the one whose status line this is


class Result(TypedDict):
    snapshot: Snapshot
    problems: list[Problem]  # of which the snapshot has the sentences
    settings: Settings
    config_files: list[str]  # where the settings may be
    config_file: str  # where they are, or else the best place for them
    first_run: int  # what happened before it is not news
    unread: dict[str, bool]  # by the key of each session so marked: whether its pane has yet to be left
    memos: Memos
    memory: dict[str, Memory]  # of each source, and of each part of `collect`


class Cursor(TypedDict):
    path: str
    markers: Markers
    offset: int
    fingerprint: int  # of the bytes before the offset
    stamp: Stamp | None  # the file's, when it was last read to its end; None if there was no file
    behind: bool  # it has not reached the end
    in_long_line: bool
    long_lines: int


class Cache(TypedDict):
    inputs: Inputs
    cursors: dict[tuple[str, ...], Cursor]
    since: int  # the result holds between these two times, if its inputs do
    until: int
    result: bytes | Result  # packed until it is needed, which a quiet refresh never does
    revision: str  # a digest of what lines are drawn from
    scan_id: bytes  # ties a progress file to the cursors that it continues


class Line(TypedDict):
    text: str
    revision: str
    since: int
    until: int  # when its words change
    alerts_due: int  # when to draw it again for the alerts' sake


class Request(TypedDict):
    key: str
    options: Options
    lines: dict[str | None, Line]  # by the session whose status line asks
