"""How navigation fails."""


class CannotJump(Exception):
    """The message says why, in words for the person."""
