"""The snapshot itself."""

import json

from ccstatus.render.view import View


def draw(view: View) -> str:
    return json.dumps(view.snapshot, ensure_ascii=False, separators=(",", ":"))
