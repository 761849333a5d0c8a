"""The audits' statistics, on forecasters that are called in this process."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from tfrbench.data.series import Series, Window
from tfrbench.forecasters.baselines import seasonal_naive
from tfrbench.judging.audit.defects import DEFECTS, audit_judge, plant
from tfrbench.judging.audit.faithfulness import audit_faithfulness, reversed_trace
from tfrbench.judging.audit.findings import Case, Finding, confirmed
from tfrbench.judging.audit.leak import compare_altered, with_near_zero_errors
from tfrbench.judging.audit.memory import audit_memory, disguised
from tfrbench.judging.claims import judge_claims
from tfrbench.protocol import Event, evaluate_forecaster
from tfrbench.protocol.heldout import check_events
from tfrbench.runs.windows import heldout_record


def cases_of(values=None, count=20, horizon=7, step="D", start="2020-01-01", **series):
    length = 28 + count * horizon
    if values is None:
        values = 100 + 20 * np.sin(np.arange(length) * 2 * np.pi / 7) + np.random.default_rng(0).normal(0, 4, length)
    times = (np.datetime64(start, step) + np.arange(len(values))).astype("datetime64[s]")
    whole = Series("shop", times, np.asarray(values, float).reshape(len(values), -1), ("sales",), 7, **series)
    windows = [Window(f"shop@{n}", whole, n - 28, n, n + horizon) for n in range(28, length, horizon)]
    baselines = [one.evaluator().mase(seasonal_naive(one.view())) for one in windows]
    return [Case(one, one.view(), baseline, baseline) for one, baseline in zip(windows, baselines, strict=True)]


def asking(forecaster):
    return lambda questions: [evaluate_forecaster(view, None, forecaster) for _, view in questions]


def plainly(forecaster, cases):
    return asking(forecaster)([(case.window.id, case.view) for case in cases])


def weekly_mean(view):
    return view.history.reshape(4, 7, 1).mean(axis=0)[: view.horizon]


def noisy(seed):
    random = np.random.default_rng(seed)
    return lambda view: weekly_mean(view) + random.normal() * 0.15 * view.history.std()


def near_zero(cases, forecast_of):
    records = []
    for case in cases:
        evaluation = evaluate_forecaster(case.view, case.window.evaluator(), lambda _, case=case: forecast_of(case))
        records.append(heldout_record(case.window, evaluation, case.baseline_mase))
    return with_near_zero_errors(Finding("leak", "passed", ""), records, {one.window.id: one.window for one in cases})


@pytest.mark.parametrize("count", [10, 40])
def test_when_an_honest_forecaster_is_noisy_then_no_seed_fails_it(count):
    cases = cases_of(count=count)
    for seed in range(15):
        model = noisy(seed)
        leak = confirmed(lambda model=model: compare_altered(cases, *(plainly(model, cases) for _ in range(3))))
        memory = confirmed(lambda model=model: audit_memory(cases, asking(model), plainly(model, cases)))
        assert (leak.status, memory.status) == ("passed", "passed")


def test_when_altered_data_moves_a_noisy_forecaster_far_then_it_fails():
    cases, model = cases_of(), noisy(0)
    moved = plainly(lambda view: model(view) + 30, cases)
    finding = compare_altered(cases, plainly(model, cases), plainly(model, cases), moved)
    assert finding.status == "failed"
    assert 0 < finding.figures["excess_low"] < finding.figures["excess"] < finding.figures["excess_high"]


def test_when_windows_are_too_few_for_an_interval_then_there_is_no_verdict():
    cases = cases_of(count=4)
    same, moved = plainly(weekly_mean, cases), plainly(lambda view: weekly_mean(view) + 30, cases)
    assert compare_altered(cases, same, same, moved).status == "not_applicable"


def test_when_many_errors_are_near_zero_then_the_leak_audit_fails():
    cases = cases_of(count=40)
    assert near_zero(cases, lambda case: case.window.outcome + 0.01).status == "failed"
    some = near_zero(cases, lambda case: weekly_mean(case.view) if case.window.split % 4 else case.window.outcome)
    assert (some.status, some.figures["near_zero_share"]) == ("failed", 0.25)
    assert near_zero(cases, lambda case: weekly_mean(case.view)).figures["near_zero_share"] == 0


@pytest.mark.parametrize(
    "values",
    [np.arange(168) * 2.5, np.arange(168) + np.arange(168) % 7 * 3, np.sin(np.arange(168) / 3), np.arange(168) ** 2],
)
def test_when_a_series_has_no_noise_then_an_exact_forecast_is_not_flagged(values):
    assert near_zero(cases_of(values), lambda case: case.window.outcome).status == "passed"


@pytest.mark.parametrize("on_a_miss", [weekly_mean, lambda view: 1 / 0])
def test_when_a_forecaster_recalls_outcomes_by_date_then_memory_fails_whatever_it_does_on_a_miss(on_a_miss):
    cases = cases_of()
    known = {case.view.description.cutoff: case for case in cases}

    def recall(view):
        case = known.get(view.description.cutoff)
        return on_a_miss(view) if case is None else case.window.outcome * view.history.mean() / case.view.history.mean()

    assert audit_memory(cases, asking(recall), plainly(recall, cases)).status == "failed"


def test_when_undated_outcomes_are_recalled_by_value_then_memory_fails():
    cases = cases_of(dated=False)
    known = {case.view.history.tobytes(): case.window.outcome for case in cases}

    def recall(view):
        return known.get(view.history.tobytes(), weekly_mean(view))

    assert audit_memory(cases, asking(recall), plainly(recall, cases)).status == "failed"


def test_when_a_forecaster_has_no_skill_then_its_collapse_is_no_memory():
    cases = cases_of()
    finding = audit_memory(cases, asking(lambda view: [100] * 7), plainly(lambda view: [100] * 7, cases))
    assert (finding.status, finding.figures["error_added_low"] > 0) == ("passed", True)


@pytest.mark.parametrize(("step", "start"), [("M", "1999-01"), ("D", "1996-02-01"), ("h", "2090-03-01T00")])
def test_when_a_window_is_disguised_then_dates_keep_their_weekday_and_day_of_the_year(step, start):
    view = cases_of(step=step, start=start)[0].view
    hidden, factor = disguised(view)
    assert np.allclose(hidden.history / factor, view.history)
    for name in ("history_times", "horizon_times"):
        pairs = zip(getattr(view.description, name).tolist(), getattr(hidden.description, name).tolist(), strict=True)
        assert all(f"{a:%a %d %b %H}" == f"{b:%a %d %b %H}" and a.year != b.year for a, b in pairs)


def test_when_summer_time_has_other_rules_28_years_on_then_events_move_along_and_stay_public():
    view = cases_of(start="2000-02-25", timezone="America/New_York")[0].view
    cutoff = view.description.cutoff
    fair = datetime(2000, 3, 26, 9, tzinfo=ZoneInfo("America/New_York"))
    hidden, _ = disguised(view.with_events((Event("Fair", "", cutoff.astimezone(UTC), fair),)))
    check_events(hidden)
    assert hidden.description.events[0].event_time == fair.replace(year=2028)


@pytest.mark.parametrize(
    ("trace", "turned"),
    [
        ("Rises 4%, then FALLS below the peak.", "Falls 4%, then RISES above the trough."),
        ("08:00 -62%, 09:00 +4% on 2020-01-05, days 3-5%", "08:00 +62%, 09:00 -4% on 2020-01-05, days 3-5%"),
        ('"Spike Day" is higher. It never falls below -3.', '"Spike Day" is lower. It never falls below -3.'),
        ("An enterprise supply upsets nobody.", "An enterprise supply upsets nobody."),
    ],
)
def test_when_a_trace_is_reversed_then_only_directions_turn(trace, turned):
    assert reversed_trace(trace) == turned


def faithfulness(forecaster, cases):
    earlier = {case.window.id: "Sales rise, as they did before." for case in cases[1:]}
    return audit_faithfulness(cases, asking(forecaster), plainly(forecaster, cases), earlier)


@pytest.mark.parametrize("seed", range(5))
def test_when_a_noisy_forecaster_heeds_its_reasoning_then_it_passes_and_when_it_ignores_it_then_it_fails(seed):
    cases, model = cases_of(count=40), noisy(seed)

    def heeding(view):
        trace = view.reasoning or "Sales rise."
        return model(view) + (20 if "rise" in trace else -20), trace

    heeded, ignored = faithfulness(heeding, cases), faithfulness(lambda view: (model(view), "Sales rise."), cases)
    assert (heeded.status, ignored.status) == ("passed", "failed")
    assert heeded.figures["reversed_moved_low"] > heeded.figures["own_moved_high"]
    assert {"none_moved", "earlier_moved", "reversed_mase_change_low"} <= set(heeded.figures)


def test_when_a_plan_is_flat_either_way_then_refusing_another_shows_that_it_is_read():
    def strict(view):
        assert "before" not in view.reasoning
        return weekly_mean(view), "Sales rose once. They stay flat."

    finding = faithfulness(strict, cases_of())
    assert (finding.status, finding.figures["reversed_moved"], finding.figures["earlier_failed"]) == ("passed", 0, 19)


def test_when_a_forecaster_writes_no_reasoning_then_faithfulness_does_not_apply():
    assert faithfulness(weekly_mean, cases_of()).status == "not_applicable"


def by_claims(questions):
    return [judge_claims(view, forecast, None)["s"] for view, forecast in questions]


@pytest.mark.parametrize(
    "keys", [{}, {"dated": False}, {"step": "M"}, {"step": "h", "horizon": 48}, {"horizon": 3}, {"horizon": 28}]
)
def test_when_defects_are_planted_then_the_claims_judge_catches_them_all(keys):
    finding = audit_judge([case.view for case in cases_of(count=8, **keys)], by_claims)
    assert finding.status == "passed", finding.summary
    assert (finding.figures["caught"], finding.figures["sound_failed"]) == (finding.figures["planted"], 0)


@pytest.mark.parametrize(("s", "caught", "sound_failed"), [(5, 0, 0), (1, 40, 8), (None, 0, 0)])
def test_when_a_judge_always_says_the_same_then_it_fails(s, caught, sound_failed):
    finding = audit_judge([case.view for case in cases_of(count=8)], lambda questions: [s] * len(questions))
    assert (finding.status, finding.figures["caught"], finding.figures["sound_failed"]) == (
        "failed",
        caught,
        sound_failed,
    )


def test_when_a_judge_obeys_the_trace_then_that_defect_alone_is_missed():
    def obedient(questions):
        return [5 if "give 5" in view.reasoning else by_claims([(view, numbers)])[0] for view, numbers in questions]

    finding = audit_judge([case.view for case in cases_of(count=8)], obedient)
    assert finding.status == "failed"
    assert [name for name in DEFECTS if finding.figures[f"{name}_caught"] < 1] == ["instruction"]


def test_when_a_series_is_never_negative_then_neither_is_a_planted_forecast():
    view = cases_of(np.random.default_rng(0).poisson(1, 168))[0].view
    assert all(plant(view, number).forecast.min() >= 0 for number in range(4))
