import pytest

from tests.support.tmux import Tmux


@pytest.fixture
def server(sandbox):
    return Tmux(sandbox, size=(80, 24))
