"""The snapshot itself."""

import orjson

from ccstatus.render.view import View


def draw(view: View) -> str:
    return orjson.dumps(view.snapshot).decode()
