import pytest

from tests.support.alerts import Alerts


@pytest.fixture
def alerts(sandbox):
    return Alerts(sandbox)
