"""i3blocks: a plain line, which it shows as it is unless the block sets `markup`."""

from ccstatus.render import formats
from ccstatus.render.view import View


def draw(view: View) -> str:
    return "".join(content for content, _ in formats.spans(view))
