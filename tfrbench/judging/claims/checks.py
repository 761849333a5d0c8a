"""Check one claim: against a future, or against the history, to see whether it only describes that."""

from collections.abc import Iterator

import numpy as np

from ...protocol import ForecastView
from .changes import check_change
from .claim import Claim
from .path import Past, Path
from .shapes import check_cycle, check_extreme, check_level, check_relation
from .verdict import Miss, Verdict


def check(claim: Claim, channel: str, paths: dict[str, Path]) -> Verdict | None:
    path = paths[channel]
    if claim.kind == "relation":
        return check_relation(claim, path, paths[claim.other]) if claim.other not in ("", channel) else None
    if claim.kind == "cycle":
        return check_cycle(claim, path)
    if claim.kind == "level":
        return None if claim.negated or (claim.low is None and claim.high is None) else check_level(claim, path)
    if claim.kind == "extreme":
        return check_extreme(claim, path) if claim.direction in ("up", "down") else None
    return check_change(claim, path) if claim.direction in ("up", "down", "flat", "same") else None


class History:
    """ "Sales are about 500" may describe the history. If it is plainly untrue of that, it is a forecast."""

    def __init__(self, view: ForecastView) -> None:
        self._view = view
        self._paths: dict[tuple[str, bool], list[Path]] = {}

    def contradicts(self, claim: Claim) -> bool:
        if claim.kind not in ("level", "trend", "contrast") or claim.phase:
            return False
        verdicts = (
            check(reading, name, {name: path})
            for reading in (claim, *claim.alternatives)
            for name in ([claim.channel] if claim.channel else self._view.description.channels)
            for path in self._stretches(name, bool(claim.steps or claim.versus))
        )
        return len(self._view.history) > 3 and all(verdict and verdict.miss > Miss.NEAR for verdict in verdicts)

    def _stretches(self, channel: str, dated: bool) -> list[Path]:
        if (channel, dated) not in self._paths:
            self._paths[channel, dated] = list(self._cut(channel, dated))
        return self._paths[channel, dated]

    def _cut(self, channel: str, dated: bool) -> Iterator[Path]:
        """What the words may look back on: the last cycles laid over the horizon, or else the last stretches."""
        view = self._view
        values = view.history[:, view.description.channels.index(channel)]
        season = view.description.season if view.description.season < len(values) else 1
        if dated:
            past, cycles = Past(values, season), values[len(values) % season :].reshape(-1, season)
            yield from (Path(past, np.resize(cycle, view.horizon)) for cycle in (cycles[-1], cycles.mean(axis=0)))
            return
        for length in sorted({max(season, 3), max(2 * season, 8), len(values) // 2, len(values) - 1}):
            if length < len(values):
                yield Path(Past(values[:-length], season), values[-length:])
