"""i3blocks: the block."""

from ccstatus.commands.setup import shipped


def text() -> str:
    return shipped.with_absolute_path("i3blocks/ccstatus.conf")
