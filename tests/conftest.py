import os
import signal
import tempfile
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from tests.support.claude import Claude
from tests.support.confined import own_processes
from tests.support.macos import Mac
from tests.support.sandbox import CI, Sandbox, require

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
# pytest --hypothesis-profile long
settings.register_profile("long", settings.get_profile("quick"), max_examples=2000, derandomize=False)
settings.load_profile("quick")


def pytest_addoption(parser):
    """Of several of these, the last counts."""
    for flag, markers, description in (
        ("--quick", "not slow", "leave out the tests that are marked slow"),
        ("--rest", "slow", "run only the tests that --quick leaves out"),
        ("--all", "", "run the slow tests too"),
    ):
        parser.addoption(flag, action="store_const", dest="part", const=markers, help=description)


def pytest_configure(config):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a run in the background has it ignored
    config.option.markexpr = config.option.markexpr or config.option.part or ""


def pytest_itemcollected(item):
    if {"claude", "tmux_binary"} & set(item.fixturenames):
        item.add_marker("slow")


@pytest.fixture(autouse=True)
def sandbox(tmp_path_factory):
    """Every test has a scratch home, and this process has its environment and no other."""
    tmp_path_factory.getbasetemp()  # settled now, or it would be made inside the first sandbox
    own_processes.begin()
    with (
        Sandbox() as box,
        mock.patch.dict(os.environ, box.env, clear=True),
        mock.patch.object(tempfile, "tempdir", str(box.tmp)),
    ):
        yield box


@pytest.fixture(params=["tmux", "CCSTATUS_TEST_NEW_TMUX"], ids=["system-tmux", "new-tmux"])
def tmux_binary(request):
    """Runs a test once for each tmux."""
    return require(request.param)


@pytest.fixture
def claude(sandbox):
    return Claude(sandbox)


@pytest.fixture
def mac(sandbox):
    simulated = Mac(sandbox)
    yield simulated
    faults = simulated.take_faults()
    assert not faults, faults


def _fail_skips_in_ci():
    report = yield
    if CI and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI must run every test. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return (yield from _fail_skips_in_ci())


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return (yield from _fail_skips_in_ci())
