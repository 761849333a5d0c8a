"""`metrics.json`: a run's figures as flat, finite numbers. What does not apply is absent."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from math import isfinite, nan
from typing import TypeAlias

import numpy as np

from ..protocol import REFERENCE, Array
from ..protocol.roles import PASSING_S
from ..runs.records import WindowRecord
from .intervals import Bootstrap, Estimate, estimate, ratio_residuals, relative_change
from .table import DIMENSIONS, STATUSES, WindowTable, read_table

Figures: TypeAlias = Iterator[tuple[str, Estimate | float | None]]

CELLS = ("accurate_consistent", "accurate_inconsistent", "inaccurate_consistent", "inaccurate_inconsistent", "unscored")
_LONGEST_KEY = 250  # MLflow's limit


def compute_metrics(records: Iterable[WindowRecord], label: str, seed: int) -> dict[str, float]:
    """The figures of a run with this label, whatever the records' order. Intervals are `<name>_low` and `_high`."""
    return table_metrics(read_table(records), label, seed)


def table_metrics(table: WindowTable, label: str, seed: int) -> dict[str, float]:
    tried = table.where(~table.having("rejected"))
    resamples = tried.bootstrap(seed)
    own = _construction if label == REFERENCE else _cells
    with np.errstate(all="ignore"):  # a 0 ÷ 0 is a figure that does not apply
        figures = [*_counts(table), *_accuracy(tried, resamples), *_reasoning(tried, resamples), *own(tried, resamples)]
    flat: dict[str, float | None] = {}
    for name, figure in figures:
        if isinstance(figure, Estimate):
            flat |= {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}
        else:
            flat[name] = figure
    return {name: value for name, value in flat.items() if value is not None and isfinite(value)}


def stored(metrics: Mapping[str, float], name: str) -> Estimate | None:
    """A figure and its interval, read back."""
    return Estimate(metrics[name], metrics.get(f"{name}_low"), metrics.get(f"{name}_high")) if name in metrics else None


def relative_error(errors: Array, baseline_errors: Array) -> Array:
    """fev's: error ÷ the baseline's, clipped to [0.01, 100]. Two errors of zero are equal."""
    with np.errstate(all="ignore"):
        return np.clip(np.where(errors == baseline_errors, 1, errors / baseline_errors), 0.01, 100)


def cells(table: WindowTable) -> Array:
    """Each window's index in `CELLS`; NaN unless it is scored and has reasoning."""
    cell = np.where(np.isnan(table["s"]), 4, 2 * (table["mase"] >= 1) + (table["s"] < PASSING_S))
    return np.where(table.having("scored") & (table["reasoned"] == 1), cell, nan)


