"""Snapshots taken in this process, which is quick and lets a test move the clock."""

import time

import pytest

import ccstatus
from ccstatus import probes


def snapshot():
    for _ in range(200):
        if not (found := ccstatus.snapshot())["catching_up"]:
            return found
    pytest.fail("never caught up")


def only_session():
    (session,) = snapshot()["sessions"]
    return session


def summary():
    """Each session as its state and task ids, such as `idle b1 b2`. Fails on a marker."""
    found = snapshot()
    assert not found["degraded"], found["problems"]
    return [" ".join([s["state"], *sorted(task["id"] for task in s["tasks"])]) for s in found["sessions"]]


def set_clock(monkeypatch, seconds_ahead, *, frozen=False):
    began = time.time()
    monkeypatch.setattr(
        probes, "now_ms", lambda: int(((began if frozen else time.time()) + seconds_ahead) * 1000)
    )
