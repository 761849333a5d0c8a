import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.llm.parts import logged, model, open_session, say, window
from tests.llm.server import REPLY_FAULTS, WRAPPINGS, Raw
from tfrbench.llm.forecaster import llm_forecaster
from tfrbench.llm.replies import InvalidReply, Reply, read_object, read_text
from tfrbench.llm.schemas import forecast_schema
from tfrbench.protocol import evaluate_forecaster

SCHEMA = forecast_schema(2, 1, ("reasoning",))
GOOD = '{"reasoning": "flat", "forecast": [[1], [2.5]]}'


def evaluate(session):
    case = window()
    return evaluate_forecaster(case.view(), case.evaluator(), llm_forecaster(session))


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        f"```json\n{GOOD}\n```",
        f"Sure {{thing}}:\n{GOOD}\nAnything else?",
        f'<think>{{"reasoning": "draft", "forecast": [[9], [9]]}}</think>{GOOD}',
        f'{{"reasoning": "draft", "forecast": [[9], [9]]}}</think>\n{GOOD}',
        f"{GOOD} Again: {GOOD}",
        '{"reasoning": "flat", "forecast": [1, 2.5]}',
    ],
)
def test_when_a_reply_is_wrapped_then_its_object_is_read(text):
    assert dict(read_object(Reply(text=text), SCHEMA)) == {"reasoning": "flat", "forecast": [[1], [2.5]]}


@pytest.mark.parametrize(
    "forecast",
    [
        "[[1]]",
        "[[1], [2], [3]]",
        "[[1, 1], [2, 2]]",
        "[[1, 2]]",
        "[[1], [NaN]]",
        "[[1], [1e999]]",
        "[[1], [null]]",
        '[[1], ["2"]]',
        "[[1], [true]]",
        "[[1], 2]",
    ],
)
def test_when_a_forecast_has_the_wrong_shape_or_kind_then_it_is_not_mended(forecast):
    with pytest.raises(InvalidReply, match="did not fit the schema"):
        read_object(Reply(text=f'{{"reasoning": "flat", "forecast": {forecast}}}'), SCHEMA)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (Reply(text=GOOD, finish_reason="length"), "cut off"),
        (Reply(text=GOOD, refusal="No."), "refusal"),
        (Reply(text=f"<think>{GOOD}"), "empty"),
        (Reply(text="", thinking=GOOD), "empty"),
        (Reply(text=GOOD + GOOD.replace("2.5", "3")), "several different answers"),
        (Reply(text=GOOD.replace("flat", " ")), "the text is empty"),
    ],
)
def test_when_a_reply_is_not_one_whole_answer_then_it_is_invalid(reply, fault):
    with pytest.raises(InvalidReply, match=fault):
        read_object(reply, SCHEMA)


def test_when_a_string_holds_a_thinking_tag_then_it_is_kept():
    assert read_object(Reply(text=GOOD.replace("flat", "a </think> b")), SCHEMA).reasoning == "a </think> b"


def test_when_text_follows_thinking_then_only_the_text_is_read():
    assert read_text(Reply(text="<think>Hm.</think>\n Up.", finish_reason="eos")) == "Up."


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from([*'{}[]",:1 \\\ud800', "</think>", '"forecast"', GOOD, GOOD[:30]]), max_size=12))
def test_when_a_reply_is_any_jumble_then_it_is_read_whole_or_found_invalid(pieces):
    try:
        forecast = read_object(Reply(text="".join(pieces)), SCHEMA).forecast
    except InvalidReply:
        return
    assert GOOD in "".join(pieces) or GOOD[:30] in pieces
    assert len(forecast) == 2


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_when_a_server_wraps_its_reply_then_no_repair_is_needed(tmp_path, server, wrapping):
    server.script = [wrapping]
    with open_session(tmp_path, model(server)) as session:
        assert evaluate(session).forecast.tolist() == [[14]] * 3
        assert session.usage()["llm_first_attempt_valid_rate"] == 1


@pytest.mark.parametrize("fault", REPLY_FAULTS)
def test_when_a_reply_is_faulty_once_then_a_repair_mends_it_and_is_counted(tmp_path, server, fault):
    server.script = [fault]
    with open_session(tmp_path, model(server)) as session:
        assert evaluate(session).status == "scored"
        usage = session.usage()
    assert (usage["llm_calls"], usage["llm_repairs"], usage["llm_first_attempt_valid_rate"]) == (2, 1, 0)
    first, second = server.prompts
    assert second.startswith(first)
    assert logged(tmp_path)[0]["fault"] in second


@pytest.mark.parametrize("fault", REPLY_FAULTS)
def test_when_repairs_do_not_help_then_the_window_fails_with_no_forecast(tmp_path, server, fault):
    server.respond = lambda request: fault
    with open_session(tmp_path, model(server, repairs=1)) as session:
        evaluation = evaluate(session)
    assert (evaluation.status, evaluation.forecast, len(server.bodies)) == ("failed", None, 2)
    assert "attempt 2 of 2" in evaluation.reason


def test_when_a_prompt_is_too_long_then_its_window_fails_with_no_repair_and_nothing_cached(tmp_path, server):
    server.script = [Raw(400, {"error": {"message": "This model's maximum context length is 8 tokens."}})]
    with open_session(tmp_path, model(server)) as session:
        assert "maximum context length" in evaluate(session).reason
    assert len(server.bodies) == 1
    with open_session(tmp_path, model(server), run="second") as session:
        assert evaluate(session).status == "scored"


def test_when_content_comes_in_parts_with_thinking_apart_then_both_are_kept(tmp_path, server):
    message = {"content": [{"type": "text", "text": "U"}, {"type": "text", "text": "p"}], "reasoning_content": "Hm"}
    server.script = [Raw(200, json.dumps({"choices": [{"message": message, "finish_reason": None}]}))]
    with open_session(tmp_path, model(server)) as session:
        assert say(session) == "Up"
    assert logged(tmp_path)[0]["reply"]["thinking"] == "Hm"
