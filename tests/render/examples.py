"""Sessions for the renderers' tests."""

import re

from hypothesis import strategies as st

from tests.support.snapshots import MINUTE, NOW, session

BUSY = [
    session("blocked"),
    session("error", "api", label="usage limit"),
    session("working", "blog", kinds=["shell", "subagent", "shell"]),
    session("done", "docs"),
    session("idle", "infra"),
    session("unknown", "odd"),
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
    ),
    max_size=5,
)


def without_colours(line):
    return re.sub(r"\x1b\[[\d;]*m", "", line)
