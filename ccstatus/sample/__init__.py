"""Made-up Claude Code sessions, for the demo, the tests and the benchmarks."""

from ccstatus.sample.client import Client
from ccstatus.sample.transcript import Transcript

__all__ = ["Client", "Transcript"]
