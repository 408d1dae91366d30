"""One module for each `--format`, with a `draw(view)` that escapes and colours for its bar."""
