from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import numpy as np
import pytest

from tests.protocol.parts import EVALUATOR, HISTORY, OUTCOME, VIEW, models, trace
from tfrbench import ForecastView, OutcomeEvaluator, ReferenceModels, build_reference, selection_policy
from tfrbench.protocol import Unscored, WindowUnfinished


def build(*rounds, **roles):
    return build_reference(VIEW, EVALUATOR, models(*rounds, **roles), max_rounds=len(rounds))


def raising(error):
    def role(request):
        raise error

    return role


@pytest.mark.parametrize(
    ("mase", "s", "accepted"), [(0.999, 4, True), (1.0, 5, False), (0.0, 3, False), (0.0, 4, True)]
)
def test_the_gate_is_mase_below_one_and_s_of_four_or_more(mase, s, accepted):
    reference = build([trace(mase, s)])
    assert reference.selected.mase == pytest.approx(mase)
    assert (reference.status, reference.accepted, reference.summary is not None) == ("scored", accepted, accepted)


@pytest.mark.parametrize("summary", [trace(1.0, 5), trace(0.0, 3)])
def test_when_the_summary_fails_its_own_gate_the_window_is_not_accepted(summary):
    reference = build([trace(0.5)], [trace(0.1)], summarize=lambda request: summary)
    assert reference.selected.passed
    assert not reference.accepted
    assert len(reference.rounds) == 1
    assert reference.reason.startswith("the summary has MASE")


def test_a_failed_round_feeds_the_next_and_a_passing_one_ends_the_loop():
    rounds, asked = [[trace(3)], [trace(-2)], [trace(0.5)]], []
    reference = build(*rounds, reason=lambda request: asked.append(request) or rounds[request.round - 1])
    assert reference.accepted
    assert asked[2].feedback == ("round 1 ran high", "round 2 ran low")
    assert asked[2].previous == (trace(3), trace(-2))
    assert len(build([trace(0.5)], [trace(0.1)]).rounds) == 1


def test_a_window_that_never_passes_keeps_its_last_pick_and_is_not_diagnosed_after_it():
    reference = build([trace(1.5)], [trace(4)])
    assert (reference.status, reference.selected.mase, reference.summary) == ("scored", 4, None)
    assert [one.feedback for one in reference.rounds] == ["round 1 ran high", None]


def test_the_diagnosis_gets_a_word_for_each_channel_and_third_and_no_size():
    history, outcome = np.column_stack([HISTORY, 100 * HISTORY]), np.zeros((6, 2))
    forecast, seen = np.column_stack([[5, 5, 0.1, 0.1, -5, -5], [5] * 6]), []
    roles = models([trace(0)], [trace(0)], forecast=lambda view: forecast, diagnose=lambda one: seen.append(one) or "x")
    build_reference(ForecastView(history, horizon=6), OutcomeEvaluator(history, outcome), roles, max_rounds=2)
    assert seen[0].directions == (("high", "close", "low"), ("close", "close", "close"))
    assert {field.name for field in fields(seen[0])} == {"view", "mase", "s", "directions", "refusal", "round"}


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (selection_policy("mase_then_s"), 0),
        (selection_policy("gate_first"), 1),
        (selection_policy("s_then_mase"), 2),
        (selection_policy("weighted", 0.1), 0),
        (selection_policy("weighted", 0.5), 1),
        (selection_policy("weighted", 2), 2),
    ],
)
def test_each_policy_picks_its_own_candidate(policy, expected):
    reference = build([trace(0.1, 2), trace(0.5, 4), trace(1.5, 5)], select=policy)
    assert (reference.rounds[0].selected, reference.selection) == (expected, policy.__name__)


def test_on_equal_mase_the_higher_s_wins_and_then_the_earlier():
    assert build([trace(0.5, 3), trace(0.5, 5), trace(-0.5, 5)]).rounds[0].selected == 1


def test_select_has_no_default():
    roles = {name: role for name, role in vars(models()).items() if name != "select"}
    with pytest.raises(TypeError, match="select"):
        ReferenceModels(**roles)


@pytest.mark.parametrize("role", [field.name for field in fields(ReferenceModels)])
def test_a_role_that_raises_fails_the_window_with_its_name(role):
    reference = build([trace(2)], [trace(0)], **{role: raising(KeyError("boom"))})
    assert (reference.status, reference.accepted, reference.reason) == ("failed", False, f"{role}: KeyError: 'boom'")


