"""What a trace says of the horizon, in a form that arithmetic can check."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Kind: TypeAlias = Literal["trend", "contrast", "event", "extreme", "level", "cycle", "relation", "shift", "pace"]
Direction: TypeAlias = Literal["up", "down", "flat", "same", "together", "opposite", ""]
Statistic: TypeAlias = Literal["typical", "mean", "start", "end", "max", "min", "all", "some", "total", "swing"]
Baseline: TypeAlias = Literal["recent", "history", "cycle"]
Strength: TypeAlias = Literal["slight", "sharp", ""]
Manner: TypeAlias = Literal["unbroken", "gradual", "onward", "swinging", ""]
Phase: TypeAlias = Literal["first", "then", "any", ""]


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One statement about the horizon.

    Kinds:
        trend: the level goes `direction` (up, down or flat) over `steps`, by `low` to `high`. With `same`, it is what
            it was at the `baseline`.
        contrast: `steps` lie above (up) or below (down) the other steps, or `versus`, by `low` to `high`.
        event: `steps` lie above or below what they would be without the event, by `low` to `high`; flat is no effect.
        shift: `steps` lie above (up), below (down) or at (flat) the `baseline`, by `low` to `high`.
        pace: the rise or fall gets faster (up) or slower (down).
        extreme: the peak (up) or the trough (down) falls among `steps`.
        level: the `statistic` of `steps` is from `low` to `high`. With one of them None, the other is a bound.
        cycle: the history's seasonal pattern of `period` steps goes on, or its swing grows (up) or shrinks (down).
        relation: `channel` moves together with or opposite to `other`, or lies above (up), below (down) or near (flat)
            it. With no direction, it is `low` to `high` percent of `other`. With the statistic `all`, that holds at
            every step; with `swing`, the gap between them widens (up) or narrows (down).

    Attributes:
        sentence: The words that make the claim, copied from the trace.
        channel: A channel's name. Empty where the trace names none: any channel may then bear the claim out.
        steps: Steps of the horizon, counted from 1. Empty means all; for an event, some step.
        low: The least size or level. A size is never negative: `direction` has its sign. One figure sets both ends.
        high: The greatest size or level.
        versus: The steps that a contrast compares with, or that a trend starts from.
        statistic: What a level is of: `typical` the mean, median or closing level, `all` every step, `some` any step.
        percent: Whether a size is in percent, rather than in the channel's units.
        period: For a trend, the number of steps that the size is a rate per (0: the size is the whole change). For a
            cycle, its length in steps (0: the series' season). For a total, the number of steps that it may be of.
            For a shift from one cycle earlier, that cycle's length.
        baseline: What a trend or a shift is measured from: the recent level, the history's mean, or one cycle earlier.
        strength: A size given in words. For an extreme, slight is a lesser one and sharp the very top or bottom.
        manner: A trend or an effect holds at every step (unbroken), a trend is no single jump (gradual) or goes on to
            the end of `steps` (onward), and a path goes from one end of a range to the other (swinging).
        phase: The leg of a path told without dates, as in "rises (first), then falls (then)"; any is either.
        negated: The trace denies this.
        hedged: The trace says only that it may be so.
        alternatives: What else this reading leaves open, such as which Friday. It holds if any of them does.
        chance: How likely it is that the sentence says this.
        rivals: Less likely readings of the same words, each with its own chance.
        trust: What its wording adds to the log-odds that a miss is no misreading.
        repeated: The sentence came before. The claim can miss, but earns nothing by holding.
    """

    sentence: str
    kind: Kind
    channel: str = ""
    direction: Direction = ""
    steps: tuple[int, ...] = ()
    versus: tuple[int, ...] = ()
    low: float | None = None
    high: float | None = None
    percent: bool = False
    period: int = 0
    statistic: Statistic = "typical"
    baseline: Baseline = "recent"
    strength: Strength = ""
    manner: Manner = ""
    phase: Phase = ""
    other: str = ""
    negated: bool = False
    hedged: bool = False
    alternatives: tuple["Claim", ...] = ()
    chance: float = 1
    rivals: tuple["Claim", ...] = ()
    trust: float = 0
    repeated: bool = False

    @property
    def stated(self) -> float:
        """How likely it is that the words make any claim."""
        return self.chance + sum(rival.chance for rival in self.rivals)

    def but(self, **changes: Any) -> "Claim":
        """A copy with other fields: `dataclasses.replace`, at a quarter of the cost."""
        copy = object.__new__(Claim)
        copy.__dict__.update(self.__dict__, **changes)
        return copy
