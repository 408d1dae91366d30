"""Brings the terminal that runs a process to the front: its tab, then its window."""

from typing import NamedTuple

from ccstatus.jump import tabs, windows
from ccstatus.jump.hints import CannotJump
from ccstatus.system import programs


class Terminal(NamedTuple):
    """A terminal's tab and window. At least one is known."""

    tab: tabs.Tab | None
    window: int | None
    why_no_window: str = ""


def find(ancestry: list[int], title: str | None = None, *, needs_window: bool = False) -> Terminal:
    """The terminal of the first of these processes. Moves nothing. Raises CannotJump or `programs.Failed`."""
    try:
        owned = windows.owned_by(ancestry)
    except (CannotJump, programs.Failed) as error:
        if needs_window or not (tab := tabs.find(ancestry[0])):
            raise
        if not tab.bundle:
            return Terminal(tab, None, str(error))
        return Terminal(tab, None, "its window may be behind another" if tabs.may_stay_behind(tab) else "")
    tab = tabs.find(ancestry[0], owned[0].pid)
    if len(owned) == 1:
        return Terminal(tab, owned[0].id)
    titles = [title, *(tabs.window_titles(tab) if tab else [])]
    if window := windows.pick(owned, ancestry[0], list(filter(None, titles))):
        return Terminal(tab, window.id)
    reason = "its terminal has several windows that cannot be told apart"
    if not tab:
        raise CannotJump(reason)
    return Terminal(tab, None, reason)


def show(terminal: Terminal, *, use_script: bool = True) -> str:
    """Returns what is missing if only half of it worked. Raises `programs.Failed` if nothing did."""
    remark = terminal.why_no_window and f"only its tab is selected: {terminal.why_no_window}"
    if terminal.tab:
        try:
            tabs.select(terminal.tab, use_script=use_script)
        except programs.Failed as error:
            if terminal.why_no_window:
                raise
            remark = f"its tab could not be selected: {error}"
        tabs.raise_application(terminal.tab)
    if terminal.window is not None:
        windows.focus(terminal.window)
    return remark
