"""Entries' figures on one dataset or several, from resamples that they all share."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from math import nan
from typing import Literal

import numpy as np

from ..protocol import HELDOUT, REFERENCE, Array
from .intervals import Bootstrap, Estimate, estimate, ratio_residuals, relative_change
from .metrics import ranks, relative_error
from .table import DIMENSIONS, WindowTable

JUDGED = ("s", *DIMENSIONS)
_BOUNDS = {"lead_over_chance": (-1, 1), **dict.fromkeys(JUDGED, (1, 5))}  # of means; the rest are shares


@dataclass(frozen=True, eq=False)
class Result:
    """One entry on one dataset. Each column holds a number for each window; all are means over the repeats."""

    columns: dict[str, Array]
    coverage: dict[str, float]
    repeats: int
    failed: float
    cost: float | None


@dataclass(frozen=True, eq=False)
class Task:
    """One dataset's windows, and the result of each entry that ran on them."""

    dataset: str
    domain: str
    resamples: Bootstrap
    baseline: Array
    results: dict[str, Result]


@dataclass(frozen=True)
class Row:
    """`gaps[other]` is the paired difference from each other entry: in acceptance for construction, else in error
    (−0.1 is 10% less). `rank` is None outside held-out runs, which alone may rank a model, and after a failed audit.
    """

    name: str
    rank: int | None
    figures: dict[str, Estimate]
    gaps: dict[str, Estimate]

    @property
    def noise(self) -> list[str]:
        """The entries whose difference from this one is within noise."""
        return [other for other, gap in self.gaps.items() if gap.low is not None and gap.sign == 0]


@dataclass(frozen=True)
class Ranking:
    scope: Literal["overall", "domain", "dataset"]
    title: str
    datasets: tuple[str, ...]
    rows: tuple[Row, ...]


@dataclass(frozen=True, eq=False)
class _Errors:
    """An entry's MASE: a column of windows for each task, and their means as task × draw."""

    columns: Sequence[Array]
    means: Array

    @classmethod
    def of(cls, tasks: Sequence[Task], columns: Sequence[Array]) -> "_Errors":
        return cls(columns, np.array([task.resamples.means(one) for task, one in zip(tasks, columns, strict=True)]))


def average_repeats(tables: Sequence[WindowTable], costs: Sequence[float | None], label: str) -> Result:
    """`tables` hold the same windows."""
    repeats = [dict(_columns(table, label)) for table in tables]
    columns = {name: _mean_of_known([repeat[name] for repeat in repeats]) for name in repeats[0]}
    reasoned = sum(int(np.nansum(table["reasoned"])) for table in tables)
    coverage = {
        name: sum(int((~np.isnan(table[name])).sum()) for table in tables) / max(reasoned, 1) for name in JUDGED
    }
    failed = float(np.mean([table.having("failed").sum() for table in tables]))
    known = [cost for cost in costs if cost is not None]
    return Result(columns, coverage, len(tables), failed, float(np.mean(known)) if known else None)


def rank_rows(
    tasks: Sequence[Task], names: Sequence[str], label: str, one_judge: bool, withdrawn: Set[str]
) -> tuple[Row, ...]:
    """A row for each name. Every task has them all, and counts the same however many windows it has.

    A `withdrawn` entry keeps its figures, but takes no rank and no win from the others.
    """
    figures = {name: dict(_means(tasks, name)) for name in names}
    errors = {name: _Errors.of(tasks, [task.results[name].columns["mase"] for task in tasks]) for name in names}
    for name, own in errors.items():
        widenings = [task.resamples.widening(column) for task, column in zip(tasks, own.columns, strict=True)]
        if mase := estimate(_geometric_mean(own.means), _pooled(widenings, _log(own.means)), least=0):
            figures[name]["mase"] = mase

    places: dict[str, int] = {}
    if label == HELDOUT:
        baseline = _Errors.of(tasks, [task.baseline for task in tasks])
        for name in names:
            if change := _change(tasks, errors[name], baseline):
                figures[name]["skill"] = -change
        standing = {name: figures[name] for name in names if name not in withdrawn}
        _add_win_rates(standing, errors)
        if one_judge:
            _add_mean_ranks(standing)
        # Skill is clipped, so the error itself settles its ties.
        merits = {
            name: [sign * own[key].value if key in own else np.inf for key, sign in (("skill", -1), ("mase", 1))]
            for name, own in standing.items()
        }
        places = {name: 1 + sum(other < merit for other in merits.values()) for name, merit in merits.items()}

    def gap(name: str, other: str) -> Estimate | None:
        if label != REFERENCE:
            return _change(tasks, errors[name], errors[other])
        accepted = [[task.results[one].columns["acceptance_rate"] for one in (name, other)] for task in tasks]
        return _mean([(task.resamples, a - b) for task, (a, b) in zip(tasks, accepted, strict=True)], -1, 1)

    gaps = {name: {other: found for other in names if other != name and (found := gap(name, other))} for name in names}
    rows = [Row(name, places.get(name), figures[name], gaps[name]) for name in names]
    return tuple(sorted(rows, key=lambda row: row.rank or np.inf))


