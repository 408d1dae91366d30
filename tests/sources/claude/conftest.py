import pytest


@pytest.fixture
def log(client):
    """The transcript of the `client` that a test module sets up."""
    return client.transcript
