"""Weigh a claim's readings against a forecast or the outcome."""

from typing import NamedTuple

from .checks import check
from .claim import Claim
from .path import Path, runs
from .trust import SURE, UNSURE, odds_of_miss
from .verdict import Miss, Verdict

_EARNING = 0.5  # how likely words must be to make a claim, for it to count where it holds
_HOLDS = {Miss.NONE: 1, Miss.NEAR: 0.3}


class Found(NamedTuple):
    verdict: Verdict
    claim: Claim
    channel: str
    sure: bool = True


class Future:
    """A forecast or the outcome. The steps of an event that the trace calls rightly don't count against the rest."""

    def __init__(self, paths: dict[str, Path], claims: list[Claim]) -> None:
        self._paths = paths
        self._events = [claim for claim in claims if _is_exception(claim)]
        self._ordinary: dict[str, tuple[Path, set[int]]] = {}

    def likeliest(self, claim: Claim) -> Found | None:
        """A miss is sure where a misreading is unlikely. Where one is likely, the miss gives way to a rival.

        Words that may be no claim at all earn nothing by holding.
        """
        first = self._kindest(claim)
        if first is None or first.verdict.miss <= Miss.NEAR:
            return first if claim.stated >= _EARNING else None
        rivals = [(rival.chance, found) for rival in claim.rivals if (found := self._kindest(rival))]
        holding = sum(chance * _HOLDS.get(found.verdict.miss, 0) for chance, found in rivals)
        if (against := odds_of_miss(claim, holding)) >= UNSURE:
            return first._replace(sure=against >= SURE)
        return next((found for _, found in rivals if found.verdict.miss <= Miss.NEAR), None)

    def _kindest(self, claim: Claim) -> Found | None:
        """The alternative and the channel that come nearest. An alternative counts only where it all but holds."""
        best = None
        for reading in (claim, *claim.alternatives):
            for name in [reading.channel] if reading.channel else self._paths:
                verdict = self.check(reading, name)
                if verdict is None or (reading is not claim and verdict.miss > Miss.NEAR):
                    continue
                if best is None or verdict.miss < best.verdict.miss:
                    best = Found(verdict, reading, name)
                if not verdict.miss:
                    return best
        return best

    def check(self, claim: Claim, channel: str) -> Verdict | None:
        verdict = check(claim, channel, self._paths)
        if not verdict or not verdict.miss or not _allows_events(claim):
            return verdict
        if channel not in self._ordinary:
            self._ordinary[channel] = self._without_events(channel)
        path, changed = self._ordinary[channel]
        if not changed or (claim.kind in ("level", "extreme") and claim.steps and len(runs(claim.steps)) == 1):
            return verdict
        if any(steps and changed.issuperset(steps) for steps in (claim.steps, claim.versus)):
            return verdict  # the claim is about the event
        again = check(claim, channel, {channel: path})
        if again and again.miss < verdict.miss:
            return again._replace(evidence=f"events aside, {again.evidence}")
        return verdict

    def _without_events(self, channel: str) -> tuple[Path, set[int]]:
        """The ordinary path, and the steps at which it differs."""
        path = self._paths[channel]
        events = {
            claim.steps: [step - 1 for step in claim.steps]
            for claim in self._events
            if claim.channel in ("", channel) and len(claim.steps) <= path.horizon / 2
            if (verdict := check(claim, channel, self._paths)) and verdict.miss <= Miss.NEAR
        }
        covered = len({step for steps in events for step in steps})
        ordinary = path.without(list(events.values())) if 0 < covered <= path.horizon / 2 else path
        return ordinary, {at + 1 for at in range(path.horizon) if ordinary.values[at] != path.values[at]}


def _allows_events(claim: Claim) -> bool:
    """Whether the claim may be meant of the path without its events. A bound on every step is not."""
    if claim.kind in ("event", "trend") and claim.steps and claim.direction != "flat":
        return claim.kind == "trend" and (claim.negated or claim.low is not None)
    bound = claim.statistic == "all" and not claim.steps and None in (claim.low, claim.high)
    return not bound and claim.kind not in ("relation", "pace")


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
