"""Sessions and windows for the tests."""

import json
from datetime import UTC, datetime

import numpy as np

from tfrbench.data.series import Series, Window
from tfrbench.llm.roles import llm_roles
from tfrbench.llm.session import Session
from tfrbench.llm.settings import BudgetSettings, CacheSettings, LLMSettings
from tfrbench.protocol import Event, ReferenceModels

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
