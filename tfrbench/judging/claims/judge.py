"""Check claims against the forecast, which gives S, and against the outcome."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ...protocol import ConsistencyRequest, ForecastView, Unscored
from ...runs.records import CheckRecord, ClaimRecord, JudgeRecord
from .claim import Claim
from .extraction import extract_claims
from .future import Future
from .path import Past, Path
from .verdict import Miss, Verdict, described


def judge_claims(
    view: ForecastView, forecast: ArrayLike, outcome: ArrayLike | None, claims: Sequence[Claim] | None = None
) -> JudgeRecord:
    """Judge `view.reasoning`, or the `claims` that another extractor took from it.

    `forecast` and `outcome` are horizon × channel. S depends only on the claims that the forecast contradicts, so true
    ones can't outweigh a false one. A repeated claim counts once. One that can't be checked (an unknown channel, steps
    outside the horizon, a missing field) or that almost any forecast would bear out is left out. A miss in one sentence
    whose reading is unsure costs at most a point, and alone gives no S.
    """
    stated = extract_claims(view) if claims is None else _checkable(claims, view)
    slots = _slots(view)
    pasts = [Past(column, view.description.season, slots) for column in view.history.T]
    predicted = Future(_paths(view, pasts, forecast, "forecast"), stated)
    observed = None if outcome is None else Future(_paths(view, pasts, outcome, "outcome"), stated)
    records: dict[tuple[object, ...], ClaimRecord] = {}
    misses: dict[tuple[object, ...], Miss] = {}
    unsure: set[str] = set()
    for written in stated:
        found = predicted.likeliest(written)
        if found is None or ((found.verdict.trivial or written.repeated) and found.verdict.miss <= Miss.NEAR):
            continue
        verdict, claim, name, sure = found
        topic = (claim.kind, name, claim.other, claim.steps, claim.phase, claim.statistic)
        miss = Miss(verdict.miss - 1) if claim.hedged and verdict.miss > Miss.NEAR else verdict.miss
        if sure:
            misses[topic] = max(miss, misses.get(topic, Miss.NONE))
        else:
            unsure.add(claim.sentence)
        restated = (*topic, claim.direction, claim.negated, claim.low is None, claim.high is None, miss)
        if restated not in records:
            claimed = described(claim) + " (an unsure reading)" * (not sure)
            later = observed.check(claim, name) if observed else None
            records[restated] = {
                "sentence": claim.sentence,
                "kind": claim.kind,
                "channel": name,
                "forecast": _record(claimed, verdict),
                "outcome": _record(claimed, later) if later and (later.miss or not later.trivial) else None,
            }
    if unsure and (misses or len(unsure) > 1):  # one sentence may be misread, but hardly two
        misses["unsure",] = Miss.NEAR if len(unsure) == 1 else Miss.CLEAR
    if not misses:
        records.clear()
    upheld = [record["outcome"]["upheld"] for record in records.values() if record["outcome"]]
    return {
        "name": "claims",
        "s": _score(list(misses.values())),
        "claims": list(records.values()),
        "claims_upheld": sum(upheld) / len(upheld) if upheld else None,
    }


def consistency(request: ConsistencyRequest) -> int:
    """Construction's S. A trace with no checkable claim is unscored, and so never passes."""
    s = judge_claims(request.view, request.forecast, None)["s"]
    if s is None:
        raise Unscored("the trace makes no checkable claim about the horizon")
    return s


def _score(misses: list[Miss]) -> int | None:
    if not misses:
        return None
    clear, gross = sum(miss >= Miss.CLEAR for miss in misses), misses.count(Miss.GROSS)
    if gross > 1 or clear > 3:
        return 1
    if gross or clear > 1:
        return 2
    return 3 if clear else 4 if any(misses) else 5


def _slots(view: ForecastView) -> list[int]:
    """Seconds into the week, for a weekly season whose rows have gaps: the same weekday is then not 7 rows away."""
    times = view.description.horizon_times
    if times is None or view.description.season not in (5, 7):
        return []
    seconds: list[int] = times.astype(np.int64).tolist()
    gaps = {later - earlier for earlier, later in pairwise(seconds)}
    return [second % (7 * 86_400) for second in seconds] if len(gaps) > 1 else []


def _paths(view: ForecastView, pasts: list[Past], values: ArrayLike, name: str) -> dict[str, Path]:
    table = np.asarray(values, dtype=np.float64)
    table = table[:, None] if table.ndim == 1 else table
    if table.shape != (view.horizon, len(pasts)):
        raise ValueError(f"the {name} has shape {table.shape}; expected {(view.horizon, len(pasts))}")
    if not np.isfinite(table).all():
        raise ValueError(f"the {name} holds NaN or infinity; expected finite numbers")
    columns = zip(view.description.channels, pasts, table.T, strict=True)
    return {channel: Path(past, column) for channel, past, column in columns}


def _checkable(claims: Iterable[Claim], view: ForecastView) -> list[Claim]:
    """The claims that can be checked, with their steps in order."""
    names = view.description.channels
    found = []
    for claim in claims:
        steps, versus = (tuple(sorted(set(given))) for given in (claim.steps, claim.versus))
        if any(given and not 1 <= given[0] <= given[-1] <= view.horizon for given in (steps, versus)):
            continue
        if any(name and name not in names for name in (claim.channel, claim.other)):
            continue
        if (steps, versus) != (claim.steps, claim.versus):
            claim = claim.but(steps=steps, versus=versus)
        if claim.alternatives:
            claim = claim.but(alternatives=tuple(_checkable(claim.alternatives, view)))
        found.append(claim)
    return found


def _record(claimed: str, verdict: Verdict) -> CheckRecord:
    return {"upheld": not verdict.miss, "evidence": f"Claimed: {claimed}. Found: {verdict.evidence}."}
