"""waybar: the module, then its style."""

import orjson

from ccstatus.commands.setup import shipped


def text() -> str:
    module = shipped.with_absolute_path("waybar/ccstatus.jsonc", _inside_json_string)
    return f"{module}\n{shipped.read('waybar/ccstatus.css')}"


def _inside_json_string(command: str) -> str:
    return orjson.dumps(command).decode()[1:-1]
