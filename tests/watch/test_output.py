"""Lines are timed so that tmux and polybar draw the last one."""

import contextlib
import os

import pytest

from ccstatus import probes
from ccstatus.watch.output import Output
from tests.support.programs import fake_program

HALF_AN_HOUR = 30 * 60_000


@pytest.fixture
def show(monkeypatch):
    """Shows a line at a time. Returns when to look again, and what the reader finds if it reads."""
    read_end, write_end = os.pipe()
    os.set_blocking(read_end, False)
    outputs = {}

    def show(format, text, now, read=True):
        monkeypatch.setattr(probes, "now_ms", lambda: now)
        stdout = os.dup(1)
        os.dup2(write_end, 1)
        try:
            again_at = outputs.setdefault(format, Output(format)).show(text)
        finally:
            os.dup2(stdout, 1)
            os.close(stdout)
        with contextlib.suppress(BlockingIOError):
            return again_at, os.read(read_end, 99).decode() if read else ""
        return again_at, ""

    yield show
    os.close(read_end)
    os.close(write_end)


def test_tmux_gets_a_line_again_if_it_came_in_the_same_second_as_the_last(show):
    assert show("tmux", "a", 1400) == (2020, "a\n")  # the start of the job counts
    assert show("tmux", "a", 1900) == (2020, "")
    assert show("tmux", "a", 2020) == (2020 + HALF_AN_HOUR, "a\n")
    assert show("tmux", "b", 5300) == (5300 + HALF_AN_HOUR, "b\n")
    assert show("tmux", "c", 5600) == (6020, "c\n")


def test_tmux_is_made_to_draw_such_a_line_at_once(sandbox, show, monkeypatch):
    calls = fake_program(sandbox, "tmux", ":")
    monkeypatch.setenv("PATH", sandbox.env["PATH"])
    monkeypatch.setenv("TMUX", f"{sandbox.tmp}/socket,1,0")
    for text, now in [("a", 1400), ("b", 5300), ("c", 5600), ("c", 6020)]:
        show("tmux", text, now)
    assert calls() == [["-u", "set-option", "-g", "@ccstatus_redraw", "1"]]


def test_tmux_may_read_a_line_only_in_the_next_second(show):
    show("tmux", "a", 1000)
    show("tmux", "b", 5990)
    assert show("tmux", "c", 6500) == (7020, "c\n")


def test_tmux_hears_from_a_quiet_job_within_the_hour_even_if_the_clock_is_set_back(show):
    show("tmux", "a", 9000)
    again_at, _ = show("tmux", "a", 10_020)
    assert show("tmux", "a", again_at)[1] == "a\n"
    assert show("tmux", "a", 5000) == (5000 + HALF_AN_HOUR, "a\n")


def test_polybar_never_finds_two_lines_together(show):
    show("polybar", "a", 1000, read=False)
    assert show("polybar", "b", 1001) == (1011, "a\n")
    assert show("polybar", "c", 1011)[1] == "c\n"


def test_any_other_reader_gets_each_change_once(show):
    show("json", "a", 1000, read=False)
    assert show("json", "b", 1001)[1] == "a\nb\n"
    assert show("json", "b", 9 * HALF_AN_HOUR)[1] == ""
