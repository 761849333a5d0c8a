import random
from typing import Literal

import pytest
from llguidance import LLMatcher, LLTokenizer
from pydantic import BaseModel, Field

from tfrbench.llm.grammar import grammar
from tfrbench.llm.replies import Reply, read_object
from tfrbench.llm.roles import Check, Consistency, Hypotheses
from tfrbench.llm.schemas import forecast_schema, json_schema

BYTES = LLTokenizer("byte")


class AnAgentsOwn(BaseModel):
    way: Literal["up", "down"]
    sure: bool
    steps: list[int] = Field(max_length=3)
    checks: list[Check] = Field(min_length=1, max_length=1)
    note: str = Field(min_length=2, max_length=5)


def matcher_for(schema, tokens=400):
    return LLMatcher(BYTES, grammar(json_schema(schema), tokens), log_level=0)


@pytest.mark.parametrize("schema", [forecast_schema(3, 2, ("reasoning",)), Hypotheses, Consistency, AnAgentsOwn])
def test_when_a_model_writes_at_random_then_its_reply_is_valid_and_within_the_limit(schema):
    for seed in range(10):
        matcher, rng, written = matcher_for(schema), random.Random(seed), []
        while not matcher.is_stopped():
            allowed = matcher.compute_logit_bias()
            written.append(rng.choice([byte for byte in range(128) if allowed[byte]]))
            assert matcher.consume_token(written[-1])
            assert len(written) <= 400
        read_object(Reply(text=bytes(written).decode()), schema)


@pytest.mark.parametrize("number", ["0", "-0.000012345", "1000000.125", "27360935000000", "1.5e-12"])
def test_when_a_series_is_very_large_or_small_then_its_numbers_can_be_written(number):
    matcher = matcher_for(forecast_schema(1, 1))
    assert matcher.consume_tokens(list(f'{{"forecast": [[{number}]]}}'.encode()))
    assert matcher.is_accepting()
