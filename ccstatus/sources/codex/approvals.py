"""Learns of approvals and panes from pane titles. All bars share one call to tmux, through a file."""

import os
from typing import NotRequired, TypedDict

from ccstatus import paths, probes, store
from ccstatus.model import fields, limits
from ccstatus.model.schema import Pane, Wait
from ccstatus.reading import jsonl
from ccstatus.reading.scan import Scan
from ccstatus.sources.codex import pane_titles
from ccstatus.sources.codex.calls import Call
from ccstatus.sources.codex.pane_titles import Candidate, TitledPane
from ccstatus.sources.codex.rollout import Summary
from ccstatus.sources.codex.threads import Thread
from ccstatus.system import files, process

Family = dict[str, Thread]  # a person's thread and its subagents, by id


class Observation(TypedDict):
    pane: Pane | None  # None once it has closed on an unanswered prompt
    at: int
    calm_at: int  # when its title last asked for nothing
    asked_at: NotRequired[int]  # when it last asked for something, since an approval leaves no record
    has_plan_menu: bool
    wait: Wait | None
    calls: list[str]  # of which one was asking


_PREFIX = "codex-titles-"
_ABANDONED_MS = 24 * 3600_000
INTERVAL_MS = 2000
_SLOW_INTERVAL_MS = 10_000  # for a server that does not answer, and for threads that stand still
_STILL_AFTER_MS = 120_000
_PANE_LAG_MS = 2000  # from a record to what it means on the screen


def observations(scan: Scan, home: str, families: dict[str, Family]) -> dict[str, Observation]:
    """What the panes last showed, by each root's id. tmux is asked only while a turn or a menu is open."""
    name = f"{_PREFIX}{probes.digest(probes.machine(), home)}"
    try:
        may_ask = (_is_open(family) or family[id].summary.has_plan for id, family in families.items())
        if any(may_ask) and (sockets := _sockets(scan, families)):
            scan.expire_at(_ask_if_due(scan, name, sockets, families))
        shared = scan.parsed(store.path(name), jsonl.parse_file, limits.MIB)
    except OSError:
        return {}  # without a shared file, the bars could not keep to one call between them
    return fields.child(shared or {}, "observations")


def approval(observed: Observation, family: Family) -> Wait | None:
    """The wait that a title showed, unless the rollouts have since shown it answered."""
    if observed["calls"]:
        return observed["wait"] if calls(family).keys() & observed["calls"] else None
    is_latest = all(thread.summary.last_event < observed["at"] for thread in family.values())
    return observed["wait"] if is_latest and _is_open(family) else None


def plan_menu(observed: Observation, summary: Summary) -> Wait | None:
    """The wait for the menu "Implement this plan?", if a pane shows it. Records when it has closed."""
    if summary.turn != "completed" or not summary.has_plan:
        return None
    if observed["has_plan_menu"]:
        return {"kind": "plan", "label": "", "since": summary.since}
    if observed["at"] > summary.since + _PANE_LAG_MS:
        summary.has_plan = False
    return None


def calls(family: Family) -> dict[str, Call]:
    return {id: call for thread in family.values() for id, call in thread.summary.calls.items()}


def _is_open(family: Family) -> bool:
    return any(thread.summary.turn == "open" for thread in family.values())


def _sockets(scan: Scan, families: dict[str, Family]) -> list[str]:
    """The servers in which Codex started, the bar's own, and the default one."""
    named = [scan.variables(family[id].pid).get("TMUX", "") for id, family in families.items()]
    default = f"{os.environ.get('TMUX_TMPDIR') or '/tmp'}/tmux-{os.getuid()}/default"
    sockets = dict.fromkeys([*map(process.tmux_socket, [*named, os.environ.get("TMUX", "")]), default])
    return [socket for socket in sockets if socket and scan.stamp(socket)]


