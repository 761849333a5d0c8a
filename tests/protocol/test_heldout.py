import gc
from dataclasses import FrozenInstanceError, fields, replace
from datetime import UTC, datetime, timedelta, timezone
from types import FunctionType, ModuleType

import numpy as np
import pandas as pd
import pytest

from tests.protocol.parts import EVALUATOR, HISTORY, OUTCOME, VIEW, models, trace
from tfrbench import (
    Description,
    Event,
    ForecastView,
    OutcomeEvaluator,
    ReferenceModels,
    build_reference,
    evaluate_forecaster,
)
from tfrbench.data.series import Series, Window

DAYS = np.arange("2024-06-20", "2024-07-03", dtype="datetime64[D]")
CUTOFF = datetime(2024, 6, 29, tzinfo=UTC)


def view_with(published_at):
    event = Event("a holiday", "", published_at, datetime(2024, 7, 1, tzinfo=UTC))
    return ForecastView(HISTORY, "", 3, Description(history_times=DAYS[:10], horizon_times=DAYS[10:], events=(event,)))


def test_the_forecaster_is_called_once_even_when_it_does_badly():
    calls = []
    result = evaluate_forecaster(VIEW, EVALUATOR, lambda view: calls.append(view) or OUTCOME + 7)
    assert (len(calls), result.mase, result.label) == (1, 7, "one_shot_heldout_prediction")


@pytest.mark.parametrize("reply", [(OUTCOME, "it rises"), {"forecast": list(OUTCOME), "reasoning": "it rises"}])
def test_reasoning_can_come_with_the_numbers(reply):
    result = evaluate_forecaster(VIEW, EVALUATOR, lambda view: reply)
    assert (result.mase, result.reasoning, result.forecast.shape) == (0, "it rises", (3, 1))


@pytest.mark.parametrize(
    ("forecaster", "cause"),
    [
        (lambda view: 1 / 0, "ZeroDivisionError"),
        (lambda view: exit(3), "SystemExit"),
        (lambda view: [1, 2, 3, 4], "shape (4,)"),
        (lambda view: [1, 2, np.inf], "non-finite"),
        (lambda view: np.ma.masked_all(3), "masked"),
        (lambda view: {"prediction": OUTCOME}, "expected 'forecast'"),
        (lambda view: view.history.fill(0), "read-only"),
    ],
)
def test_a_faulty_forecaster_fails_its_window(forecaster, cause):
    result = evaluate_forecaster(VIEW, EVALUATOR, forecaster)
    assert (result.status, result.mase) == ("failed", None)
    assert cause in result.reason


def test_with_no_outcome_the_forecast_is_kept_unscored():
    result = evaluate_forecaster(VIEW, None, lambda view: OUTCOME)
    assert (result.status, result.mase, result.forecast.ravel().tolist()) == ("unscored", None, [10, 11, 12])


@pytest.mark.parametrize(
    "published",
    [CUTOFF + timedelta(seconds=1), datetime(2024, 6, 28, 23, tzinfo=timezone(timedelta(hours=-5))), None],
)
def test_news_not_public_by_the_cutoff_is_refused_before_the_call(published):
    with pytest.raises(ValueError, match="published by the cutoff"):
        evaluate_forecaster(view_with(published), EVALUATOR, lambda view: pytest.fail("it was called"))


@pytest.mark.parametrize("published", [CUTOFF, datetime(2023, 1, 1, tzinfo=UTC)])
def test_a_future_holiday_announced_by_the_cutoff_passes(published):
    result = evaluate_forecaster(
        view_with(published), EVALUATOR, lambda view: (OUTCOME, view.description.events[0].text)
    )
    assert result.reasoning == "a holiday"


def test_an_event_without_a_time_zone_is_refused():
    with pytest.raises(ValueError, match="time zone"):
        Event("x", "", datetime(2024, 1, 1), CUTOFF)


def test_a_pandas_index_keeps_its_zone():
    times = pd.date_range("2024-01-01", periods=10, freq="h", tz="Asia/Tokyo")
    description = Description(history_times=times)
    assert description.cutoff == datetime(2024, 1, 1, 0, tzinfo=UTC)
    assert str(description.history_times[-1]) == "2024-01-01T09:00:00"


def test_a_reference_is_refused_as_a_forecasters_input():
    reference = build_reference(VIEW, EVALUATOR, models([trace(0)]))
    for view in (reference, VIEW.with_reasoning(reference.summary.reasoning)):
        with pytest.raises(ValueError, match="picked by outcome"):
            evaluate_forecaster(view, EVALUATOR, lambda view: OUTCOME)


def test_a_view_is_frozen_and_has_four_fields():
    assert [field.name for field in fields(VIEW)] == ["history", "reasoning", "horizon", "description"]
    with pytest.raises(FrozenInstanceError):
        VIEW.horizon = 9


def reachable_numbers(root):
    """Every float that attributes, containers, closures and arrays' bases lead to."""
    seen, waiting, numbers = set(), [root], set()
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, type | ModuleType):
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray):
            numbers |= set(item.ravel().tolist()) if item.dtype.kind == "f" else set()
            waiting.append(item.base)
        elif isinstance(item, float):
            numbers.add(item)
        else:
            waiting += (item.__closure__ or ()) if isinstance(item, FunctionType) else gc.get_referents(item)
    return numbers


def test_no_outcome_can_be_reached_from_anything_handed_to_a_callback():
    secret = [123.456, 234.567, 345.678]
    window = Window("w", Series("s", DAYS.astype("datetime64[s]"), np.c_[[*HISTORY, *secret]], ("y",)), 0, 10, 13)
    assert set(secret) <= reachable_numbers(window.history), "the search must find a slice's base"
    handed = {}

    def spying(name, role):
        return lambda request: handed.setdefault(name, []).append(request) or role(request)

    roles = models(
        [trace(0)], [trace(1)], forecast=lambda view: np.array(secret) + (9 if "0" in view.reasoning else 0.5)
    )
    roles = replace(roles, **{name: spying(name, role) for name, role in vars(roles).items()})
    assert build_reference(window.view(), window.evaluator(), roles).accepted
    evaluate_forecaster(window.view(), window.evaluator(), spying("forecaster", lambda view: OUTCOME))

    assert set(handed) == {field.name for field in fields(ReferenceModels)} | {"forecaster"}
    assert not set(secret) & reachable_numbers(handed)
    assert not any(str(value) in repr(handed) + repr(OutcomeEvaluator(HISTORY, secret)) for value in secret)


def test_events_reach_constructions_forecast_only_through_the_trace():
    view, seen = view_with(CUTOFF), []
    roles = models([trace(0)], search=lambda _: view.description.events, forecast=lambda v: seen.append(v) or OUTCOME)
    assert build_reference(view, EVALUATOR, roles).rounds[0].events == view.description.events
    assert [one.description.events for one in seen] == [(), ()]
