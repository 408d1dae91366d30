"""What is remembered of a Claude Code process between scans."""

from typing import TypedDict, final

from ccstatus.sources.claude.transcript.task_events import Job, Start
from ccstatus.sources.claude.transcript.task_table import Table


@final
class AgentFile(TypedDict):
    agent: str  # empty for a workflow's journal
    workflow: str
    kept_until: int | None  # None while it is needed


@final
class Transcript(TypedDict):
    path: str | None
    since: int  # when the process came to it, if it began elsewhere
    came_at: int  # when it last came to it, or 0
    taken_at: int  # when another process came to it, or 0
    done: bool  # the process has left it, and it was read to its end


class Reading(TypedDict):
    key: tuple[str, ...]  # begins the keys of its cursors
    since: int
    writer: str  # the `session_id` in its records, once it has changed session and that is known
    outputs: str  # its `tasks` folder, or empty
    outputs_are_named: bool  # by a record; until then the folder is a guess
    transcripts: dict[str, Transcript]  # by session id; the last is the current one
    agent_files: dict[str, AgentFile]  # by path
    listings: dict[str, tuple[object, int]]  # folder -> its version, and when it was listed
    table: Table
    teammates: dict[str, Start]  # by name, at work or not
    jobs: dict[str, Job]
    caught_up: bool


class Place(TypedDict):
    """Where a process began."""

    first_id: str  # empty while it is not known
    first_cwd: str
    is_confirmed: bool  # by a reply
    searched: tuple[int, str]  # the change of session and the first id that were last looked into


class Client(TypedDict):
    """What is remembered of a process between scans."""

    reading: Reading
    place: Place
    status: str
    status_since: int  # when the status was first seen, if the entry does not say
    rested_at: int  # the last time that it is known to have had no turn
    unblocked_at: int  # the last time that it is known not to have waited
    answered_at: int  # when a wait was last seen to end
    left_at: int
