"""Alternatives to a plan: either side of it at first, and after feedback, towards where the outcome lay."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..protocol import Array, DiagnosisRequest
from .drafting import Outlook
from .wording import listed, plain, quoted

_PARTS = {1: ("whole horizon",), 2: ("first half", "second half"), 3: ("first third", "middle third", "last third")}
_REMEDY = {"high": -1, "close": 0, "low": 1}
_VERDICT = re.compile(r'^Channel "([^"]*)" ran (.+)$', re.MULTILINE)
_DIRECTION = re.compile(r"(high|low|close) in the ")

# Each candidate's move, in multiples of the backtests' usual miss. The size of the real miss is never used.
_SIDES = (0, 1, -1, 0.5, -0.5, 2, -2, 3)
_STEPS = (1, 0.4, 2.2, 0.7, 1.5, 0.2, 3.5, 5)
_LEAST_MISS = 0.4  # of the noise
_SWINGS = (0.7, 1.25, 0.4, 1.1, 0.85, 1.5, 0.2, 0)


def diagnosis(request: DiagnosisRequest) -> str:
    lines = [
        f"Round {request.round} failed with MASE {request.mase:.2f} and {f'S {request.s}' if request.s else 'no S'}."
    ]
    if request.refusal:
        lines.append(f"The trace {request.refusal}.")
    for name, directions in zip(request.view.description.channels, request.directions, strict=True):
        parts = [f"{way} in the {part}" for way, part in zip(directions, _PARTS[len(directions)], strict=True)]
        lines.append(f"Channel {quoted(name)} ran {listed(parts)}.")
    return "\n".join(lines)


def remedies(feedback: str, channels: Sequence[str]) -> list[tuple[int, ...]]:
    """By channel and part of the horizon: 1 to go up, −1 to go down, 0 to stay. Empty where the text doesn't say."""
    verdicts = _VERDICT.findall(feedback)
    if [name for name, _ in verdicts] != [plain(name) for name in channels]:
        return [()] * len(channels)
    return [tuple(_REMEDY[way] for way in _DIRECTION.findall(rest)) for _, rest in verdicts]


def alternative(outlook: Outlook, miss: float, candidate: int) -> tuple[Outlook, str]:
    """A first round's candidate, with what sets it apart. Candidate 0 is the outlook itself."""
    side = _open(_SIDES[candidate % len(_SIDES)], outlook)
    if not side:
        return outlook, ""
    return _tilted(outlook, side * _usual(miss, outlook)), _side(side)


def revised(outlook: Outlook, miss: float, candidate: int, history: Sequence[tuple[int, ...]]) -> tuple[Outlook, str]:
    """A later round's candidate, from the last pick's outlook and each round's remedies so far."""
    remedy, miss, n = np.array(history[-1]), _usual(miss, outlook), candidate % len(_STEPS)
    if not remedy.any():
        # With no direction, try both sides; and if the level was right, the pattern may have been wrong.
        side = _open(_SIDES[1 + n % (len(_SIDES) - 1)], outlook) * (0.3 if len(remedy) else 1) / len(history)
        swing = _SWINGS[n] if len(remedy) and outlook.cycle else 1
        outlook = replace(outlook, normal=outlook.level + swing * (outlook.normal - outlook.level))
        pattern = "" if swing == 1 else f" The pattern was made {'stronger' if swing > 1 else 'weaker'}."
        return _tilted(outlook, side * miss), f"Feedback gave no direction. {_side(side)}{pattern}"
    moves = remedy * _STEPS[n] * miss
    if len(history) > 1 and len(history[-2]) == len(remedy):
        # The same verdict twice means that the last step was too short; the opposite one, too long.
        moves *= np.choose(remedy * history[-2] + 1, (0.4, 0.6, 1.6))
    horizon = len(outlook.level)
    centres = (np.arange(len(moves)) + 0.5) * horizon / len(moves) - 0.5
    way = "raised" if remedy.min() >= 0 else "lowered" if remedy.max() <= 0 else "raised in part and lowered in part"
    return _moved(outlook, np.interp(np.arange(horizon), centres, moves)), f"After feedback, the level was {way}."


def _open(side: float, outlook: Outlook) -> float:
    """A level that lies on its floor has no low side, so it takes a smaller step up."""
    return -0.3 * side if side < 0 and outlook.level.max() == outlook.floor else side


def _usual(miss: float, outlook: Outlook) -> float:
    return max(miss, _LEAST_MISS * outlook.noise) or max(float(np.abs(outlook.level).max()) / 20, 1.0)


def _side(side: float) -> str:
    return f"The level was set on the {'high' if side > 0 else 'low'} side of what the backtests allowed."


def _tilted(outlook: Outlook, size: float) -> Outlook:
    """Doubt about the level grows with the lead."""
    horizon = len(outlook.level)
    return _moved(outlook, size * (0.5 + np.sqrt(np.arange(1, horizon + 1) / horizon) * 0.75))


def _moved(outlook: Outlook, moves: Array) -> Outlook:
    level = outlook.level + moves
    if outlook.floor is None or outlook.level.min() <= max(outlook.floor, outlook.noise / 2):
        return replace(outlook, level=level, normal=outlook.normal + moves)
    level = np.maximum(level, outlook.level / 4)  # the pattern is in proportion, so the level must stay positive
    return replace(outlook, level=level, normal=outlook.normal * level / outlook.level)