def _change(tasks: Sequence[Task], ours: _Errors, theirs: _Errors) -> Estimate | None:
    """The geometric mean over tasks of fev's relative error, less 1. Against seasonal naive it is minus the skill."""
    ratios = relative_error(ours.means, theirs.means)
    pairs = zip(tasks, ours.columns, theirs.columns, strict=True)
    widenings = [task.resamples.widening(ratio_residuals(first, second)) for task, first, second in pairs]
    return relative_change(_geometric_mean(ratios), _pooled(widenings, _log(ratios)))


def _mean(columns: Sequence[tuple[Bootstrap, Array]], least: float, most: float) -> Estimate | None:
    means = np.array([resamples.means(column) for resamples, column in columns])
    widenings = [resamples.widening(column) for resamples, column in columns]
    return estimate(means.mean(axis=0), _pooled(widenings, means), least, most)


def _pooled(widenings: Sequence[float | None], draws: Array) -> float | None:
    """The widening of a mean over tasks: each task's counts by its share of the variance. `draws` is task × draw."""
    if None in widenings:
        return None
    variances = np.where(np.isfinite(draws), draws - np.nan_to_num(draws[:, :1]), 0).var(axis=1)
    squares = np.array(widenings, dtype=np.float64) ** 2
    return float(np.sqrt(np.average(squares, weights=variances if variances.any() else None)))


def _add_win_rates(figures: Mapping[str, dict[str, Estimate]], errors: Mapping[str, _Errors]) -> None:
    """fev's: the share of (task, other entry) pairs won, a tie being half. It moves in steps, so it is not widened."""
    for name, own in figures.items():
        ours, others = errors[name].means, np.array([errors[other].means for other in figures if other != name])
        if len(others):
            rates = ((ours < others) + (ours == others) / 2).mean(axis=(0, 1))
            if rate := estimate(rates, None if own["success_rate"].low is None else 1):
                own["win_rate"] = rate


def _columns(table: WindowTable, label: str) -> Iterator[tuple[str, Array]]:
    yield "success_rate", table.hits(table["mase"] < 1)
    yield "mase", table.filled_mase()
    for name in (*JUDGED, "claims_upheld"):
        yield name, table[name]
    if label == REFERENCE:
        accepted, chance = table.hits(table["accepted"] == 1), table.hits(table["chance_mase"] < 1)
        yield "acceptance_rate", accepted
        yield "first_try_rate", table.hits(table["first_mase"] < 1)
        yield "chance_rate", chance
        yield "lead_over_chance", accepted - chance


def _means(tasks: Sequence[Task], name: str) -> Iterator[tuple[str, Estimate]]:
    results = [task.results[name] for task in tasks]
    for key in results[0].columns:
        columns = [(task.resamples, result.columns[key]) for task, result in zip(tasks, results, strict=True)]
        known = [(resamples, column) for resamples, column in columns if not np.isnan(column).all()]
        if key == "mase" or not known:
            continue
        if len(known) == 1 and key.endswith("_rate"):
            figure = known[0][0].rate(known[0][1])
        else:
            figure = _mean(known, *_BOUNDS.get(key, (0, 1)))
        if figure:
            yield key, figure
        if key in JUDGED:
            yield f"{key}_coverage", Estimate(float(np.mean([result.coverage[key] for result in results])))
    yield "windows", Estimate(sum(int((~np.isnan(result.columns["success_rate"])).sum()) for result in results))
    yield "repeats", Estimate(min(result.repeats for result in results))
    yield "failed", Estimate(sum(result.failed for result in results))
    costs = [result.cost for result in results if result.cost is not None]
    if costs and not np.isnan(costs).any():  # a part of the cost would pass for the whole
        yield "cost_usd", Estimate(sum(costs))


def _add_mean_ranks(figures: Mapping[str, dict[str, Estimate]]) -> None:
    """The paper's leaderboard order, among the entries that have every dimension that any has."""
    judged = [name for name in DIMENSIONS if any(name in own for own in figures.values())]
    complete = [own for own in figures.values() if all(name in own for name in judged)]
    if judged and len(complete) > 1:
        by_dimension = [ranks(-np.array([own[name].value for own in complete]).round(9)) for name in judged]
        for own, mean_rank in zip(complete, np.mean(by_dimension, axis=0), strict=True):
            own["mean_rank"] = Estimate(float(mean_rank))


def _log(values: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(values)


def _geometric_mean(values: Array) -> Array:
    """Over the first axis. One task's figure is kept to the last digit."""
    return np.asarray(values[0] if len(values) == 1 else np.exp(_log(values).mean(axis=0)))


def _mean_of_known(columns: Sequence[Array]) -> Array:
    known = (~np.isnan(columns)).sum(axis=0)
    # Measured from the largest, so that identical repeats average to exactly their value and ties stay ties.
    largest = np.fmax.reduce(columns)
    return np.where(known > 0, largest + np.nansum(columns - largest, axis=0) / np.maximum(known, 1), nan)
