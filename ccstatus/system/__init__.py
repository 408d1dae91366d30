"""Files, processes and other programs, with no knowledge of agents."""
