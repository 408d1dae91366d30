"""Which sessions the panel lists. Each keeps its place and number for as long as the panel is open."""

from ccstatus.commands import _table
from ccstatus.model import attention, sessions
from ccstatus.model.schema import Session

NUMBERED = 9


class Places:
    def __init__(self) -> None:
        self.numbers: dict[str, int | None] = {}  # by session key, in the order of the rows
        self._were_active: set[str] = set()
        self._unused = list(range(1, NUMBERED + 1))

    def arrange(self, found: list[Session], *, with_idle: bool, wanted: str) -> list[Session]:
        """The sessions to list. New ones go last, one that turns idle stays, and a filter finds idle ones."""
        by_key = {session["key"]: session for session in found}
        for key in [key for key in self.numbers if key not in by_key]:
            if number := self.numbers.pop(key):
                self._unused.append(number)  # last, so that it leads nowhere for as long as possible
        self._were_active &= by_key.keys()
        self._were_active |= {session["key"] for session in found if not _table.is_idle(session)}

        if wanted:
            listed = {session["key"] for session in found if matches(session, wanted)}
        else:
            listed = set(by_key) if with_idle else self._were_active
        for key in by_key:
            if key in listed and key not in self.numbers:
                self.numbers[key] = self._unused.pop(0) if self._unused else None
        return [by_key[key] for key in self.numbers if key in listed]


def matches(session: Session, wanted: str) -> bool:
    """Whether each word is somewhere in what the panel shows of a session, in any letter case."""
    parts = [sessions.shown_name(session), session["agent"], session["cwd"], session["name"]]
    parts += filter(None, (session["title"], session["branch"], session["window"], session["reply"]))
    parts += [attention.role(session), sessions.reason(session)]
    parts += [task["description"] for task in session["tasks"]]
    haystack = "\n".join(parts).casefold()
    return all(word in haystack for word in wanted.casefold().split())
