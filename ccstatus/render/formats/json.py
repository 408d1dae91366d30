"""The snapshot itself."""

from __future__ import annotations

import orjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.render.view import View


def draw(view: View) -> str:
    return orjson.dumps(view.snapshot).decode()
