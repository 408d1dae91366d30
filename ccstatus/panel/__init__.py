"""The live list, on Textual. Nothing outside this package imports Textual."""
