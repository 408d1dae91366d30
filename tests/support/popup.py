"""The panel in a popup, seen and driven through the terminal of a real tmux client."""

from tests.support.sandbox import wait_for
from tests.support.tmux import Pane

_WHEEL_UP = 64
_REVERSED = "\x1b[7m"


class Popup(Pane):
    """The terminal of a new client of `server`, in which a key has opened the popup."""

    def __init__(self, server, command="ccstatus panel", *, width="100%", size=None):
        server("bind-key", "-n", "F5", "display-popup", "-EEB", "-w", width, "-h", "100%", command)
        terminal = server.attach(size=size)
        super().__init__(terminal.server, terminal.id)
        self.wait_for_text("[main]")
        self.keys("F5")
        self.wait_for_keyboard()

    def wait_until_closed(self):
        self.wait_for_text("[main]")

    def wait_for_keyboard(self):
        """Waits until the panel shows its own keys."""
        self.wait_for_text("a answer")

    def hand_over(self, name):
        """Gives the keyboard to the session of this name, once the panel has selected it."""
        self.wait_for_text(f"── {name} ")
        self.wait_for_keyboard()
        self.keys("a")
        self.wait_for_text(f"Your keys go to {name}.")

    def take_back(self):
        self.keys("C-q")
        self.wait_for_keyboard()

    def type_slowly(self, text):
        """Types key by key, without a pause that a person would notice."""
        steps = [("send-keys", "-t", self.id, "-l", key, ";", "run-shell", "-d", "0.03", ";") for key in text]
        self.server(*[word for step in steps for word in step][:-1])

    def selected_row(self):
        return next((row for row in self.screen(colours=True).splitlines() if _REVERSED in row), "")

    def click_on(self, text):
        self.click(*self._find(text))

    def wheel_up_on(self, text):
        column, row = self._find(text)
        self.type(f"\x1b[<{_WHEEL_UP};{column + 1};{row + 1}M")

    def _find(self, text):
        def place():
            rows = enumerate(self.screen().splitlines())
            return next(((row.index(text), number) for number, row in rows if text in row), None)

        return wait_for(place, lambda: f"no {text!r} in:\n{self.screen()}")
