"""A scrolling view that draws only the lines in sight. Its text is never read as markup."""

from rich.segment import Segment
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip


class Lines(ScrollView, can_focus=False):
    DEFAULT_CSS = """
    Lines {
        overflow-x: hidden;
        scrollbar-size-vertical: 1;
        scrollbar-background: ansi_default;
        scrollbar-background-hover: ansi_default;
        scrollbar-background-active: ansi_default;
        scrollbar-color: ansi_bright_black;
        scrollbar-color-hover: ansi_blue;
        scrollbar-color-active: ansi_blue;
    }
    """

    def segments(self, index: int, cells: int) -> list[Segment]:
        raise NotImplementedError

    def redraw(self, count: int) -> None:
        self.virtual_size = Size(0, count)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        index, cells = self.scroll_offset.y + y, self.scrollable_content_region.width
        segments = self.segments(index, cells) if index < self.virtual_size.height else []
        return Strip(segments).adjust_cell_length(cells).apply_style(self.rich_style)
