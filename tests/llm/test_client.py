import json
import logging
import threading
from email.utils import formatdate
from pathlib import Path
from time import time

import pytest
import yaml
from pydantic import ValidationError

from tests.llm.parts import logged, model, open_session, say, until
from tests.llm.server import FATAL_FAULTS, TRANSPORT_FAULTS, Raw, Server, completion
from tfrbench.errors import UserError
from tfrbench.llm.roles import Trace
from tfrbench.llm.settings import LLMSettings
from tfrbench.protocol import RunStopped, WindowUnfinished

PRESETS = Path(__file__).parents[2] / "conf" / "llm"
KEY = "sk-test-5ecret/0123456789"


def error(status, message, **headers):
    return Raw(status, {"error": {"message": message}}, headers)


@pytest.mark.parametrize("fault", TRANSPORT_FAULTS)
def test_when_transport_fails_then_the_same_request_is_sent_again(tmp_path, server, fault):
    server.script, server.stall = [fault], 30
    with open_session(tmp_path, model(server, timeout=2 if fault == "timeout" else 30)) as session:
        assert "flat" in say(session)
        assert (session.usage()["llm_calls"], session.usage()["llm_retries"]) == (1, 1)
    assert server.bodies == [server.bodies[0]] * 2


@pytest.mark.parametrize(
    "refusal",
    [
        lambda: Raw(429, {}, {"Retry-After": "40"}),
        lambda: Raw(503, {}, {"Retry-After": formatdate(time() + 45, usegmt=True)}),
        lambda: Raw(429, [{"error": {"details": [{"retryDelay": "40s"}]}}]),
    ],
    ids=["seconds", "date", "in the body"],
)
def test_when_a_server_names_a_wait_then_it_is_kept(tmp_path, server, waits, refusal):
    server.script = [refusal()]
    with open_session(tmp_path, model(server)) as session:
        say(session)
    assert waits == [pytest.approx(38, abs=8)]


def test_when_retries_run_out_then_waits_have_doubled_and_only_that_window_is_unfinished(tmp_path, server, waits):
    server.script = ["500"] * 4
    with open_session(tmp_path, model(server, retries=3, backoff=1)) as session:
        with pytest.raises(WindowUnfinished, match="4 tries"):
            say(session)
        assert say(session, "Next")
    assert len(waits) == 3
    assert all(2**n / 2 <= wait <= 2**n for n, wait in enumerate(waits))


def test_when_every_call_runs_out_of_retries_then_the_run_stops(tmp_path, server):
    server.respond = lambda request: "503"
    with open_session(tmp_path, model(server, retries=0)) as session:
        for _ in range(19):
            with pytest.raises(WindowUnfinished):
                say(session)
        with pytest.raises(RunStopped, match="keeps failing"):
            say(session)


def test_when_the_server_is_down_then_the_run_stops_and_says_so(tmp_path):
    with Server() as server:
        pass
    with open_session(tmp_path, model(server)) as session, pytest.raises(RunStopped, match="Nothing answers at"):
        say(session)


@pytest.mark.parametrize(
    ("refusal", "mend"),
    [
        *zip(FATAL_FAULTS, ["llm.api_key_env", "llm.model=stub", "quota is spent"], strict=True),
        (Raw(400, [{"error": {"message": "API key not valid."}}]), "llm.api_key_env"),
        (error(400, "Your credit balance is too low"), "quota is spent"),
        (error(429, "Slow down", **{"Retry-After": "86400"}), "quota is spent"),
        (error(400, 'Unknown name "seed"'), "llm.send_seed=false"),
        (error(400, "response_format is not known"), "llm.response_format=none"),
        (error(400, "Use max_completion_tokens"), "llm.max_tokens_field"),
    ],
)
def test_when_a_fault_is_permanent_then_the_run_stops_at_once_with_the_mend(tmp_path, server, refusal, mend):
    server.script = [refusal]
    with open_session(tmp_path, model(server, concurrency=1)) as session:
        for text in ("First", "Second"):
            with pytest.raises(RunStopped, match=mend):
                say(session, text)
    assert len(server.bodies) == 1


def test_when_a_model_takes_no_temperature_then_it_goes_without_and_the_log_says_so(tmp_path, server):
    refusal = error(400, "Unsupported parameter: 'temperature' is not supported with this model.")
    server.respond = lambda request: refusal if "temperature" in request else None
    with open_session(tmp_path, model(server)) as session:
        say(session, "First"), say(session, "Second")
    assert ["temperature" in request for request in server.requests] == [True, False, False]
    assert all(call["reply"]["temperature_refused"] for call in logged(tmp_path))


def test_when_a_server_would_cut_a_prompt_in_silence_then_the_run_stops(tmp_path, server):
    with open_session(tmp_path, model(server, context_tokens=50)) as session, pytest.raises(RunStopped, match="cuts"):
        say(session, "1," * 30)
    assert not server.bodies
    server.respond = lambda request: Raw(200, completion(request, "Up") | {"usage": {"prompt_tokens": 50}})
    with open_session(tmp_path, model(server, context_tokens=50)) as session, pytest.raises(RunStopped, match="cuts"):
        say(session)


