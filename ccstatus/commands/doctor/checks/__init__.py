"""One module for each section of the output. Its `check(examination)` yields the findings."""
