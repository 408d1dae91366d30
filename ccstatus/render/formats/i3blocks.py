"""i3blocks: a plain line, which it shows as it is unless the block sets `markup`."""

from __future__ import annotations

from ccstatus.render import line, spans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.render.view import View


def draw(view: View) -> str:
    return spans.plain(line.build(view))
