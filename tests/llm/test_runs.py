"""Whole runs through the command line, watched from the server's side."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from tests.llm.parts import logged
from tests.llm.server import FATAL_FAULTS, REPLY_FAULTS, TRANSPORT_FAULTS, Server, prompt_of, valid_reply
from tfrbench.runners.cli import main
from tfrbench.runs.folder import RunFolder

HELDOUT = ("protocol=heldout", "forecaster=llm")
SHORT = ("dataset.context=16", "dataset.horizon=4", "dataset.season=1")

pytestmark = pytest.mark.usefixtures("cli")


def keys_for(server):
    return ["llm=vllm", "llm.model=stub", f"llm.base_url={server.url}", "llm.backoff=0.001", "cache.dir=cache", *SHORT]


def run(server, name, *keys, code=0):
    assert main([*keys_for(server), "tracking.uri=none", f"hydra.run.dir={name}", *keys]) == code
    return RunFolder(Path(name))


def table(values):
    days = np.datetime64("2024-01-01") + np.arange(len(values))
    Path("sales.csv").write_text("date,sales\n" + "".join(f"{day},{x}\n" for day, x in zip(days, values, strict=True)))
    return ["dataset=file", "dataset.path=sales.csv"]


@pytest.mark.parametrize(("keys", "windows"), [(HELDOUT, 120), (("callbacks=llm", "candidates=2"), 6)])
def test_when_30_percent_of_requests_fail_then_no_window_is_lost_or_doubled_and_a_second_run_is_free(keys, windows):
    with Server(script=TRANSPORT_FAULTS + REPLY_FAULTS, failure_rate=0.3, stall=60) as server:
        keys = (*keys, f"limit={windows}", "llm.timeout=1", "llm.retries=30", "llm.repairs=5")
        first = run(server, "first", *keys)
        requests, served = len(server.bodies), server.served.copy()
        second = run(server, "second", *keys)
        assert len(server.bodies) == requests
    assert set(served) == {"ok", *TRANSPORT_FAULTS, *REPLY_FAULTS}
    assert 0.2 < 1 - served["ok"] / requests < 0.45

    records = list(first.records())
    assert len(records) == len({record["id"] for record in records}) == first.metrics()["scored"] == windows
    calls = logged(Path(), "first")
    assert len(calls) == len({(call["window"], call["key"]) for call in calls}) == first.metrics()["llm_calls"]
    assert len(calls) + first.metrics()["llm_retries"] == requests
    assert 0.7 < first.metrics()["llm_first_attempt_valid_rate"] < 1
    assert second.manifest()["results_digest"] == first.manifest()["results_digest"]
    for window, forecast in ((record["id"], record["forecast"]) for record in records):  # each has its own reply
        asked = next(call for call in calls if call["window"] == window and call["role"].startswith("forecast"))
        assert forecast == valid_reply(asked["request"])["forecast"]


@pytest.mark.parametrize("mode", ["reasoning", "direct", "events"])
def test_when_the_future_changes_then_heldout_requests_are_byte_identical(mode):
    values = np.random.default_rng(0).normal(100, 10, (5, 20)).round(3)  # a row is a window's history and outcome
    other_future = np.hstack([values[:, :16], values[:, 16:] * -1234.56789])
    other_past = np.hstack([values[:, :16] + 1, values[:, 16:]])
    sent, scores = [], []
    for n, rows in enumerate([values, other_future, other_past]):
        with Server(failure_rate=0.4, faults=REPLY_FAULTS) as server:
            keys = [*table(rows.ravel()), "dataset.stride=20", "dataset.country=US", f"forecaster.mode={mode}"]
            scores.append(run(server, f"run{n}", *HELDOUT, *keys, "llm.repairs=5").metrics()["mase_mean"])
        sent.append(Counter(server.bodies))
    assert sent[0] == sent[1]
    assert len(sent[0]) > 5  # repairs among them
    assert scores[0] != scores[1]
    assert not sent[0] & sent[2]


def test_when_references_are_built_then_no_request_for_a_window_holds_its_outcome():
    # Each value is a sentinel. Every other window's outcome lies near its history's end, so that its trace passes.
    rng = np.random.default_rng(0)
    values = rng.choice(np.arange(1_000_003, 9_000_000, 10), 4 * 16 + 4, replace=False)
    for split in (16, 48):
        values[split : split + 4] = values[split - 1] + rng.choice(np.arange(1001, 9000), 4, replace=False)
    with Server(failure_rate=0.1, faults=REPLY_FAULTS) as server:
        folder = run(server, "run", "callbacks=llm", *table(values), "llm.repairs=5")
    records, calls = sorted(folder.records(), key=lambda record: record["cutoff"]), logged(Path())
    assert [record["accepted"] for record in records] == [True, False, True, False]
    assert len({call["role"] for call in calls} - {"search"}) == 7
    assert Counter(json.dumps(call["request"]).encode() for call in calls) == Counter(server.bodies)
    for split, record in zip(range(16, 65, 16), records, strict=True):
        prompts = " ".join(prompt_of(call["request"]) for call in calls if call["window"] == record["id"])
        numbers = {round(float(number)) for number in re.findall(r"\d+(?:\.\d+)?", prompts)}
        assert numbers >= set(values[split - 16 : split])
        assert not numbers & set(values[split:])
        assert not numbers & set(np.abs(values[split : split + 4] - values[split - 1]))  # nor the forecast's errors


def test_when_a_run_is_assisted_then_the_model_gets_the_references_and_heldout_refuses_them(server):
    references = run(server, "built", "callbacks=llm", "limit=6", "max_rounds=1", "candidates=1")
    accepted = [record for record in references.records() if record["accepted"]]
    asked = len(server.bodies)
    run(server, "heldout", *HELDOUT, "limit=6", "references=built", code=2)
    assisted = run(server, "assisted", "protocol=assisted", "forecaster=llm", "limit=6", "references=built")
    assert 0 < len(accepted) == len(server.bodies) - asked == assisted.metrics()["scored"] < 6
    prompts = {call["window"]: prompt_of(call["request"]) for call in logged(Path(), "assisted")}
    for record in accepted:
        assert record["summary"] in prompts[record["id"]]


@pytest.mark.parametrize("fault", FATAL_FAULTS)
def test_when_a_run_is_stopped_by_the_provider_then_resume_asks_only_what_is_left(server, fault):
    server.script = [None] * 3 + [fault]
    folder = run(server, "run", *HELDOUT, "limit=8", "llm.concurrency=1", "cache.mode=none", code=1)
    assert (len(server.bodies), len(list(folder.records())), folder.manifest()["status"]) == (4, 3, "interrupted")
    assert main(["resume", "run"]) == 0
    assert (len(server.bodies), folder.metrics()["scored"], folder.metrics()["llm_calls"]) == (9, 8, 8)


def test_when_failed_windows_are_retried_then_they_are_asked_anew_and_a_rerun_is_identical(server):
    server.script = ["prose"] * 2
    folder = run(server, "run", *HELDOUT, "limit=3", "llm.repairs=0")
    assert folder.metrics()["failed"] == 2
    assert main(["resume", "run", "--retry-failed"]) == 0
    assert folder.metrics()["scored"] == 3
    assert main(["rerun", "run"]) == 0
    assert len(server.bodies) == 5


def test_when_a_sweep_has_a_budget_then_its_jobs_share_it(server):
    sweep = ["-m", *keys_for(server), *HELDOUT, "seed=0,1,2", "limit=4", "budget.calls=6", "tracking.uri=none"]
    assert main(sweep) == 1
    assert len(server.bodies) == 6


def test_when_a_run_is_dry_then_it_shows_its_prompts_and_bounds_with_no_call(server, capfd):
    keys = ("callbacks=llm", "limit=3", "dataset.context=96")
    run(server, "dry", *keys, "dry_run=true")
    shown = "".join(capfd.readouterr())
    assert not server.bodies
    assert not [path for path in Path().rglob("*") if path.is_file()]
    calls = int(re.search(r"\((\d+) if no reply needs a repair", shown)[1])
    assert 0 < run(server, "run", *keys).metrics()["llm_calls"] <= calls
    assert any(prompt in shown for prompt in server.prompts)


def test_when_a_run_is_tracked_then_mlflow_gets_its_usage_and_nothing_gets_the_key():
    key = "sk-test-5ecret-0123456789"
    with Server(key=key, script=["500", {"reasoning": f"Your key is {key}", "forecast": [1, 2, 3, 4]}]) as server:
        keys = [*keys_for(server), *HELDOUT, "llm.api_key_env=STUB_KEY", "llm.price_in=2", "llm.price_out=8", "limit=3"]
        command = [sys.executable, "-m", "tfrbench.runners", *keys, "tracking.uri=sqlite:///store.db"]
        done = subprocess.run(command, env=os.environ | {"STUB_KEY": key}, capture_output=True, check=True)
    files = [path for path in Path().rglob("*") if path.is_file()]
    assert {"calls.jsonl", "report.html", "resolved.yaml", "store.db"} <= {path.name for path in files}
    assert not [path for path in files if b"5ecret" in path.read_bytes()]
    assert b"5ecret" not in done.stdout + done.stderr
    with closing(sqlite3.connect("store.db")) as store:
        metrics = dict(store.execute("SELECT key, value FROM latest_metrics"))
    assert (metrics["llm_calls"], metrics["llm_tokens_in"]) == (3, server.tokens["prompt_tokens"])
    bill = (2 * server.tokens["prompt_tokens"] + 8 * server.tokens["completion_tokens"]) / 1e6
    assert metrics["llm_cost_usd"] == pytest.approx(bill)
