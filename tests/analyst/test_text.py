"""The numbers come from the text alone."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analyst.parts import view_of, weekly
from tfrbench.analyst import roles, wording
from tfrbench.analyst.plan import Effect, Leg, Pattern, Plan
from tfrbench.analyst.reading import UnreadablePlan, read
from tfrbench.analyst.timeline import Timeline

PLAN = """Channel "value":
Level: Outside events, it averages about 1,000 over the horizon.
Trend: The underlying level rises 4% from the first 7 days to the last 7 days.
Seasonality: Trend aside, Fridays run 10% above the average and Sundays 10% below.
Events: On 6 February 2024 ("Sale") it is 50% higher than normal."""
VIEW = view_of(weekly(28), 28)  # its horizon starts on Monday, 29 January
SALE = 8


def follow(text, view=VIEW):
    return roles.forecast(view.with_reasoning(text))[:, 0]


def test_when_a_plan_is_followed_then_each_sentence_holds_of_the_numbers():
    numbers = follow(PLAN)
    normal = numbers.copy()
    normal[SALE] = (numbers[SALE - 7] + numbers[SALE + 7]) / 2
    assert np.delete(numbers, SALE).mean() == pytest.approx(1000)
    assert numbers[SALE] / normal[SALE] == pytest.approx(1.5)
    assert normal[-7:].mean() / normal[:7].mean() == pytest.approx(1.04, abs=1e-4)
    assert normal[4::7].mean() / normal.mean() == pytest.approx(1.1, abs=0.005)


def test_when_rises_is_edited_to_falls_then_the_numbers_follow():
    numbers = follow(PLAN.replace("rises 4%", "falls 4%"))
    assert numbers[-7:].mean() / numbers[:7].mean() == pytest.approx(0.96, abs=1e-4)


def test_when_the_history_changes_but_not_the_text_then_the_numbers_stay():
    assert np.array_equal(follow(PLAN), follow(PLAN, view_of(-5 * weekly(28, seed=3), 28)))


def test_when_the_analyst_forecasts_then_its_trace_alone_gives_the_same_numbers():
    reply = roles.analyst_forecast(VIEW)
    assert np.array_equal(reply.forecast[:, 0], follow(reply.reasoning, view_of(np.zeros(28), 28)))


def test_when_given_reasoning_then_the_held_out_analyst_follows_it():
    reply = roles.analyst_forecast(VIEW.with_reasoning(PLAN))
    assert reply.reasoning == PLAN
    assert np.array_equal(reply.forecast[:, 0], follow(PLAN))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (PLAN, "", "no plan for 'value'"),
        (PLAN, "Sales will probably go up.", "expected 'Plan for the 28 days"),
        ('"value"', '"other"', "the channels are"),
        ("rises 4%", "soars 4%", "expected a sentence such as"),
        ("rises 4%", "falls 140%", "more than 100%"),
        ("last 7 days", "last 70 days", "not within the horizon"),
        ("last 7 days", "last 7 hours", "expected periods such as"),
        ("6 February", "6 March", "no step of the horizon"),
        ("6 February", "31 February", "out of range|must be in range"),
        ("Sundays", "Fridays", "twice"),
        ("10% below", "10 below", "mixes percentages"),
        ("1,000", "1e999", "too large"),
        ("the horizon.", "the horizon. It never falls below 2,000.", "less than its floor"),
        ("Level:", "Why:", "needs one sentence"),
        ("Events:", "Also:", "a line starts with one of"),
        ("last 7 days.", "last 7 days. The underlying level stays flat.", "both that the level stays flat"),
        ("than normal.", "than normal. Then it doubles.", "Then it doubles"),
    ],
)
def test_when_text_cannot_be_read_then_it_is_an_error_that_says_why(old, new, cause):
    with pytest.raises(UnreadablePlan, match=cause):
        follow(PLAN.replace(old, new))


def test_when_a_plan_names_days_of_undated_data_then_it_is_an_error():
    with pytest.raises(UnreadablePlan, match="no timestamps"):
        follow(PLAN.replace("7 days", "7 steps"), view_of(weekly(28), 28, freq=None))


values = st.floats(allow_nan=False, allow_infinity=False).map(lambda value: value + 0.0)
sizes = values.filter(bool)
CYCLES = {"D": ("weekday", 7), "h": ("clock", 1440), "MS": ("month", 12), "QE": ("quarter", 4), None: ("position", 9)}


@st.composite
def plans(draw, freq, horizon):
    width = draw(st.integers(1, max(1, horizon // 2)))
    starts = sorted(draw(st.sets(st.integers(0, horizon - width), max_size=4)))
    legs = []
    for first, last in pairwise(starts):
        size = draw(values)
        legs.append(
            Leg((first, first + width), (last, last + width), size, size > -100 and size != 0 and draw(st.booleans()))
        )
    cycle, length = CYCLES[freq]
    patterns = []
    groups = [[(0, 1, 2, 3, 4), (5, 6)], [tuple(range(7))], [(0, 2), (6,)]] if cycle == "clock" else [[()]]
    for days in draw(st.sampled_from([[], *groups])):
        slots = tuple(sorted(draw(st.sets(st.integers(0, length - 1), min_size=1, max_size=6))))
        stated = tuple(draw(sizes) for _ in slots)
        patterns.append(Pattern(cycle, slots, stated, draw(st.booleans()), days, length if freq is None else 1))
    edges = sorted(draw(st.sets(st.integers(0, horizon), max_size=6))) if freq else []
    effects = [
        Effect(wording.event_name(draw(st.text())), period, draw(sizes), draw(st.booleans()))
        for period in zip(edges[::2], edges[1::2], strict=False)
    ]
    floor, average = sorted([draw(values), draw(values)])
    return Plan(average, tuple(legs), tuple(patterns), tuple(effects), draw(st.sampled_from([None, floor])))


@pytest.mark.parametrize("freq", CYCLES)
@given(
    data=st.data(), horizon=st.integers(1, 60), names=st.lists(st.text(), min_size=1, max_size=2), full=st.booleans()
)
def test_when_any_plan_is_written_and_read_then_it_is_the_same_plan(freq, data, horizon, names, full):
    timeline = Timeline.of(view_of(np.arange(5.0), horizon, freq))
    written = [data.draw(plans(freq, horizon)) for _ in names]
    notes = wording.Notes("It rose 9%.", "", "No reason.") if full else None
    sections = [wording.section(name, plan, timeline, notes) for name, plan in zip(names, written, strict=True)]
    assert read("\n\n".join([wording.title(timeline), *sections]), names, timeline) == written
