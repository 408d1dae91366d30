"""Which coding agent needs you, and what runs in the background."""

# Importing `typing` would double the cost of a refresh; type checkers honour this spelling too.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Snapshot

__all__ = ["snapshot"]
__version__ = "0.3.0"


def snapshot() -> "Snapshot":
    """The data of `ccstatus --format json`, for bars written in Python."""
    from ccstatus import collect

    return collect.result()["snapshot"]
