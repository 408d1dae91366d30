"""The snapshot itself."""

import orjson

from ccstatus.render.line import View


def draw(view: View) -> str:
    return orjson.dumps(view.snapshot).decode()
