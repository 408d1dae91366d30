"""Where this installation's command and shipped files are."""

import contextlib
import os
import shutil
import sys
import sysconfig
from pathlib import Path

_PACKAGE = Path(__file__).absolute().parents[1]
_IMPORT_MAIN = b"from ccstatus.__main__ import main\n"
_OLD_PIP_ENDING = b"sys.exit(main())\n"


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
    packaged = _PACKAGE / "integrations"
    if not packaged.is_dir():
        return _PACKAGE.parent / "integrations"  # a checkout
    # The package is at most this deep: PREFIX/lib/python3.X/site-packages/ccstatus
    shared = (prefix / "share" / "ccstatus" for prefix in _PACKAGE.parents[:4])
    return next(filter(Path.is_dir, shared), packaged)


def trim_launcher() -> None:
    """Takes `import re` out of the `ccstatus` script that runs us, if we may write there.

    pip before 25.2 puts it in every launcher, for Windows' sake, and it makes a refresh 60% slower.
    A script of our own is no way out: pip gives it a #! line that fails on a long path or one with a space.
    """
    launcher = Path(os.path.realpath(sys.argv[0]))
    if launcher.name != "ccstatus":
        return
    with contextlib.suppress(OSError):
        header, _, body = launcher.read_bytes().partition(b"\nimport re\n")
        if _IMPORT_MAIN in body and body.endswith(_OLD_PIP_ENDING):
            temp = launcher.with_name(f".ccstatus.{os.getpid()}.tmp")
            try:
                temp.write_bytes(b"%b\n%b\nmain()\n" % (header, _IMPORT_MAIN))
                shutil.copymode(launcher, temp)
                temp.replace(launcher)
            finally:
                temp.unlink(missing_ok=True)
