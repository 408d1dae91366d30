"""Plain data and the rules about it. Nothing here reads or writes."""
