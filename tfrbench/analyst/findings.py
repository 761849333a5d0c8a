"""A study in words: its hypotheses with their evidence, and a trace's context lines, which are in the past tense."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..protocol import Hypothesis
from .drafting import rounded
from .effects import Estimate
from .levels import level_path
from .study import Channel
from .wording import Notes, count, date, number, quoted

_INTERMITTENT = 0.25  # the share of zeros from which a channel is called so
_EVENTS_TOLD = 4
_PATTERNS = {"clock": "hour-of-day", "weekday": "weekday", "month": "month-of-year", "quarter": "quarterly"}


def findings(channel: Channel, names: Sequence[str]) -> Iterator[tuple[str | Estimate, Hypothesis]]:
    """Each verified hypothesis, after the part of the outlook that rests on it."""
    name, test, unit = quoted(channel.name), channel.test, channel.timeline.unit
    text = f"A median of recent values is a better guide to the level of {name} than the last value."
    yield "level", Hypothesis(text, bool(test.errors.argmin()) if test.errors.any() else None, _level(channel))

    evidence = _trend(channel) or "From stretch to stretch the level moved no more one way than a random walk would."
    yield "trend", Hypothesis(f"The level of {name} drifts one way.", test.drift != 0, evidence)

    if shift := channel.shift:
        text = f"{name} shifted to a new level {count(shift.ago, unit)} before the cutoff."
        evidence = f"Forgetting the earlier rows {_saved(shift.gain)} on the latest {unit}s."
        yield "shift", Hypothesis(text, shift.supported and not test.drift, _shift(channel) or evidence)

    if channel.season:
        text = f"{name} has a steady {_pattern(channel)} pattern."
        yield "season", Hypothesis(text, channel.season.supported, _season(channel))
    else:
        evidence = "No season is known that the history holds twice."
        yield "season", Hypothesis(f"{name} has a seasonal pattern.", None, evidence)
    if channel.yearly:
        yield "yearly", Hypothesis(f"{name} swings with the time of year.", channel.yearly.supported, _yearly(channel))

    zeros = _zeros(channel)
    yield (
        "zeros",
        Hypothesis(f"{name} is intermittent.", zeros >= _INTERMITTENT, f"{zeros:.0%} of its values were zero."),
    )

    if link := channel.link:
        evidence = "Their changes had a correlation of {:.2f} in the first half and {:.2f} in the second."
        text = f"{name} moves with {quoted(names[link.other])}."
        yield "link", Hypothesis(text, link.supported, evidence.format(*link.halves))

    for found in channel.estimates:
        day = date(channel.timeline.moment(found.period[0]), channel.timeline)
        tested = found.basis in ("itself", "holidays")
        evidence = _event(found, channel) or "The history holds nothing like it."
        text = f"{quoted(found.name)} ({day}) moves {name}."
        yield found, Hypothesis(text, bool(found.size) if tested else None, evidence)


def notes(channel: Channel, names: Sequence[str], without: frozenset[str | Estimate]) -> Notes:
    """The context of a plan that leaves out the parts named in `without`."""
    past, unit, values = channel.timeline.past, channel.timeline.unit, channel.values
    zeros = _zeros(channel)
    history = [
        f"The last {count(past, unit)} averaged {_value(values.sum() / past, channel)} "
        f"and ended at {_value(values[-1], channel)}.",
        f"{zeros:.0%} of them were zero." if zeros >= _INTERMITTENT else "",
        _trend(channel) or _shift(channel),
    ]
    sized = [found for found in channel.estimates if found.size and found not in without]
    why = [
        _season(channel) if channel.season and "season" not in without else "",
        _yearly(channel) if channel.yearly and channel.yearly.supported and "yearly" not in without else "",
        _level(channel),
        _lean(channel, without),
        *list(dict.fromkeys(_event(found, channel) for found in sized))[:_EVENTS_TOLD],
    ]
    links = ""
    if link := channel.link:
        partner = f"those of {quoted(names[link.other])} (correlation {link.correlation:.2f})"
        links = (
            f"Its changes moved with {partner}, so their backtests were pooled."
            if link.supported and "link" not in without
            else f"Its changes were closest to {partner}, which was no link to rely on."
        )
    events = tuple((found.name, found.period) for found in channel.estimates)
    return Notes(" ".join(filter(None, history)), links, " ".join(filter(None, why)), events)


def _level(channel: Channel) -> str:
    test, unit = channel.test, channel.timeline.unit
    if not test.errors.any():
        return "The history gave the backtests nothing to choose between."
    best = int(test.errors.argmin())
    if not best:
        return "In backtests, no median of recent values was a better guide to the level than the last value."
    return (
        f"In backtests, the median of the last {count(int(test.widths[best]), unit)} was the best guide to the level: "
        f"against the last value it {_saved(1 - test.errors[best] / test.errors[0])}."
    )


def _lean(channel: Channel, without: frozenset[str | Estimate]) -> str:
    """What moves the level."""
    test = channel.test
    if test.drift and "trend" not in without:
        return "The trend was carried on, fading with each step."
    path = level_path(test, channel.errors(without), channel.timeline.horizon)
    if abs(path[-1] - path[0]) <= channel.noise / 8:
        return ""
    side = "below" if path[-1] > path[0] else "above"
    return f"The latest values lay {side} the longer medians, which were given more weight further ahead."


def _trend(channel: Channel) -> str:
    test = channel.test
    if not test.drift:
        return ""
    first, last = (_value(end, channel) for end in test.ends)
    return f"Its level {'climbed' if test.drift > 0 else 'sank'} steadily, from about {first} to about {last}."


def _shift(channel: Channel) -> str:
    shift = channel.shift
    if not shift or not shift.supported:
        return ""
    before, after = _value(shift.before, channel), _value(shift.after, channel)
    ago = count(shift.ago, channel.timeline.unit)
    return f"The level was about {before} earlier on, and about {after} in the last {ago}." if before != after else ""


def _season(channel: Channel) -> str:
    assert channel.season is not None
    if not channel.season.supported:
        return f"The {_pattern(channel)} pattern did no better than chance in backtests."
    return f"The {_pattern(channel)} pattern {_saved(channel.season.gain)} in backtests."


def _yearly(channel: Channel) -> str:
    assert channel.yearly is not None
    return f"The swing of earlier years {_saved(channel.yearly.gain)} on the last year's level."


def _event(found: Estimate, channel: Channel) -> str:
    size = f"{abs(found.measured):.0f}%" if found.percent else _value(abs(found.measured), channel)
    change = f"{size} {'higher' if found.measured > 0 else 'lower'}"
    if found.basis == "itself":
        times = "time" if found.times == 1 else f"{found.times} times"
        return f"The last {times} {quoted(found.name)} came, it was about {change} than normal."
    if found.basis == "holidays":
        return f"On {count(found.times, 'earlier holiday')} it was about {change} than normal."
    if found.basis == "weekends":
        return f"With no earlier holiday to go by, weekends were the guide: they were {change} than working days."
    return ""


def _pattern(channel: Channel) -> str:
    assert channel.season is not None
    return _PATTERNS.get(channel.season.cycle) or f"{channel.season.span}-{channel.timeline.unit}"


def _saved(gain: float) -> str:
    return f"cut the error by {gain:.0%}" if gain > 0.005 else "saved next to no error"


def _zeros(channel: Channel) -> float:
    return 1 - int(np.count_nonzero(channel.values)) / len(channel.values)


def _value(value: float, channel: Channel) -> str:
    grain = max(min(channel.noise / 10, abs(value) / 50), abs(value) * 1e-9)
    return number(rounded(value, grain))
