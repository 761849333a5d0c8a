"""Check one claim against a future."""

from .changes import check_change, check_pace
from .claim import Claim
from .levels import check_level
from .path import Path
from .relations import check_relation
from .shapes import check_cycle, check_extreme
from .verdict import Verdict


def check(claim: Claim, channel: str, paths: dict[str, Path]) -> Verdict | None:
    path = paths[channel]
    if claim.kind == "relation":
        return check_relation(claim, path, paths[claim.other]) if claim.other not in ("", channel) else None
    if claim.kind == "pace":
        return check_pace(claim, path) if claim.direction in ("up", "down") else None
    if claim.kind == "cycle":
        return check_cycle(claim, path)
    if claim.kind == "level":
        return None if claim.negated or (claim.low is None and claim.high is None) else check_level(claim, path)
    if claim.kind == "extreme":
        return check_extreme(claim, path) if claim.direction in ("up", "down") else None
    return check_change(claim, path) if claim.direction in ("up", "down", "flat", "same") else None
