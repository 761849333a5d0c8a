"""What the other claims of a sentence do to each one's meaning."""

from collections.abc import Iterator

from .claim import Claim
from .path import mean, runs
from .setting import Setting


def is_old_start(claim: Claim, setting: Setting) -> bool:
    """A path that starts where the history did, and far from where that ended, is the history itself."""
    if claim.statistic != "start" or claim.steps or claim.low is None or not claim.channel:
        return False
    past = setting.pasts[claim.channel]
    early, late = mean(past.values[: past.season]), past.recent
    return (
        abs(early - late) > past.spread
        and abs(claim.low - early) < 0.25 * abs(early - late)
        and abs(claim.low - past.values[-1]) > past.spread
    )


def in_company(claims: list[Claim]) -> Iterator[Claim]:
    """What else a trend may mean, given the other claims of its sentence. "Up and down" means nothing."""
    trends = [claim for claim in claims if claim.kind == "trend" and not claim.negated]
    ways = {(claim.channel, claim.direction) for claim in trends}
    levels = [each for claim in claims if claim.statistic == "end" for each in claim.alternatives]
    extremes = [claim for claim in claims if claim.kind == "extreme" or claim.statistic in ("max", "min")]
    turning = {claim.channel for claim in extremes if len(runs(claim.steps)) < 2}  # weekly peaks turn no trend
    bounded = {c.steps for c in (*claims, *levels) if c.statistic in ("max", "min") and _is_stretch(c.steps)}
    period = max((claim.period for claim in trends), default=0)
    bare = {(c.channel, c.direction) for c in trends if c.phase in ("", "any") and not c.steps and c.low is None}
    undecided = {channel for channel, way in bare if channel and way == "up" and (channel, "down") in bare}
    for claim in claims:
        others = []
        if claim in trends and claim.channel in undecided:
            continue
        if claim.kind == "extreme" and claim.steps in bounded:  # "week two's high is 250" says how high, not when
            continue
        if claim in trends:
            turns = claim.channel in turning or sum(channel == claim.channel for channel, _ in ways) > 1
            if turns and not (claim.steps or claim.phase):  # "a top near 875, and a slight easing"
                others.append(claim.but(phase="any"))
            if period and claim.low is not None and not claim.period:  # "A loses 45 a week, and B gains 40"
                others.append(claim.but(period=period))
        yield claim.but(alternatives=(*claim.alternatives, *others))


def _is_stretch(steps: tuple[int, ...]) -> bool:
    return len(steps) >= 5 and len(runs(steps)) == 1
