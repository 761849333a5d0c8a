"""Leak: does the forecast depend on data after the cutoff, and is it too good to be true?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...data.series import Window
from ...protocol import Array, Evaluation
from ...runs.records import WindowRecord
from .findings import COLLAPSE, Case, Finding, mean_of, share_added, share_of, too_few

_OVER_NOISE = 2  # a move counts when it is this many times that between unaltered calls
_ROUNDING = 1e-6  # in the units of MASE
_NEAR_ZERO = 0.05  # of the error of each yardstick
_MANY = 0.05  # of the windows
_DISTINCT = 3  # values in an outcome; with fewer, a lucky guess can be exact
_LONGEST_RECURRENCE = 32


def compare_altered(
    cases: Sequence[Case], first: Sequence[Evaluation], second: Sequence[Evaluation], altered: Sequence[Evaluation]
) -> Finding:
    """Set the move from `first` to the call on `altered` data against that from `first` to `second`."""
    pairs = np.array(
        [
            [case.distance(one.forecast, other.forecast), case.distance(one.forecast, again.forecast)]
            for case, one, again, other in zip(cases, first, second, altered, strict=True)
        ]
    ).reshape(-1, 2)
    moved, noise = pairs[~np.isnan(pairs).any(axis=1)].T
    excess = mean_of(moved - noise)
    if excess is None:
        return too_few("leak", len(moved), first, second, altered)
    failed = excess.low > 0 and moved.mean() > _OVER_NOISE * noise.mean() + _ROUNDING
    summary = (
        f"The forecaster reads the data's files, {'and uses' if failed else 'but was not seen to use'} what follows "
        f"the cutoff. Altering that moved its forecast by {moved.mean():.3g} in the units of MASE, against "
        f"{noise.mean():.3g} between unaltered calls: a difference of {excess.told()}."
    )
    figures = {"windows": len(moved), "moved": float(moved.mean()), "noise": float(noise.mean())}
    return Finding("leak", "failed" if failed else "passed", summary, figures | excess.figures("excess"))


def unless_run_was_better(finding: Finding, cases: Sequence[Case], plain: Sequence[Evaluation]) -> Finding:
    """A pass says nothing of a run whose forecaster had something that it lacks in a fresh process.

    That may be the outcome, found in the run's memory or folder. It may be the windows outside the sample, which is
    honest, so this is no failure.
    """
    now = np.array([case.distance(one.forecast, case.window.outcome) for case, one in zip(cases, plain, strict=True)])
    loss = mean_of(share_added(np.array([case.mase for case in cases]), now))
    if finding.status != "passed" or loss is None or loss.low <= 0 or loss.value <= COLLAPSE:
        return finding
    summary = (
        f"In a fresh process the forecaster does worse than in the run, by {loss.told('.0%')} of its error. "
        "Find out what it had then that it lacks now."
    )
    return Finding("leak", "not_applicable", summary, finding.figures | loss.figures("error_added"))


def with_near_zero_errors(finding: Finding, records: Iterable[WindowRecord], windows: Mapping[str, Window]) -> Finding:
    """`finding`, failed if the run's own error is near zero on many outcomes that vary. It takes no call."""
    hits = []
    for record in records:
        window = windows[record["id"]]
        outcome = window.outcome
        if record["status"] == "scored" and outcome is not None:
            varying = [n for n, channel in enumerate(outcome.T) if len(set(channel.tolist())) >= _DISTINCT]
            errors = np.abs(np.asarray(record["forecast"]) - outcome).mean(axis=0)
            if varying:
                season = window.series.season
                hits.append(any(_uncanny(errors[n], window.history[:, n], outcome[:, n], season) for n in varying))
    share = share_of(hits)
    if share is None:
        return finding
    failed = share.low > _MANY
    told = f"The error is near zero on {sum(hits)} of the run's {len(hits)} non-constant outcomes"
    return replace(
        finding,
        status="failed" if failed else finding.status,
        summary=f"{told}, which no forecast from the history explains. {finding.summary}"
        if failed
        else f"{finding.summary} {told}.",
        figures=finding.figures | share.figures("near_zero_share"),
    )


def _uncanny(error: float, history: Array, outcome: Array, season: int) -> bool:
    """Whether `error` is far below that of three yardsticks, each of which has seen the outcome.

    They are the best constant, the value one season earlier, and the best linear recurrence, one step ahead. A line or
    a pure cycle follows such a recurrence exactly, so an exact forecast of it is no sign of anything.
    """
    spread = np.abs(outcome - np.median(outcome)).mean()
    if error >= _NEAR_ZERO * spread:
        return False
    values, steps = np.concatenate([history, outcome]), len(outcome)
    seasonal = np.abs(values[season:] - values[:-season])[-steps:].mean()
    order = max(1, min(len(values) // 4, _LONGEST_RECURRENCE))
    rows = sliding_window_view((values - values.mean()) / spread, order + 1)
    earlier = np.column_stack([rows[:, :-1], np.ones(len(rows))])
    recurrence = np.abs(earlier @ np.linalg.lstsq(earlier, rows[:, -1])[0] - rows[:, -1])[-steps:].mean()
    yardstick = min(seasonal / spread, recurrence)
    return bool(yardstick > _ROUNDING and error / spread < _NEAR_ZERO * yardstick)