def _ask_if_due(scan: Scan, name: str, sockets: list[str], families: dict[str, Family]) -> int:
    """Asks the server that has waited longest. Returns when to come back."""
    lock = files.try_lock(f"{store.path(name)}.lock")
    if lock is None:
        return scan.now + INTERVAL_MS  # another bar is asking
    with open(lock, "rb"):
        now = probes.now_ms()
        shared = store.get(name)
        asked_at = fields.number(shared, "asked_at")
        due = fields.child(shared, "due")  # when to ask each server next
        if now - asked_at > _ABANDONED_MS:  # those of version 1, and of sandboxes that are gone
            files.touch(f"{store.path(name)}.lock")
            files.prune(paths.state_directory(), _PREFIX, now, _ABANDONED_MS)
        if asked_at > now:  # the clock was set back
            asked_at, due = 0, {}
        due = dict.fromkeys(sockets, 0) | {s: at for s, at in due.items() if os.path.exists(s)}
        socket = min(due, key=due.__getitem__)
        interval = _SLOW_INTERVAL_MS if _stand_still(families, now) else INTERVAL_MS
        earliest: int = max(due[socket], asked_at + interval)
        if now < earliest:
            return earliest
        shared |= {"asked_at": now, "due": due | {socket: now}}
        store.put(name, shared)  # first, since tmux may kill us at any moment
        panes = pane_titles.read(socket)
        if not panes:
            shared["due"][socket] += _SLOW_INTERVAL_MS
        found = _observe(socket, panes, now, families, fields.child(shared, "observations"))
        store.put(name, shared | {"observations": found})
    return now + interval


def _stand_still(families: dict[str, Family], now: int) -> bool:
    """Whether no rollout has had an event for a while, as when a prompt waits overnight."""
    threads = (thread for family in families.values() for thread in family.values())
    return all(now - thread.summary.last_event > _STILL_AFTER_MS for thread in threads)


def _observe(
    socket: str,
    panes: list[TitledPane],
    now: int,
    families: dict[str, Family],
    earlier: dict[str, Observation],
) -> dict[str, Observation]:
    """The observations, brought up to date with one server's panes."""
    candidates = [_candidate(id, family) for id, family in families.items()]
    found: dict[str, Observation] = {}
    for id, candidate in zip(families, candidates, strict=True):
        before = earlier.get(id)
        if pane := pane_titles.match(candidate, candidates, panes):
            found[id] = {
                "pane": {"socket": socket, "id": pane["id"]},
                "at": now,
                "calm_at": now,
                "asked_at": now if pane["asks"] else before.get("asked_at", 0) if before else 0,
                "has_plan_menu": pane["has_plan_menu"],
                "wait": None,
                "calls": [],
            }
            if pane["asks"]:
                _add_wait(found[id], before, families[id])
        elif not before:
            continue
        elif not before["pane"] or before["pane"]["socket"] != socket:
            found[id] = before
        elif before["calls"] and before["pane"]["id"] not in [pane["id"] for pane in panes]:
            found[id] = {**before, "pane": None}  # the daemon goes on waiting
    return found


def _candidate(id: str, family: Family) -> Candidate:
    root = family[id]
    return {
        "id": id,
        "name": root.name,
        "cwd": root.summary.cwd,
        "tty": root.tty,
        "is_open": _is_open(family),
    }


def _add_wait(observed: Observation, before: Observation | None, family: Family) -> None:
    """Adds the wait. It is named only if just one call could be asking, since the title names none."""
    observed["calm_at"] = before["calm_at"] if before else 0
    asides = [wait for thread in family.values() for wait in thread.summary.asides.values()]
    # One that the person skips leaves no record, but the title calms down.
    asides = [wait for wait in asides if wait["since"] > observed["calm_at"] - _PANE_LAG_MS]
    asking = _possibly_asking(calls(family), asides)
    if asides and not asking:
        return  # the title is about a question that holds nothing up
    waits = list(asking.values())
    since = min((wait["since"] for wait in waits), default=observed["at"])
    if before and not any(wait in asides for wait in waits):  # an aside has a time of its own
        continued = approval(before, family)
        since = continued["since"] if continued else max(since, before["at"])
    general: Wait = {"kind": "permission", "label": "", "since": since}
    observed["calls"] = list(asking)
    observed["wait"] = {**waits[0], "since": since} if len(waits) == 1 else general


def _possibly_asking(pending: dict[str, Call], asides: list[Wait]) -> dict[str, Wait]:
    """The waits that a title may mean, by their calls' ids."""
    if questions := {id: call["wait"] for id, call in pending.items() if call["asks"] == "surely"}:
        return questions
    if not asides:
        return {id: call["wait"] for id, call in pending.items() if call["asks"] != "never"}
    # The title asks anyway. So count only a call that is likely to ask, or a sleep until the answer comes.
    likely = {id: call["wait"] for id, call in pending.items() if call["asks"] == "likely"}
    return likely or {id: asides[0] for id, call in pending.items() if call["step"] == "sleep"}
