import json
import random
import re

import numpy as np
import pytest
from scipy.stats import spearmanr

from tests.reports.folders import constructed, judged, record, records
from tfrbench.protocol import ASSISTED, HELDOUT, REFERENCE
from tfrbench.reports.metrics import CELLS, compute_metrics


def heldout(windows, seed=0):
    return compute_metrics(iter(windows), HELDOUT, seed)


def test_when_windows_fail_then_rates_count_them_and_means_do_not():
    windows = [
        record(0, 0.5, baseline_mase=2.0),
        record(1, 1.0, baseline_mase=0.5),
        record(2, status="failed", baseline_mase=0.5),
        record(3, status="rejected"),
        record(4, status="unscored"),
    ]
    metrics = heldout(windows)
    assert [metrics[name] for name in ("windows", "scored", "failed", "rejected", "unscored")] == [5, 2, 1, 1, 1]
    assert metrics["success_rate"] == pytest.approx(1 / 3)  # a MASE of exactly 1 is no success
    assert metrics["baseline_success_rate"] == pytest.approx(2 / 3)
    assert (metrics["mase_mean"], metrics["baseline_mase_mean"]) == (0.75, 1.25)
    assert metrics["skill"] == pytest.approx(1 - (0.5 + 1 + 0.5) / (2 + 0.5 + 0.5))


def test_when_volumes_differ_then_wape_and_bias_are_ratios_of_sums():
    totals = [(-10, 10, 100), (1, 5, 1)]
    names = ("error", "absolute_error", "absolute_outcome")
    metrics = heldout([record(n, totals=dict(zip(names, one, strict=True))) for n, one in enumerate(totals)])
    assert (metrics["wape"], metrics["bias"]) == pytest.approx((15 / 101, -9 / 101))


def test_when_records_come_in_any_order_then_every_figure_is_identical():
    rng = np.random.default_rng(0)
    windows = [
        judged(step, float(rng.lognormal()), int(rng.integers(1, 6))) | {"series": name, "id": f"{name}{step}"}
        for name in "abc"
        for step in range(40)
    ]
    windows[7]["usage"], windows[90]["usage"], windows[30]["usage"] = {"x": 0.1}, {"y": 1, "x": 1e17}, {"x": -1e17}
    shuffled = random.Random(1).sample(windows, len(windows))
    assert json.dumps(heldout(shuffled)) == json.dumps(heldout(windows))
    assert heldout(shuffled)["mase_mean"] == np.mean([window["mase"] for window in windows])
    assert heldout(windows, seed=1)["mase_mean_low"] != heldout(windows)["mase_mean_low"]


@pytest.mark.parametrize("label", [HELDOUT, ASSISTED, REFERENCE])
@pytest.mark.parametrize("status", [None, "rejected", "unscored"])
def test_when_nothing_is_scored_then_there_are_only_counts(label, status):
    windows = records([1] * 12, status=status) if status else []
    assert set(compute_metrics(windows, label, 0)) == {"windows", "scored", "rejected", "failed", "unscored"}


def test_when_every_window_fails_then_success_is_zero_and_there_is_no_mase_or_skill():
    metrics = heldout(records([1] * 12, status="failed"))
    assert metrics["success_rate"] == 0
    assert not {"mase_mean", "skill", "wape"} & set(metrics)


def test_when_a_figure_does_not_apply_then_it_is_absent():
    metrics = heldout(records([0.5] * 12, totals={"error": 1, "absolute_error": 1, "absolute_outcome": 0}))
    assert not [name for name in metrics if re.match("s_|cell|claims|judge|wape|bias|accept|chance", name)]


def test_when_reasoning_is_judged_then_each_window_with_reasoning_falls_in_one_cell():
    scores = [(0.9, 4), (0.9, 5), (0.9, 3), (1.0, 4), (1.0, 3), (2.0, 1), (3.0, 2), (0.1, None)]
    windows = [judged(step, *pair) for step, pair in enumerate(scores)]
    metrics = heldout([*windows, record(20), record(21, status="failed")])
    assert [metrics[f"cell_{name}"] * 8 for name in CELLS] == [2, 1, 1, 3, 1]
    assert (metrics["s_coverage"], metrics["s_mean"]) == pytest.approx((7 / 8, 22 / 7))
    assert metrics["s_mase_correlation"] == pytest.approx(spearmanr(*zip(*scores[:-1], strict=True)).statistic)


