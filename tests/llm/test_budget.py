import json
import threading
from functools import partial

import pytest

from tests.llm.parts import FAIR, logged, model, open_session, reference_models, say, start_job, until, window
from tests.llm.server import Raw, completion, valid_reply
from tfrbench.llm.dry_run import rehearse_reference
from tfrbench.llm.forecaster import llm_forecaster
from tfrbench.protocol import RunStopped, build_reference, evaluate_forecaster

PRICES = {"price_in": 1000, "price_out": 3000}
TEXTS = [f"Question {n}" for n in range(60)]


def billed(server):
    tokens_in, tokens_out = server.tokens["prompt_tokens"], server.tokens["completion_tokens"]
    return {"calls": len(server.bodies), "tokens": tokens_in + tokens_out, "usd": (tokens_in + 3 * tokens_out) / 1000}


def dearest(request, content):
    """A reply billed as high as it can be: a token for each byte, and all of `max_tokens`."""
    tokens_in = sum(len(message["content"].encode()) for message in request["messages"])
    usage = {"prompt_tokens": tokens_in, "completion_tokens": request["max_tokens"]}
    return Raw(200, completion(request, content) | {"usage": usage})


@pytest.mark.parametrize(("name", "limit"), [("calls", 11), ("tokens", 1300), ("usd", 3.5)])
def test_when_many_calls_are_in_flight_then_the_bill_nears_the_limit_and_never_passes_it(tmp_path, server, name, limit):
    server.respond, server.latency = lambda request: dearest(request, "Up"), 0.05
    settings = model(server, concurrency=16, max_tokens=100, **PRICES)
    with open_session(tmp_path, settings, budget={name: limit}) as session:
        with pytest.raises(RunStopped, match=f"Resume with a higher budget.{name}"):
            session.map(partial(say, session), TEXTS)
        usage = session.usage()
    assert 0.8 * limit < billed(server)[name] <= limit
    counted = [usage["llm_calls"], usage["llm_tokens_in"] + usage["llm_tokens_out"], usage["llm_cost_usd"]]
    assert counted == pytest.approx(list(billed(server).values()))


def test_when_calls_use_less_than_they_reserve_then_the_rest_is_freed(tmp_path, server):
    with open_session(tmp_path, model(server, max_tokens=1000), budget={"tokens": 1500}) as session:
        assert len(session.map(partial(say, session), TEXTS[:10])) == 10


def test_when_a_run_is_resumed_then_its_budget_goes_on_and_known_replies_are_free(tmp_path, server):
    for limit in (0, 3, 3, 5):
        session = open_session(tmp_path, model(server, concurrency=1), budget={"calls": limit})
        with session, pytest.raises(RunStopped):
            session.map(partial(say, session), TEXTS)
        assert server.prompts == TEXTS[:limit]


@pytest.mark.parametrize(("fault", "answered"), [("429", 3), ("500", 3), ("drop", 2), ("torn", 2)])
def test_when_a_request_fails_then_it_counts_only_if_it_may_have_been_billed(tmp_path, server, fault, answered):
    server.script = [fault]
    session = open_session(tmp_path, model(server, concurrency=1), budget={"calls": 3})
    with session, pytest.raises(RunStopped):
        session.map(partial(say, session), TEXTS)
    assert len(logged(tmp_path)) == answered


def test_when_jobs_run_in_parallel_then_they_share_one_budget(tmp_path, server):
    server.respond = lambda request: until(lambda: {text[0] for text in server.prompts} == {"a", "b"})
    jobs = [start_job(tmp_path, server, run, [run + text for text in TEXTS], {"calls": 25}) for run in "ab"]
    assert [job.communicate(timeout=120)[0] for job in jobs] == [b"", b""]
    assert len(server.bodies) == len(logged(tmp_path, "a")) + len(logged(tmp_path, "b")) == 25


def test_when_a_job_is_killed_then_its_calls_in_flight_count_in_full(tmp_path, server):
    killed = threading.Event()
    server.respond = lambda request: (killed.wait(60), None)[1]
    with start_job(tmp_path, server, "run", TEXTS, {"calls": 6}) as job:
        until(lambda: len(server.bodies) == 4)
        job.kill()
    killed.set()
    session = open_session(tmp_path, model(server, max_tokens=50), budget={"calls": 6})
    with session, pytest.raises(RunStopped, match="4 by calls in flight"):
        session.map(partial(say, session), TEXTS)
    assert len(server.bodies) == 6


def test_when_thinking_is_counted_in_the_total_alone_then_it_is_billed(tmp_path, server):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 110}
    server.respond = lambda request: Raw(200, completion(request, "Up") | {"usage": usage})
    with open_session(tmp_path, model(server, **PRICES)) as session:
        say(session)
        assert session.usage()["llm_cost_usd"] == pytest.approx(0.01 + 0.3)


def test_when_a_server_counts_no_tokens_then_usage_is_a_marked_upper_bound(tmp_path, server):
    server.respond = lambda request: Raw(200, completion(request, "Up") | {"usage": None})
    with open_session(tmp_path, model(server, max_tokens=70)) as session:
        say(session)
        usage = session.usage()
    assert (usage["llm_tokens_out"], usage["llm_estimated_calls"]) == (70, 1)
    assert "llm_cost_usd" not in usage


def wordiest(request):
    """Valid only at the last repair, with full lists, long numbers, and text that fills `max_tokens`."""
    if "This is attempt 3" not in request["messages"][-1]["content"]:
        return dearest(request, json.dumps({"forecast": ["x"] * 3}))
    reply, words = valid_reply(request), f"{request['seed']} ".ljust(request["max_tokens"], "w")
    reply |= {name: words for name, value in reply.items() if isinstance(value, str)}
    if "hypotheses" in reply:
        reply["hypotheses"] = [words[: len(words) // 4]] * 4
    if "forecast" in reply:
        third_round = "third" in request["messages"][-1]["content"]
        reply["forecast"] = [[40.01], [41.01], [43.01]] if third_round else [[-request["seed"] / 7]] * 3
    if "went wrong in round 2" in request["messages"][-1]["content"] and "reasoning" in reply:
        reply["reasoning"] = "third" + words[5:]
    return dearest(request, json.dumps(reply))


@pytest.mark.parametrize("protocol", ["reference", "heldout"])
def test_when_a_run_takes_its_dearest_path_then_the_dry_run_had_bounded_it(tmp_path, server, protocol):
    case, settings = window(season=4), model(server, max_tokens=600, **PRICES)
    server.respond = wordiest

    def run(session, construct):
        if protocol == "heldout":
            return evaluate_forecaster(case.view().with_events((FAIR,)), case.evaluator(), llm_forecaster(session))
        return construct(case.view(), case.evaluator(), reference_models(session), candidates=2)

    with open_session(tmp_path, settings, dry_run=True) as session:
        run(session, rehearse_reference)
        bound = session.estimate()
    assert not server.bodies
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]

    with open_session(tmp_path, settings) as session:
        assert run(session, build_reference).status == "scored"
        usage = session.usage()
    assert usage["llm_calls"] == bound.calls == 3 * bound.calls_without_repairs
    assert usage["llm_tokens_out"] == bound.tokens_out
    assert bound.tokens_in / 2 < usage["llm_tokens_in"] <= bound.tokens_in
    assert usage["llm_cost_usd"] <= bound.cost_usd
    assert set(bound.prompts) == {call["role"] for call in logged(tmp_path)}
    assert next(iter(bound.prompts.values())) == server.prompts[0]
