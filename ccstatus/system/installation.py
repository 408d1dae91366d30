"""Where this installation's command and shipped files are."""

import os
import sys
import sysconfig
from pathlib import Path

_PACKAGE = Path(__file__).absolute().parents[1]


def command() -> str:
    """The absolute path of `ccstatus`. A link, such as pipx makes, is kept: it outlasts an upgrade."""
    if os.path.basename(sys.argv[0]) == "ccstatus":
        return os.path.abspath(sys.argv[0])
    user_scheme = sysconfig.get_preferred_scheme("user")
    for_user = _PACKAGE.is_relative_to(sysconfig.get_path("purelib", user_scheme))
    scripts = sysconfig.get_path("scripts", user_scheme if for_user else sysconfig.get_default_scheme())
    return os.path.join(scripts, "ccstatus")


def integrations() -> Path:
    """The folder of shipped files, by a path that outlasts an upgrade of Python where there is one."""
    if (_PACKAGE.parent / "ccstatus.tmux").exists():
        return _PACKAGE.parent / "integrations"  # a checkout
    # The package is at most this deep: PREFIX/lib/python3.X/site-packages/ccstatus
    shared = (prefix / "share/ccstatus" for prefix in _PACKAGE.parents[:4])
    return next(filter(Path.is_dir, shared), Path(sys.prefix, "share/ccstatus"))