def test_when_s_never_varies_then_there_is_no_correlation():
    assert "s_mase_correlation" not in heldout([judged(step, step / 10, 5) for step in range(20)])


def test_when_a_trace_makes_no_claim_then_it_lowers_the_count_and_not_the_share_upheld():
    windows = [judged(0, 1, 5, claims=[{}] * 4, claims_upheld=0.25), judged(1, 1, None, claims=[], claims_upheld=None)]
    metrics = heldout(windows)
    assert (metrics["claims_upheld"], metrics["claims_per_window"]) == (0.25, 2)


def test_when_verdicts_are_unreadable_then_they_lower_coverage_and_not_the_mean():
    def verdicts(*scores):
        known = [score for score in scores if score]
        read = {"mean": np.mean(known) if known else None, "scores": list(scores)}
        return {"domain_relevance": read, "forecasting_correctness": {"mean": None, "scores": []}}

    repeats = [(4, 2), (5, None), (None, None), (3, 4)]
    metrics = heldout([judged(step, 1, 4, dimensions=verdicts(*scores)) for step, scores in enumerate(repeats)])
    assert metrics["judge_domain_relevance_mean"] == pytest.approx((3 + 5 + 3.5) / 3)
    assert metrics["judge_domain_relevance_coverage"] == 0.75
    assert metrics["judge_domain_relevance_std"] == pytest.approx(np.std([4, 3], ddof=1))
    assert metrics["judge_forecasting_correctness_coverage"] == 0
    assert "judge_forecasting_correctness_mean" not in metrics


def test_when_references_are_built_then_acceptance_is_cumulative_and_stands_beside_chance():
    windows = [
        constructed(0, 0.5, accepted=True, chance=0.4),
        constructed(1, 1.5, 0.9, accepted=True, chance=1.0),
        constructed(2, 1.5, 0.9, accepted=False, chance=1.2),  # its summary failed
        constructed(3, 1.5, 1.4, 1.3, accepted=False, chance=1.1),
        record(4, status="failed"),
    ]
    metrics = compute_metrics(windows, REFERENCE, 0)
    assert [metrics[f"acceptance_by_round_{number}"] for number in (1, 2, 3)] == [0.2, 0.4, 0.4]
    assert [metrics[f"{name}_rate"] for name in ("acceptance", "success", "first_try", "chance")] == [
        0.4,
        0.6,
        0.2,
        0.2,
    ]
    assert (metrics["success_lead_over_chance"], metrics["acceptance_lead_over_chance"]) == (0.4, 0.2)


def test_when_the_lead_over_chance_is_steady_then_its_paired_interval_excludes_zero_though_the_rates_overlap():
    rng = np.random.default_rng(0)
    easy = np.repeat(rng.random(20) < 0.5, 10)
    windows = [
        constructed(step, 0.5 if won else 2, accepted=won, chance=0.5 if lucky else 2)
        for step, lucky in enumerate(easy)
        for won in [bool(lucky or step % 5 == 0)]
    ]
    metrics = compute_metrics(windows, REFERENCE, 0)
    assert metrics["acceptance_rate_low"] < metrics["chance_rate_high"]
    assert metrics["acceptance_lead_over_chance_low"] > 0


def test_when_an_agent_names_its_usage_freely_then_keys_are_safe_for_mlflow_and_stay_apart():
    usage = {"tool calls": 1, "tool/calls": 10, "$ (é)\n": 100, "x" * 400: 1000}
    metrics = heldout(records([1, 1], usage=usage, events_withheld=3))
    assert sorted(value for name, value in metrics.items() if name.startswith("usage_")) == [2, 20, 200, 2000]
    assert all(re.fullmatch(r"[\w.-]{1,250}", name) for name in metrics)
    assert metrics["events_withheld"] == 6


def test_when_errors_overflow_then_what_is_stored_is_still_finite():
    json.dumps(heldout(records([1e308] * 30)), allow_nan=False)
