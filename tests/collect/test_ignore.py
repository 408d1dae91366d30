"""The `ignore` setting, with paths as people type them."""

import pytest

from tests.support.in_process import summary


@pytest.mark.parametrize(
    ("pattern", "folder"),
    [
        ("~/link", "data/real/one"),
        ("~/link/", "data/real"),
        ("$HOME/link/o*", "data/real/one"),
        ("~/data/[old] work", "data/[old] work/shop"),
        ("~/data/[old]*", "data/[old] work/shop"),
        ("~/data/r[a-e]al", "data/real"),
        ("[wip]", "data/[wip]"),
    ],
)
def test_a_pattern_fits(sandbox, pattern, folder):
    (sandbox.home / "data/real").mkdir(parents=True)
    (sandbox.home / "link").symlink_to("data/real")
    sandbox.configure(f'ignore = ["{pattern}"]')
    sandbox.client("waiting", str(sandbox.home / folder))
    sandbox.client("busy", str(sandbox.home / "data/really"))
    assert summary() == ["working"]
