"""The paths that `setup` prints."""

from ccstatus.system import installation
from tests.support.sandbox import REPOSITORY


def test_shipped_files_are_found_by_a_path_without_pythons_version(sandbox, monkeypatch):
    package = sandbox.tmp / "lib/python3.11/site-packages/ccstatus"
    monkeypatch.setattr(installation, "_PACKAGE", package)
    (package.parent / "integrations").mkdir(parents=True)  # another project's
    (sandbox.tmp / "share/ccstatus").mkdir(parents=True)
    assert installation.integrations() == sandbox.tmp / "share/ccstatus"


def test_a_checkout_uses_its_own_files():
    assert installation.integrations() == REPOSITORY / "integrations"