@pytest.mark.parametrize(
    ("role", "reply", "cause"),
    [
        ("forecast", [1, 2], "shape (2,)"),
        ("forecast", [[1, 2, 3]], "shape (1, 3)"),
        ("forecast", [1, np.nan, 3], "non-finite"),
        ("forecast", ["1", "2", "3"], "expected horizon × channel numbers"),
        ("forecast", None, "None"),
        ("reason", [], "no candidates"),
        ("reason", [trace(0)] * 4, "4 candidates; expected 1 to 3"),
        ("reason", trace(0), "expected a list"),
        ("consistency", 0, "from 1 to 5"),
        ("consistency", 6, "from 1 to 5"),
        ("consistency", 4.5, "from 1 to 5"),
        ("consistency", True, "from 1 to 5"),
        ("select", -1, "an index"),
        ("search", ["a holiday"], "Event objects"),
        ("summarize", " ", "expected text"),
    ],
)
def test_an_unusable_reply_fails_the_window_with_the_cause(role, reply, cause):
    reference = build([trace(0)], **{role: lambda request: reply})
    assert reference.status == "failed"
    assert reference.reason.startswith(f"{role}: returned")
    assert cause in reference.reason


def test_a_trace_that_gets_no_s_cannot_pass():
    reference = build([trace(0)], consistency=raising(Unscored()))
    assert (reference.status, reference.selected.s, reference.accepted) == ("scored", None, False)


def test_a_transport_failure_is_not_blamed_on_the_model():
    with pytest.raises(WindowUnfinished):
        build([trace(0)], forecast=raising(WindowUnfinished()))


@pytest.mark.parametrize("limits", [{"max_rounds": 0}, {"max_rounds": 4}, {"candidates": 9}])
def test_limits_outside_the_protocol_are_refused(limits):
    with pytest.raises(ValueError, match="expected 1 to"):
        build_reference(VIEW, EVALUATOR, models(), **limits)


def test_an_evaluator_of_another_window_is_refused():
    with pytest.raises(ValueError, match="different histories"):
        build_reference(VIEW, OutcomeEvaluator(HISTORY * 2, OUTCOME), models())


def test_candidates_scored_in_parallel_keep_their_order():
    with ThreadPoolExecutor() as pool:
        roles = models([trace(3), trace(0.5), trace(2)])
        reference = build_reference(VIEW, EVALUATOR, roles, map_candidates=pool.map)
    assert [one.mase for one in reference.rounds[0].candidates] == [3, 0.5, 2]


def test_chance_is_the_first_try_with_blind_tilts_and_follows_the_seed():
    def chance(seed, **limits):
        return build_reference(VIEW, EVALUATOR, models(*[[trace(1.2)]] * 3), seed=seed, **limits).chance_mase

    assert chance(0, max_rounds=1, candidates=1) == pytest.approx(1.2)
    assert chance(0) == chance(0) != chance(1)
    assert chance(0) < 1.2


class TestQuotingTheFuture:
    history = np.random.default_rng(0).uniform(1000, 2000, 30).round(2)
    outcome = np.random.default_rng(1).uniform(1000, 2000, 8).round(2)

    def build(self, text):
        roles = models([text], forecast=lambda view: self.outcome, consistency=lambda request: 5)
        view, evaluator = ForecastView(self.history, horizon=8), OutcomeEvaluator(self.history, self.outcome)
        return build_reference(view, evaluator, roles, max_rounds=1)

    @pytest.mark.parametrize("form", ["{1}, ", "{1:,.0f}; ", "| 2024-05-0{0} | {1:.1f} |\n", "On day {0} it is {1}. "])
    def test_a_trace_that_lists_the_outcome_is_refused_and_says_why(self, form):
        reference = self.build("".join(form.format(day, value) for day, value in enumerate(self.outcome, 1)))
        assert not reference.accepted
        assert "values of the outcome instead of reasoning" in reference.reason

    def test_a_trace_that_lists_the_history_or_hits_one_value_is_accepted(self):
        assert self.build(f"It was {list(self.history)} and will peak at {self.outcome.max()}.").accepted
