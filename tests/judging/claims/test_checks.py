"""Claims of a path's shape, each with a forecast that bears it out and one that does not. No English is read."""

import numpy as np
import pytest

from tfrbench.judging.claims import Claim, judge_claims
from tfrbench.protocol import Description, ForecastView

HISTORY = 100 + np.tile([0.0, 1, -1, 0], 5)
RAMP = np.linspace(100, 127, 10)
STEP = np.repeat([100.0, 127], 5)
LEVELLED = np.minimum(RAMP, 112)
LATE = RAMP + 20 * (np.arange(10) == 9)
RAISED = np.full(10, 120.0)
DIPPED = RAMP - 20 * (np.arange(10) == 5)


def s(claim, forecast, *others):
    history = np.column_stack([HISTORY, HISTORY])
    view = ForecastView(history, "", 10, Description(channels=("a", "b")))
    claims = [Claim(sentence="", channel="a", **fields) for fields in (claim, *others)]
    return judge_claims(view, np.column_stack([forecast, np.full(10, 100.0)]), None, claims)["s"]


RISE = {"kind": "trend", "direction": "up"}
ABOVE = {"kind": "level", "statistic": "max", "low": 101}  # it holds, so that each trace has an S
LEAD = {"kind": "relation", "other": "b", "direction": "up"}
LATER = {"steps": tuple(range(3, 11))}
SHAPES = {
    "no sudden jump": (RISE | {"negated": True, "strength": "sharp"}, RAMP, STEP),
    "no pullback": ({"kind": "trend", "direction": "down", "negated": True}, RAMP, DIPPED),
    "at every step": (RISE | {"manner": "unbroken"}, RAMP, DIPPED),
    "gradually": (RISE | {"manner": "gradual"}, RAMP, STEP),
    "it does not stall": (RISE | {"manner": "gradual"}, RAMP, LEVELLED),
    "an effect that lasts": (
        {"kind": "event", "direction": "up", "manner": "unbroken", "steps": (6, 7, 8, 9, 10)},
        STEP,
        np.repeat([100, 127, 100], (5, 2, 3)),
    ),
    "back to normal": (
        {"kind": "event", "direction": "flat", "steps": (8,)},
        np.repeat([100, 127, 100], (4, 1, 5)),
        STEP,
    ),
    "it swings": (
        {"kind": "level", "statistic": "all", "low": 100, "high": 127, "manner": "swinging"},
        np.tile([100, 127], 5),
        RAISED,
    ),
    "a zigzag is flat": ({"kind": "trend", "direction": "flat"}, np.tile([100.0, 102], 5), RAMP),
    "it goes on": (RISE | {"manner": "onward", "steps": (6, 7, 8, 9, 10)}, RAMP, STEP),
    "no spike": ({"kind": "event", "direction": "up", "negated": True}, RAMP, RAMP + 20 * (np.arange(10) == 5)),
    "no peak at the end": ({"kind": "extreme", "direction": "up", "negated": True, "steps": (10,)}, RAMP, LATE),
    "a spike on a new level": (
        {"kind": "event", "direction": "up", "steps": (5,)},
        RAISED + 20 * (np.arange(10) == 4),
        RAISED,
    ),
    "no slowing": ({"kind": "pace", "direction": "down", "negated": True}, RAMP, LEVELLED),
    "a level from a date": ({"kind": "level", "low": 127, "high": 127} | LATER, np.repeat([100, 127], (2, 8)), STEP),
    "the size of a lead": (LEAD | {"low": 27, "high": 27}, RAMP, LEVELLED),
    "a lead from a date": (LEAD | LATER, RAMP - 4, STEP - 4),
}


@pytest.mark.parametrize(("claim", "follows", "misses"), SHAPES.values(), ids=SHAPES)
def test_when_a_path_has_another_shape_then_the_claim_fails(claim, follows, misses):
    assert s(claim, follows, ABOVE) == 5
    assert s(claim, misses, ABOVE) <= 3


def test_when_a_called_event_breaks_a_bound_then_it_is_no_excuse():
    spiked = 100 + 40 * (np.arange(10) == 4)
    event = {"kind": "event", "direction": "up", "steps": (5,)}
    assert s({"kind": "level", "statistic": "all", "high": 145}, spiked, event) == 5
    assert s({"kind": "level", "statistic": "all", "high": 110}, spiked, event) <= 3


def test_when_two_events_are_a_cycle_apart_then_neither_is_taken_for_normal():
    weeks = np.tile([110.0, 110, 110, 110, 110, 75, 75], 8)
    holidays = [
        Claim(sentence="", kind="event", direction="down", steps=(n,), low=30, high=30, percent=True) for n in (10, 17)
    ]
    forecast = weeks[:28] * np.where(np.isin(np.arange(1, 29), (10, 17)), 0.7, 1)
    view = ForecastView(weeks, "", 28, Description(season=7))
    assert [judge_claims(view, each, None, holidays)["s"] for each in (forecast, weeks[:28])] == [5, 1]
