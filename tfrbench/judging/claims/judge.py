"""Check claims against the forecast, which gives S, and against the outcome."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ...protocol import ConsistencyRequest, ForecastView, Unscored
from ...runs.records import CheckRecord, ClaimRecord, JudgeRecord
from .checks import check
from .claim import Claim
from .extraction import extract_claims
from .path import Past, Path, runs
from .verdict import Miss, Verdict, described


def judge_claims(
    view: ForecastView, forecast: ArrayLike, outcome: ArrayLike | None, claims: Sequence[Claim] | None = None
) -> JudgeRecord:
    """Judge `view.reasoning`, or the `claims` that another extractor took from it.

    `forecast` and `outcome` are horizon × channel. S depends only on the claims that the forecast contradicts, so true
    ones can't outweigh a false one. A repeated claim counts once. One that can't be checked (an unknown channel, steps
    outside the horizon, a missing field) or that almost any forecast would bear out is left out. One doubtful claim
    costs at most a point, and alone gives no S when it misses.
    """
    stated = _distinct(extract_claims(view) if claims is None else claims, view)
    slots = _slots(view)
    pasts = [Past(column, view.description.season, slots) for column in view.history.T]
    predicted = _Future(_paths(view, pasts, forecast, "forecast"), stated)
    observed = None if outcome is None else _Future(_paths(view, pasts, outcome, "outcome"), stated)
    records: dict[tuple[object, ...], ClaimRecord] = {}
    misses: dict[tuple[object, ...], Miss] = {}
    suspect: set[tuple[str, float | None]] = set()
    for written in stated:
        found = predicted.kindest(written)
        if found is None or (found[0].trivial and found[0].miss <= Miss.NEAR):
            continue
        verdict, claim, name = found
        topic = (claim.kind, name, claim.other, claim.steps, claim.phase, claim.statistic)
        miss = Miss(verdict.miss - 1) if claim.hedged and verdict.miss > Miss.NEAR else verdict.miss
        if written.doubtful and miss > Miss.NEAR:
            suspect.add((claim.sentence, claim.low if claim.kind == "level" else None))
        else:
            misses[topic] = max(miss, misses.get(topic, Miss.NONE))
        restated = (*topic, claim.direction, claim.negated, claim.low is None, claim.high is None, miss)
        if restated not in records:
            claimed = described(claim) + " (an unsure reading)" * written.doubtful
            later = observed.check(claim, name) if observed else None
            records[restated] = {
                "sentence": claim.sentence,
                "kind": claim.kind,
                "channel": name,
                "forecast": _record(claimed, verdict),
                "outcome": _record(claimed, later) if later and (later.miss or not later.trivial) else None,
            }
    if suspect and (misses or len(suspect) > 1):  # one sentence or figure may be misread, but hardly two
        misses["suspect",] = Miss.NEAR if len(suspect) == 1 else Miss.CLEAR
    if not misses:
        records.clear()
    upheld = [record["outcome"]["upheld"] for record in records.values() if record["outcome"]]
    return {
        "name": "claims",
        "s": _score(list(misses.values())),
        "claims": list(records.values()),
        "claims_upheld": sum(upheld) / len(upheld) if upheld else None,
    }


class _Future:
    """A forecast or the outcome. The steps of an event that the trace calls rightly don't count against the rest."""

    def __init__(self, paths: dict[str, Path], claims: list[Claim]) -> None:
        self._paths = paths
        self._events = [claim for claim in claims if _is_exception(claim)]
        self._ordinary: dict[str, Path | None] = {}

    def kindest(self, claim: Claim) -> tuple[Verdict, Claim, str] | None:
        """The reading and the channel that come nearest. Another reading counts only where it all but holds."""
        best = None
        for reading in (claim, *claim.alternatives):
            for name in [reading.channel] if reading.channel else self._paths:
                verdict = self.check(reading, name)
                if verdict is None or (reading is not claim and verdict.miss > Miss.NEAR):
                    continue
                if best is None or verdict.miss < best[0].miss:
                    best = verdict, reading, name
                if not verdict.miss:
                    return best
        return best

    def check(self, claim: Claim, channel: str) -> Verdict | None:
        verdict = check(claim, channel, self._paths)
        if (
            not verdict
            or not verdict.miss
            or claim.kind == "relation"
            or (claim.kind == "event" and claim.steps and claim.direction != "flat")
        ):
            return verdict
        if channel not in self._ordinary:
            self._ordinary[channel] = self._without_events(channel)
        path = self._ordinary[channel]
        if path is None or (claim.kind in ("level", "extreme") and claim.steps and len(runs(claim.steps)) == 1):
            return verdict
        again = check(claim, channel, {channel: path})
        if again and again.miss < verdict.miss:
            return again._replace(evidence=f"events aside, {again.evidence}")
        return verdict

    def _without_events(self, channel: str) -> Path | None:
        path = self._paths[channel]
        events = {
            claim.steps: [step - 1 for step in claim.steps]
            for claim in self._events
            if claim.channel in ("", channel) and len(claim.steps) <= path.horizon / 2
            if (verdict := check(claim, channel, self._paths)) and verdict.miss <= Miss.NEAR
        }
        covered = len({step for steps in events for step in steps})
        return path.without(list(events.values())) if 0 < covered <= path.horizon / 2 else None


def _is_exception(claim: Claim) -> bool:
    """Whether the claim sets some steps apart, by an effect or by a level of their own."""
    if not claim.steps or claim.negated:
        return False
    if claim.kind == "level":
        return (
            claim.statistic == "typical"
            and claim.low is not None
            and claim.high is not None
            and len(runs(claim.steps)) == 1
        )
    return claim.kind == "event" and claim.direction != "flat"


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


def _distinct(claims: Iterable[Claim], view: ForecastView) -> list[Claim]:
    """The claims that can be checked, each once, with their steps in order."""
    names = view.description.channels
    found: dict[Claim, Claim] = {}
    for claim in claims:
        steps, versus = (tuple(sorted(set(given))) for given in (claim.steps, claim.versus))
        if any(given and not 1 <= given[0] <= given[-1] <= view.horizon for given in (steps, versus)):
            continue
        if any(name and name not in names for name in (claim.channel, claim.other)):
            continue
        if (steps, versus) != (claim.steps, claim.versus):
            claim = claim.but(steps=steps, versus=versus)
        if claim.alternatives:
            claim = claim.but(alternatives=tuple(_distinct(claim.alternatives, view)))
        readings = tuple(other.but(sentence="") for other in claim.alternatives)
        found.setdefault(claim.but(sentence="", alternatives=readings), claim)
    return list(found.values())


def _record(claimed: str, verdict: Verdict) -> CheckRecord:
    return {"upheld": not verdict.miss, "evidence": f"Claimed: {claimed}. Found: {verdict.evidence}."}
