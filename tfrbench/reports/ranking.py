"""Entries' figures on one dataset or several, from resamples that they all share."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from math import nan
from typing import Literal

import numpy as np

from ..protocol import HELDOUT, REFERENCE, Array
from .intervals import Bootstrap, Estimate, estimate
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


def skills(errors: Array, baseline_errors: Array) -> Array:
    """fev's skill. Errors are (task, model, …) and the baseline's (task, 1, …); the result is (model, …)."""
    return np.asarray(1 - _geometric_mean(relative_error(errors, baseline_errors)))


def win_rates(errors: Array) -> Array:
    """fev's win rate: the share of (task, other model) pairs won, a tie being half. (task, model, …) → (model, …)."""
    tasks, models = errors.shape[:2]
    ours = [errors[:, model : model + 1] for model in range(models)]
    points = np.array([((own < errors) + (own == errors) / 2).sum(axis=(0, 1)) for own in ours])
    return np.asarray((points - tasks / 2) / (tasks * (models - 1)))  # less each model's ties with itself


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
    widening = _widest([task.resamples.widening(task.results[names[0]].columns["success_rate"]) for task in tasks])

    def draws(column: str) -> Array:  # task × entry × draw
        return np.array([[task.resamples.means(task.results[n].columns[column]) for n in names] for task in tasks])

    def record(key: str, owners: Sequence[str], values: Array, least: float = -np.inf, most: float = np.inf) -> None:
        for name, one in zip(owners, values, strict=True):
            # A win rate moves in steps, which widening would leave.
            if figure := estimate(one, 1 if widening and key == "win_rate" else widening, least, most):
                figures[name][key] = figure

    errors = draws("mase")
    record("mase", names, _geometric_mean(errors) if len(tasks) > 1 else errors[0], least=0)
    if label == REFERENCE:
        accepted = draws("acceptance_rate").mean(axis=0)
        gaps = [accepted - other for other in accepted]
    else:
        gaps = [-skills(errors, errors[:, other : other + 1]) for other in range(len(names))]

    places: dict[str, int] = {}
    if label == HELDOUT:
        skill = skills(errors, np.array([[task.resamples.means(task.baseline)] for task in tasks]))
        record("skill", names, skill, most=1)
        standing = {name: index for index, name in enumerate(names) if name not in withdrawn}
        if len(standing) > 1:
            record("win_rate", list(standing), win_rates(errors[:, list(standing.values())]), 0, 1)
        # Skill is clipped, so the error itself settles its ties.
        merits = {name: (-skill[at, 0], float(_geometric_mean(errors[:, at, 0]))) for name, at in standing.items()}
        places = {name: 1 + sum(other < merit for other in merits.values()) for name, merit in merits.items()}
        if one_judge:
            _add_mean_ranks({name: figures[name] for name in standing})

    rows = []
    for index, name in enumerate(names):
        paired = {other: estimate(gap[index], widening, least=-1) for other, gap in zip(names, gaps, strict=True)}
        others = {other: gap for other, gap in paired.items() if gap and other != name}
        rows.append(Row(name, places.get(name), figures[name], others))
    return tuple(sorted(rows, key=lambda row: row.rank or np.inf))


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
            means = np.mean([resamples.means(column) for resamples, column in known], axis=0)
            widening = _widest([resamples.widening(column) for resamples, column in known])
            figure = estimate(means, widening, *_BOUNDS.get(key, (0, 1)))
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


def _widest(widenings: Sequence[float | None]) -> float | None:
    known = [widening for widening in widenings if widening is not None]
    return max(known) if len(known) == len(widenings) else None


def _geometric_mean(values: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.exp(np.log(values).mean(axis=0)))


def _mean_of_known(columns: Sequence[Array]) -> Array:
    known = (~np.isnan(columns)).sum(axis=0)
    # Measured from the largest, so that identical repeats average to exactly their value and ties stay ties.
    largest = np.fmax.reduce(columns)
    return np.where(known > 0, largest + np.nansum(columns - largest, axis=0) / np.maximum(known, 1), nan)
