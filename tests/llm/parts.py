"""Sessions and windows for the tests."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from tfrbench.data.series import Series, Window
from tfrbench.llm.roles import llm_roles
from tfrbench.llm.session import Session
from tfrbench.llm.settings import BudgetSettings, CacheSettings, LLMSettings
from tfrbench.protocol import Event, ReferenceModels, RunStopped

FAIR = Event(
    "Town fair", "https://example.org/fair", datetime(2023, 1, 1, tzinfo=UTC), datetime(2024, 1, 16, tzinfo=UTC)
)


def model(server, **keys):
    return LLMSettings(**{"model": "stub", "base_url": server.url, "backoff": 0.001} | keys)


def open_session(folder, default, *, run="run", mode="use", budget=None, **options):
    """Sessions in one `folder` share a cache and a ledger; those with one `run` also share `calls.jsonl`."""
    (folder / run).mkdir(parents=True, exist_ok=True)
    return Session(
        default=default,
        cache=CacheSettings(dir=str(folder / "cache"), mode=mode),
        budget=BudgetSettings(**budget or {}),
        calls_path=folder / run / "calls.jsonl",
        ledger_path=folder / "budget.json",
        **{"models": {}, "seed": 0, "device": "cpu"} | options,
    )


def logged(folder, run="run"):
    return [json.loads(line) for line in (folder / run / "calls.jsonl").read_text().splitlines()]


def say(session, text="Hello", schema=None, role="forecaster", **options):
    return session.chat(role, [{"role": "user", "content": text}], schema, **options)


def window(values=None, horizon=3, **series):
    """The last `horizon` of `values` are the outcome. By default it is far enough from the history to fail the gate."""
    values = np.asarray([10, 12, 11, 13] * 3 + [12, 14, 40, 41, 43] if values is None else values, dtype=float)
    values = values.reshape(len(values), -1)
    times = (np.datetime64("2024-01-01") + np.arange(len(values))).astype("datetime64[s]")
    channels = tuple("abcde"[: values.shape[1]])
    whole = Series(**{"id": "shop", "times": times, "values": values, "channels": channels} | series)
    return Window("shop@1", whole, 0, len(values) - horizon, len(values))


def reference_models(session, events=(FAIR,), **others):
    return ReferenceModels(**llm_roles(session, lambda view, queries: events) | {"select": lambda _: 0} | others)


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


def start_job(folder, server, run, texts, budget=None, mode="use"):
    """A process that says each of `texts`, four at a time, and prints the replies that it got as a JSON list."""
    order = {"folder": str(folder), "url": server.url, "run": run, "texts": texts, "budget": budget, "mode": mode}
    command = [sys.executable, "-m", __name__, json.dumps(order)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE)


def _job(folder, url, run, texts, budget, mode):
    settings = LLMSettings(model="stub", base_url=url, concurrency=4, max_tokens=50)
    with open_session(Path(folder), settings, run=run, budget=budget, mode=mode) as session, suppress(RunStopped):
        print(json.dumps(session.map(lambda text: say(session, text), texts)))


if __name__ == "__main__":
    _job(**json.loads(sys.argv[1]))
