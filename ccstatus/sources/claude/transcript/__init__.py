"""Reads a transcript and the files beside it. Reports and `tail` use this too."""
