import time

import pytest


@pytest.fixture(autouse=True)
def _clocks_show_utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()
