"""Splitting a terminal's input into keys."""

from hypothesis import given
from hypothesis import strategies as st

from ccstatus.commands.panel import keyboard

KEYS = ["a", "é", "日", "🙂", "\r", "\x11", "\x1bb", "\x1bé", "\x1b\r", "\x1b[A", "\x1bOB", "\x1b[1;5C"]
KEYS += ["\x1b[13;2u", "\x1b[<64;3;4M", "\x1b[200~a\x11\x1b[Ab\r\x1b[201~", "\x1b[200~\x1b[201~"]


@given(st.lists(st.sampled_from(KEYS), max_size=8), st.integers(1, 9))
def test_keys_are_the_same_however_the_input_is_cut(typed, size):
    whole = "".join(typed).encode()
    found = []
    rest = b""
    for start in range(0, len(whole), size):
        keys, rest = keyboard.split(rest + whole[start : start + size])
        found += keys
    assert ([key.decode() for key in found], rest) == (typed, b"")


def test_an_escape_is_a_key_once_nothing_follows():
    assert keyboard.split(b"\x1b\x1b") == ([b"\x1b"], b"\x1b")
    assert keyboard.split(b"\x1b", is_complete=True) == ([b"\x1b"], b"")


def test_a_paste_without_an_end_gives_no_keys():
    assert keyboard.split(b"\x1b[200~1\r", is_complete=True)[0] == []
