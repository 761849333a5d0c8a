import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever of our modules are loaded, so examples would follow the tests' order.
providers._get_local_constants = lambda: providers._local_constants

# Downloaded models stay in the user's cache; the fixture below moves the rest of it out of the way.
os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface")))
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_users_files(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("MLFLOW_TRACKING_URI", "none")  # a test of MLflow asks for it
        patch.setenv("COLUMNS", "160")
        patch.delenv("TFRBENCH_DATA", raising=False)
        yield


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str


class Command:
    """`tfrbench` in this process, in the test's own folder."""

    def __init__(self, capfd):
        self._capfd = capfd
        self._runs = 0

    def __call__(self, *words):
        from tfrbench.runners.cli import main

        self._capfd.readouterr()
        code = main([str(word) for word in words])
        return Result(code, *self._capfd.readouterr())

    def run(self, *words, code=0):
        """Make one run, and open its folder."""
        from tfrbench.runs.folder import RunFolder

        self._runs += 1
        result = self(*words, f"hydra.run.dir=run{self._runs}")
        assert result.code == code, result.out + result.err
        return RunFolder.open(f"run{self._runs}")

    def refusal(self, *words):
        """The one message of a command that is the user's fault."""
        result = self(*words)
        assert result.code == 2, result.out + result.err
        assert "Traceback" not in result.err
        return result.err


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    return Command(capfd)


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import Error, sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with sync_playwright() as driver:
        try:
            browser = driver.chromium.launch(executable_path=program)
        except Error as error:
            pytest.skip(f"needs Chromium: {error.message.splitlines()[0]}")
        yield browser
        browser.close()