def test_when_maps_nest_then_calls_fill_the_concurrency_and_never_pass_it(tmp_path, server):
    full = threading.Barrier(4)
    server.respond = lambda request: (full.wait(20), None)[1]
    server.latency = 0.02
    with open_session(tmp_path, model(server, concurrency=4), models={"judge": model(server, model="b")}) as session:
        session.map(lambda n: session.map(lambda role: say(session, str(n), role=role), ["judge", "reason"]), range(8))
    assert (server.most_at_once, len(server.bodies)) == (4, 16)


def test_when_the_run_is_stopped_then_a_waiting_retry_ends(tmp_path, server):
    server.script = [Raw(429, {}, {"Retry-After": "500"})]
    with open_session(tmp_path, model(server)) as session:
        threading.Thread(target=lambda: (until(lambda: server.served), session.stop("Enough."))).start()
        with pytest.raises(RunStopped, match="Enough"):
            say(session)


def test_when_a_role_has_its_own_model_then_only_its_calls_go_there(tmp_path, server):
    with Server() as other, open_session(tmp_path, model(server), models={"judge": model(other, model="b")}) as session:
        say(session), say(session, role="judge")
        assert session.revisions() == {"stub": "stub-001", "b": "b-001"}
    assert [[request["model"] for request in one.requests] for one in (server, other)] == [["stub"], ["b"]]


@pytest.mark.parametrize(
    ("preset", "fields", "response_format"),
    [
        ("openai", {"max_completion_tokens", "seed"}, "json_schema"),
        ("gemini", {"max_tokens"}, "json_object"),
        ("anthropic", {"max_tokens"}, None),
        ("vllm", {"max_tokens", "seed"}, "json_schema"),
        ("ollama", {"max_tokens", "seed"}, "json_schema"),
        ("llamacpp", {"max_tokens", "seed"}, "json_schema"),
    ],
)
def test_when_a_preset_is_used_then_it_sends_only_what_its_provider_takes(
    tmp_path, server, preset, fields, response_format
):
    keys = yaml.safe_load((PRESETS / f"{preset}.yaml").read_text())
    del keys["defaults"]
    LLMSettings(**keys)
    with open_session(tmp_path, model(server, **keys | {"base_url": server.url, "api_key_env": None})) as session:
        say(session, schema=Trace)
    (request,) = server.requests
    assert request.pop("response_format", {}).get("type") == response_format
    assert set(request) == {"model", "messages", "temperature"} | fields
    assert request["temperature"] == 0


def test_when_a_server_echoes_the_key_then_it_reaches_no_file_log_or_message(tmp_path, server, monkeypatch, caplog):
    monkeypatch.setenv("STUB_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    escaped = json.dumps({"error": {"message": f"Busy: {KEY}"}}).replace("/", "\\/")
    server.script = [Raw(503, escaped), Raw(502, f"<p>{KEY}</p>"), f"Your key is {KEY}", "bad_key"]
    with open_session(tmp_path, model(server, api_key_env="STUB_KEY"), budget={"calls": 9}) as session:
        assert say(session, f"A careless prompt with {KEY}") == "Your key is [key]"
        with pytest.raises(RunStopped, match="Check the key in STUB_KEY") as stop:
            say(session)
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    assert stop.value.__cause__ is stop.value.__context__ is None
    ours = [record.getMessage() for record in caplog.records if record.name.startswith("tfrbench")]
    files = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert ours
    assert len(files) >= 3
    assert not [text for text in [*files, *ours, str(stop.value)] if "5ecret" in text]


def test_when_a_key_is_all_digits_then_numbers_that_hold_it_stay_whole(tmp_path, server, monkeypatch):
    monkeypatch.setenv("STUB_KEY", "12345678")
    server.respond = lambda request: Raw(200, completion(request, "Up") | {"created": 1712345678})
    with open_session(tmp_path, model(server, api_key_env="STUB_KEY")) as session:
        assert say(session) == "Up"


def test_when_a_server_is_not_openai_then_it_gets_none_of_openais_credentials(tmp_path, server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, KEY)
    with open_session(tmp_path, model(server)) as session:
        say(session)
    assert KEY not in str(server.headers)


@pytest.mark.parametrize(
    "keys",
    [{"api_key_env": KEY}, {"base_url": f"http://localhost/v1?key={KEY}"}, {"base_url": "http://a:5ecret@localhost"}],
)
def test_when_a_key_is_pasted_into_the_config_then_it_is_refused_and_not_echoed(keys):
    with pytest.raises(ValidationError) as refusal:
        LLMSettings(**keys)
    assert "5ecret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("keys", "budget", "message"),
    [
        ({"model": None}, {}, "llm.model is not set"),
        ({"base_url": None}, {}, "llm.base_url is not set"),
        ({"api_key_env": "NO_SUCH_VARIABLE"}, {}, "NO_SUCH_VARIABLE is not set"),
        ({"price_in": 1}, {"usd": 1}, "llm.price_out"),
    ],
)
def test_when_a_model_is_not_fully_set_then_the_check_says_so_before_any_call(tmp_path, server, keys, budget, message):
    session = open_session(tmp_path, model(server, **keys), budget=budget)
    with session, pytest.raises(UserError, match=message):
        session.check(["forecaster"])