def ranks(values: Array) -> Array:
    """1 for the least; ties share the mean of their ranks."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[index])


def _counts(table: WindowTable) -> Figures:
    yield "windows", len(table)
    for status in STATUSES:
        yield status, int(table.having(status).sum())
    if "events_withheld" in table.columns:
        yield "events_withheld", int(np.nansum(table["events_withheld"]))
    taken: set[str] = set()
    for column in table.columns:
        if column.startswith("usage:"):
            name = re.sub(r"[^\w.-]", "_", column)[: _LONGEST_KEY - 10]
            name = f"{name}_{len(taken) + 1}" if name in taken else name
            taken.add(name)
            yield name, float(np.nansum(table[column]))


def _accuracy(table: WindowTable, resamples: Bootstrap) -> Figures:
    scored, counted = table.having("scored"), table.having("scored", "failed")
    baseline = np.where(counted, table["baseline_mase"], nan)
    for prefix, mase in (("", table["mase"]), ("baseline_", np.where(scored, baseline, nan))):
        if mean := resamples.mean(mase, least=0):
            yield f"{prefix}mase_mean", replace(mean, value=float(np.mean(mase[~np.isnan(mase)])))
        yield f"{prefix}mase_median", resamples.median(mase)
    yield "success_rate", resamples.rate(table.hits(table["mase"] < 1))
    yield "baseline_success_rate", resamples.rate(np.where(np.isnan(baseline), nan, baseline < 1))
    if scored.any():
        filled = np.where(np.isnan(baseline), nan, table.filled_mase())
        ratios = relative_error(resamples.means(filled), resamples.means(baseline))
        if change := relative_change(ratios, resamples.widening(ratio_residuals(filled, baseline))):
            yield "skill", -change
    yield "wape", resamples.ratio(table["absolute_error"], table["absolute_outcome"], least=0)
    yield "bias", resamples.ratio(table["error"], table["absolute_outcome"])


def _reasoning(table: WindowTable, resamples: Bootstrap) -> Figures:
    reasoned = table["reasoned"] == 1
    if not reasoned.any():
        return
    yield "with_reasoning", int(reasoned.sum())
    yield "s_mean", resamples.mean(table["s"], 1, 5)
    if "judged" in table.columns or "s" in table.columns:
        yield "s_coverage", _coverage(table["s"][reasoned])
    if "claims" in table.columns:
        yield "claims_per_window", float(np.nansum(table["claims"]) / reasoned.sum())
        yield "claims_upheld", resamples.mean(table["claims_upheld"], 0, 1)
    for name in DIMENSIONS:
        if f"asked:{name}" not in table.columns:
            continue
        yield f"judge_{name}_mean", resamples.mean(table[name], 1, 5)
        yield f"judge_{name}_coverage", _coverage(table[name][reasoned])
        repeats = [np.nanmean(column) for key, column in table.columns.items() if key.startswith(f"{name}:")]
        if len(repeats) > 1:
            yield f"judge_{name}_std", float(np.std(repeats, ddof=1))


def _coverage(scores: Array) -> float:
    return float(np.mean(~np.isnan(scores)))


def _cells(table: WindowTable, resamples: Bootstrap) -> Figures:
    if "judged" not in table.columns and "s" not in table.columns:
        return
    cell = cells(table)
    for index, name in enumerate(CELLS):
        yield f"cell_{name}", resamples.rate(np.where(np.isnan(cell), nan, cell == index))
    yield "s_mase_correlation", _rank_correlation(table["s"], table["mase"], resamples)
    yield "claims_upheld_mase_correlation", _rank_correlation(table["claims_upheld"], table["mase"], resamples)


def _rank_correlation(first: Array, second: Array, resamples: Bootstrap) -> Estimate | None:
    """Spearman's. The resamples keep the sample's ranks, which makes it a function of sums."""
    both = ~np.isnan(first) & ~np.isnan(second)
    if both.sum() < 3 or not np.ptp(first[both]) or not np.ptp(second[both]):
        return None
    x, y = np.full((2, len(both)), nan)
    x[both], y[both] = ranks(first[both]), ranks(second[both])
    mean = resamples.means
    spread = (mean(x * x) - mean(x) ** 2) * (mean(y * y) - mean(y) ** 2)
    correlation = np.clip((mean(x * y) - mean(x) * mean(y)) / np.sqrt(spread), -1, 1)
    return estimate(correlation, resamples.widening((x - np.nanmean(x)) * (y - np.nanmean(y))), -1, 1)


def _construction(table: WindowTable, resamples: Bootstrap) -> Figures:
    accepted = table["accepted"] == 1
    chance = table.hits(table["chance_mase"] < 1)
    yield "acceptance_rate", resamples.rate(table.hits(accepted))
    yield "first_try_rate", resamples.rate(table.hits(table["first_mase"] < 1))
    yield "chance_rate", resamples.rate(chance)
    for number in range(1, int(np.nanmax(table["rounds"], initial=0)) + 1):
        yield f"acceptance_by_round_{number}", resamples.rate(table.hits(accepted & (table["rounds"] <= number)))
    yield "success_lead_over_chance", resamples.mean(table.hits(table["mase"] < 1) - chance, -1, 1)
    yield "acceptance_lead_over_chance", resamples.mean(table.hits(accepted) - chance, -1, 1)
