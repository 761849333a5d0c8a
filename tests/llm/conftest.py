import pytest

from tests.llm.server import Server
from tfrbench.llm.concurrency import Stop


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each wait, none of which takes any time."""
    asked = []
    monkeypatch.setattr(Stop, "sleep", lambda self, seconds: asked.append(seconds))
    return asked
