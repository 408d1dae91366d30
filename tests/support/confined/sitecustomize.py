"""Confines a Python to its test's processes, just before it searches them. Until then it loads nothing."""

import sys


class Confiner:
    @staticmethod
    def find_spec(name, *_):
        if name == "ccstatus.collect.leftovers.search":
            import own_processes

            own_processes.confine()


sys.meta_path.insert(0, Confiner)
