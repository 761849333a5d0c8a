"""The development corpus's windows, to try single sentences on."""

import json

import numpy as np

from tests.judging.claims.corpus import DEVELOPMENT, view_of
from tfrbench.judging.claims import judge_claims

SCENARIOS = json.loads((DEVELOPMENT / "scenarios.json").read_text(encoding="utf-8"))


def numbers(scenario, forecast):
    return np.array(SCENARIOS[scenario]["forecasts"][forecast])


def view(scenario, reasoning=""):
    return view_of(SCENARIOS[scenario], reasoning)


def score(scenario, forecast, reasoning):
    return judge_claims(view(scenario, reasoning), numbers(scenario, forecast), None)["s"]
