"""SmolLM2-135M, in this process and behind `transformers serve`. These check the plumbing, not the forecasts."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.llm.parts import logged, open_session, say, until
from tfrbench.llm.replies import InvalidReply
from tfrbench.llm.settings import LLMSettings
from tfrbench.protocol import RunStopped
from tfrbench.runners.cli import main
from tfrbench.runs.folder import RunFolder

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL = ("dataset.context=9", "dataset.horizon=2", "cache.dir=cache", "tracking.uri=none")
HELDOUT = ("protocol=heldout", "forecaster=llm")

pytestmark = pytest.mark.usefixtures("cli")


@pytest.fixture(scope="module")
def weights():
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"]))
    except Exception as error:
        pytest.skip(f"{MODEL} can't be downloaded here: {type(error).__name__}")


def run(name, *keys):
    return main([*SMALL, f"hydra.run.dir={name}", *keys]), RunFolder(Path(name))


@pytest.mark.model
def test_when_a_local_model_forecasts_then_each_reply_is_valid_and_the_cache_replays_it(weights):
    keys = (*HELDOUT, "llm=local", "llm.max_tokens=160", "limit=2")
    code, first = run("first", *keys)
    assert (code, first.metrics()["scored"], first.metrics()["llm_first_attempt_valid_rate"]) == (0, 2, 1)
    assert all(record["reasoning"] for record in first.records())
    assert first.manifest()["model_revisions"] == {MODEL: weights.name}
    code, second = run("second", *keys, "cache.mode=only")
    assert (code, second.manifest()["results_digest"]) == (0, first.manifest()["results_digest"])


@pytest.mark.model
def test_when_a_local_model_fills_every_role_then_construction_scores_its_window(weights):
    code, folder = run(
        "run", "callbacks=llm", "llm=local", "llm.max_tokens=160", "limit=1", "max_rounds=2", "candidates=1"
    )
    (record,) = folder.records()
    assert (code, record["status"]) == (0, "scored")
    assert record["s"] in range(1, 6)
    roles = {call["role"] for call in logged(Path())}
    assert roles > {"search", "hypotheses", "verify_assumptions", "reason", "forecast", "consistency"}
    assert folder.metrics()["llm_first_attempt_valid_rate"] == 1


@pytest.mark.model
def test_when_a_local_model_samples_then_a_draw_repeats_and_another_differs(tmp_path, weights):
    settings = LLMSettings(in_process=True, model=str(weights), max_tokens=6, temperature=1.5, repairs=0)
    with open_session(tmp_path, settings, mode="none") as session:
        for window, repeat in (("a", 0), ("b", 0), ("c", 1)):
            with session.window(window), pytest.raises(InvalidReply, match="cut off"):
                say(session, "Tell a long story.", sample=True, repeat=repeat)
        with pytest.raises(InvalidReply, match=r"lower dataset\.context"):
            say(session, "1" * 9000)
    a, b, c, _ = (call["reply"]["text"] for call in logged(tmp_path))
    assert a == b != c


def test_when_a_folder_holds_no_model_then_the_run_stops_with_the_mend(tmp_path):
    session = open_session(tmp_path, LLMSettings(in_process=True, model=str(tmp_path)))
    with session, pytest.raises(RunStopped, match="can't be loaded"):
        say(session)


@contextmanager
def served(weights):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", weights, "--device=cpu", "--dtype=float32"]
    command += ["--host=127.0.0.1", f"--port={port}"]
    log = Path("serve.log")

    def is_up():
        assert server.poll() is None, log.read_text()
        return f"127.0.0.1:{port}" in log.read_text()  # as uvicorn says once it listens

    with log.open("w") as file:
        server = subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    try:
        until(is_up, seconds=300)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


AGENT = """
from tfrbench import ask_llm

def forecast(view):
    return view.history[-view.horizon:], ask_llm("Is the sky blue? Answer yes or no.")
"""


@pytest.mark.model
def test_when_a_real_server_answers_then_every_window_is_accounted_for_with_its_token_counts(weights):
    for package in ("accelerate", "fastapi", "uvicorn"):
        pytest.importorskip(package, reason="transformers serve needs transformers[serving]")
    Path("agent.py").write_text(AGENT)
    with served(weights) as url:
        keys = ("llm=vllm", f"llm.model={weights}", f"llm.base_url={url}", "llm.max_tokens=48", "llm.concurrency=1")
        _, folder = run("run", *HELDOUT, *keys, "limit=2", "llm.repairs=1")
        code, agent = run(
            "agent", "protocol=heldout", "forecaster=custom", "forecaster.function=agent.py:forecast", *keys, "limit=1"
        )

    # This server ignores the schema, and so small a model seldom keeps to it: a window may fail, but with its cause.
    assert folder.manifest()["status"] == "finished"
    assert len(list(folder.records())) == 2
    for record in folder.records():
        calls = [call for call in logged(Path()) if call["window"] == record["id"]]
        assert all(call["reply"]["text"] and not call["reply"]["tokens_estimated"] for call in calls)
        assert all(call["tokens_in"] > 300 and 0 < call["tokens_out"] <= 48 for call in calls)
        if record["status"] == "failed":
            assert len(calls) == 2
            assert calls[-1]["fault"] in record["reason"]
        else:
            assert json.dumps(record["reasoning"])[1:20] in calls[-1]["reply"]["text"]
    (record,) = agent.records()
    assert (code, record["status"]) == (0, "scored")
    assert record["reasoning"] == logged(Path(), "agent")[-1]["reply"]["text"].strip()
