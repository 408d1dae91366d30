"""Confines psutil's list of processes to those that the running test has started.

ccstatus reads the environment of processes that it finds there. A test's processes carry a mark that all
children inherit, however they detach: a resource limit that nothing here uses. Only Linux has it, so
elsewhere the list is empty.
"""

import itertools
import os
import resource
import sys
from pathlib import Path

import psutil

FOLDER = Path(__file__).parent  # on PYTHONPATH, its `sitecustomize` confines every ccstatus that is run
_all_pids = psutil.pids
_marks = itertools.count((1 << 50) + (os.getpid() << 20))


def begin() -> None:
    """From now on, this process and its new children see only each other."""
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_RTTIME, (next(_marks), resource.RLIM_INFINITY))
    confine()


def confine() -> None:
    _all_pids()  # psutil notes the lowest pid, at which a line of parents ends
    psutil.pids = pids


def pids() -> list[int]:
    return [pid for pid in _all_pids() if _is_own(pid)]


def _is_own(pid: int) -> bool:
    try:
        mark, _ = resource.getrlimit(resource.RLIMIT_RTTIME)
        return mark != resource.RLIM_INFINITY and resource.prlimit(pid, resource.RLIMIT_RTTIME)[0] == mark
    except (AttributeError, OSError):
        return False
