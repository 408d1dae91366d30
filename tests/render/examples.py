"""Sessions for the renderers' tests."""

import re

from hypothesis import strategies as st

from tests.support.snapshots import MINUTE, NOW, failed_task, session

BUSY = [
    session("blocked"),
    session("error", "api", label="usage limit"),
    session("working", "blog", kinds=["shell", "subagent", "shell"]),
    session("done", "docs"),
    session("idle", "infra"),
    session("unknown", "odd"),
]
DAY = [
    session("blocked", "login", branch="fix/login", window="main:1", title="Fix the redirect"),
    session("blocked", "billing", label="approve Edit: /home/dev/shop/schema.sql", minutes=2),
    session("done", "search", reply="It is fast now. All 12 tests pass.", minutes=9),
    session("done", "dotfiles", reply="Should I delete the old aliases file?", asks=True),
    *(session("working", f"busy{n}", kinds=["shell", "subagent"]) for n in range(3)),
]
BROKEN = {"config.toml: not valid TOML": True}

_TEXTS = st.text("ab /:#[%{<&日本語🎉⚠\ufe0f\u0301\u200d\n\x1b", max_size=70)
SESSIONS = st.lists(
    st.builds(
        session,
        st.sampled_from(["blocked", "error", "working", "done", "idle", "unknown"]),
        _TEXTS,
        label=_TEXTS,
        minutes=st.integers(0, 3000),
        kinds=st.lists(st.sampled_from(["shell", "monitor", "workflow"]), max_size=12),
        snoozed_until=st.sampled_from([None, None, NOW + MINUTE]),
        reply=st.none() | _TEXTS,
        asks=st.booleans(),
        error_seen=st.booleans(),
        resets_at=st.sampled_from([None, NOW - 9 * MINUTE, NOW + MINUTE]),
        ended_tasks=st.sampled_from([[], [], [failed_task()]]),
    ),
    max_size=5,
)

RESET = NOW + 600 * MINUTE  # 18:00 in UTC, on a Friday


def limited(name, resets_at=RESET, **fields):
    return session("error", name, label="usage limit", resets_at=resets_at, **fields)


def without_colours(line):
    return re.sub(r"\x1b\[[\d;]*m", "", line)
