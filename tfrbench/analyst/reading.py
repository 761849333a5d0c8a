"""Read plans back out of a trace. Every sentence outside the context lines is understood, or is an error."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np

from .plan import Effect, Leg, Pattern, Period, Plan
from .timeline import DAY, EPOCH, Cycle, Timeline
from .wording import DAY_GROUPS, MONTHS, SLOT_NAMES, WEEKDAYS, plain, title

_CONTEXT = ("History", "Cross-channel", "Why")

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[+-]?\d+)?"
_SIZE = rf"({_NUMBER})(%?)"
_DATE = rf"(?:\d\d? )?(?:{'|'.join(MONTHS)}) \d{{1,4}}(?: \d\d:\d\d(?::\d\d)?)?"
_NAMED_DAY = rf'"[^"]*" \({_DATE}\)'

_HEADING = re.compile(r'Channel "([^"]*)":')
_SENTENCE = re.compile(r'(?:[^".]+|"[^"]*"?|\.(?! |$))+')  # a full stop ends it, unless in a name or a number
_ASIDE = re.compile(r"(?:Seasonality|Trend) aside, ")
_AND = re.compile(r", and |, | and ")
_PERIOD = re.compile(r"the (first|last) (?:(\d+) )?([a-z]+?)s?|([a-z]+?)s? (\d+)(?:-(\d+))?")
_NAMED_SIZE = re.compile(rf"(\w+) (?:runs? )?{_SIZE} (above|below)(?: the average)?")
_CLOCK_SIZE = re.compile(rf"([01]\d|2[0-3]):([0-5]\d) ([+-]?{_NUMBER})(%?)")
_STEP_SIZE = re.compile(rf"step (\d+) ([+-]?{_NUMBER})(%?)")


class UnreadablePlan(ValueError):
    """The text is not a plan in the analyst's wording."""


def read(text: str, channels: Sequence[str], timeline: Timeline) -> list[Plan]:
    """Each channel's plan, in the order of `channels`."""
    names = [plain(channel) for channel in channels]
    sections: dict[int, list[tuple[str, Any]]] = {}
    statements = None
    for line in filter(None, map(str.strip, text.splitlines())):
        label, _, rest = line.partition(":")
        if heading := _HEADING.fullmatch(line):
            channel = next((n for n, name in enumerate(names) if name == heading[1] and n not in sections), None)
            if channel is None:
                raise _unreadable(line, f"the channels are {names}, and each has one section")
            statements = sections[channel] = []
        elif statements is None:
            if line != title(timeline):
                raise _unreadable(line, f"expected {title(timeline)!r} or a heading such as 'Channel \"{names[0]}\":'")
        elif label in _FORMS:
            sentences = _SENTENCE.findall(" ".join(rest.split()))
            statements += [_statement(label, sentence.strip(), timeline) for sentence in sentences]
        elif label not in _CONTEXT:
            raise _unreadable(line, f"a line starts with one of {', '.join([*_FORMS, *_CONTEXT])}, and a colon")
    if missing := [name for n, name in enumerate(names) if n not in sections]:
        raise UnreadablePlan(
            f"the text has no plan for {missing[0]!r}; expected the heading 'Channel \"{missing[0]}\":'"
        )
    return [_assemble(name, sections[n]) for n, name in enumerate(names)]


def _unreadable(text: str, cause: object) -> UnreadablePlan:
    return UnreadablePlan(f"can't read {text if len(text) <= 120 else text[:117] + '...'!r}: {cause}")


def _statement(label: str, sentence: str, timeline: Timeline) -> tuple[str, Any]:
    bare = sentence[aside.end() :] if (aside := _ASIDE.match(sentence)) else sentence
    example, forms = _FORMS[label]
    for kind, form, meaning in forms:
        if match := form.fullmatch(bare):
            try:
                return kind, meaning(match, timeline)
            except ValueError as fault:
                raise _unreadable(sentence, fault) from None
    raise _unreadable(sentence, f"expected a sentence such as {example!r}")


def _assemble(name: str, statements: list[tuple[str, Any]]) -> Plan:
    said: dict[str, list[Any]] = {kind: [] for _, forms in _FORMS.values() for kind, _, _ in forms}
    for kind, meaning in statements:
        said[kind].append(meaning)
    legs, patterns = said["leg"], said["pattern"]
    slots = [(p.cycle, p.length, slot) for p in patterns for slot in p.days or (p.slots if p.length == 1 else [0])]
    faults = {
        "needs one sentence such as 'Level: It averages about 120 over the horizon.'": len(said["average"]) != 1,
        "has more than one floor": len(said["floor"]) > 1,
        "averages less than its floor": any(mean < floor for mean in said["average"] for floor in said["floor"]),
        "says both that the level stays flat and that it moves": said["flat"] and legs,
        "has a stretch of trend that doesn't start where the last ended": any(
            a.end != b.start for a, b in pairwise(legs)
        ),
        "both states a seasonal pattern and denies one": said["no pattern"] and patterns,
        "gives the same part of a cycle two sizes": len(set(slots)) < len(slots),
        "both sizes an event and says that none is known": said["no events"] and said["effect"],
    }
    for fault, found in faults.items():
        if found:
            raise UnreadablePlan(f"the plan for {name!r} {fault}")
    floor = said["floor"][0] if said["floor"] else None
    return Plan(said["average"][0], tuple(legs), tuple(patterns), tuple(said["effect"]), floor)


def _value(text: str) -> float:
    value = float(text.replace(",", ""))
    if abs(value) == np.inf:
        raise ValueError(f"{text} is too large")
    return value


def _leg(match: re.Match[str], timeline: Timeline) -> Leg:
    verb, size, percent, first, last = match.groups()
    start = _period(first or f"the first {timeline.unit}", timeline)
    end = _period(last or f"the last {timeline.unit}", timeline)
    if end[0] <= start[0] or end[1] <= start[1]:
        raise ValueError("the second period must come after the first")
    if verb is None:
        return Leg(start, end, 0.0, False)
    if verb == "falls" and percent and _value(size) > 100:
        raise ValueError("a level can't fall by more than 100%; give the size in the series' units")
    return Leg(start, end, _value(size) * (1 if verb == "rises" else -1), bool(percent))


def _period(text: str, timeline: Timeline) -> Period:
    match, unit, horizon = _PERIOD.fullmatch(text), timeline.unit, timeline.horizon
    if not match or (match[3] or match[4]) not in (unit, "step"):
        raise ValueError(f"expected periods such as 'the first {unit}', '{unit}s 3-4' or 'the last 2 {unit}s'")
    if match[1]:
        width = int(match[2] or 1)
        start, end = (0, width) if match[1] == "first" else (horizon - width, horizon)
    else:
        start, end = int(match[5]) - 1, int(match[6] or match[5])
    if not 0 <= start < end <= horizon:
        raise ValueError(f"{text!r} is not within the horizon of {horizon}")
    return start, end


def _entries(text: str, form: re.Pattern[str], example: str) -> list[Any]:
    entries = []
    for entry in _AND.split(text):
        if not (match := form.fullmatch(entry)):
            raise ValueError(f"{entry!r} is not an entry such as {example!r}")
        entries.append(match.groups())
    return entries


def _pattern(
    cycle: Cycle, entries: list[tuple[int, float, str]], days: tuple[int, ...] = (), length: int = 1
) -> Pattern:
    slots, sizes, signs = zip(*sorted(entries), strict=True)
    if len(set(slots)) < len(slots):
        raise ValueError("it lists an entry twice")
    if len(set(signs)) > 1:
        raise ValueError("it mixes percentages with the series' units")
    return Pattern(cycle, slots, sizes, bool(signs[0]), days, length)


def _named_pattern(match: re.Match[str], timeline: Timeline) -> Pattern:
    entries = _entries(match[0], _NAMED_SIZE, "Sundays 5% below")
    for cycle, names in SLOT_NAMES.items():
        if all(name in names for name, *_ in entries):
            timeline.slots(cycle)  # refuses undated data
            signed = [(names.index(n), _value(size) * (1 if s == "above" else -1), p) for n, size, p, s in entries]
            return _pattern(cycle, signed)
    raise ValueError("expected only weekdays ('Mondays'), only months ('January') or only quarters ('Q1')")


def _clock_pattern(match: re.Match[str], timeline: Timeline) -> Pattern:
    if not timeline.intraday:
        raise ValueError("it names hours, but the series has no times of day")
    days = DAY_GROUPS.get(match[1].lower())
    if days is None:
        named = _AND.split(match[1][len("on ") :])
        if not set(named) <= set(WEEKDAYS):
            raise ValueError("expected 'Every day', 'On weekdays', 'On weekends' or days such as 'On Mondays'")
        days = tuple(sorted(map(WEEKDAYS.index, named)))
    entries = _entries(match[2], _CLOCK_SIZE, "08:00 +40%")
    return _pattern("clock", [(60 * int(h) + int(m), _value(size), sign) for h, m, size, sign in entries], days)


def _position_pattern(match: re.Match[str], timeline: Timeline) -> Pattern:
    entries = [(int(n) - 1, _value(size), sign) for n, size, sign in _entries(match[2], _STEP_SIZE, "step 2 +4%")]
    if not all(0 <= step < int(match[1]) for step, _, _ in entries):
        raise ValueError(f"the cycle's steps run from 1 to {match[1]}")
    return _pattern("position", entries, length=int(match[1]))


def _effect(match: re.Match[str], timeline: Timeline) -> Effect:
    day, first, last, name, size, percent, side = match.groups()
    times = timeline.times[timeline.past :]
    steps = np.flatnonzero((times >= _span(day or first)[0]) & (times < _span(day or last)[1]))
    if not len(steps):
        raise ValueError("no step of the horizon falls then")
    period = int(steps[0]), int(steps[-1]) + 1
    return Effect(name or "", period, _value(size) * (1 if side == "higher" else -1), bool(percent))


def _span(text: str) -> tuple[float, float]:
    """The seconds that a month, a day, a minute or a second covers."""
    words = text.split()
    if len(words) == 2:
        month = 12 * (int(words[1]) - 1970) + MONTHS.index(words[0])
        start, end = np.array([month, month + 1], "datetime64[M]").astype("datetime64[s]").view(np.int64)
        return start, end
    if words[0] in MONTHS:
        raise ValueError("a time of day needs a day")
    clock: list[Any] = [int(part) for part in words[3].split(":")] if len(words) > 3 else []
    start = (datetime(int(words[2]), MONTHS.index(words[1]) + 1, int(words[0]), *clock) - EPOCH).total_seconds()
    return start, start + {0: DAY, 2: 60, 3: 1}[len(clock)]


def _amount(match: re.Match[str], timeline: Timeline) -> float:
    return _value(match[1])


def _nothing(match: re.Match[str], timeline: Timeline) -> None:
    return None


_Form = tuple[str, re.Pattern[str], Callable[[re.Match[str], Timeline], Any]]
_AVERAGES = "(?:It averages|Outside events, it averages|Without events, it would average)"
_LEVEL = r"(?:[Tt]he (?:underlying )?level|[Ii]t)"

# For each label: an example for error messages, and the kind, form and meaning of every sentence that it may hold.
_FORMS: dict[str, tuple[str, list[_Form]]] = {
    "Level": (
        "It averages about 120 over the horizon.",
        [
            (
                "average",
                re.compile(rf"{_AVERAGES} (?:about )?(-?{_NUMBER}) over the horizon"),
                _amount,
            ),
            ("floor", re.compile(rf"It never falls below (-?{_NUMBER})"), _amount),
        ],
    ),
    "Trend": (
        "The underlying level rises 4% from the first step to the last step.",
        [
            ("flat", re.compile(rf"{_LEVEL} stays flat"), _nothing),
            ("leg", re.compile(rf"{_LEVEL} (?:(rises|falls) {_SIZE}|stays flat)(?: from (.+?) to (.+))?"), _leg),
        ],
    ),
    "Seasonality": (
        "Fridays run 8% above the average and Sundays 15% below.",
        [
            ("no pattern", re.compile("There is no seasonal pattern"), _nothing),
            ("pattern", re.compile(r"\w+ runs? .+"), _named_pattern),
            ("pattern", re.compile(r"([Ee]very day|[Oo]n [^:]+), against the average: (.+)"), _clock_pattern),
            (
                "pattern",
                re.compile(r"[Ii]n each cycle of (\d{1,9}) steps, against the average: (.+)"),
                _position_pattern,
            ),
        ],
    ),
    "Events": (
        'On 4 July 2025 ("Independence Day") it is 15% lower than normal.',
        [
            ("no events", re.compile("No events are known for the horizon"), _nothing),
            (
                "idle",
                re.compile(rf"No effect is expected from {_NAMED_DAY}(?:(?:,| or) (?:{_NAMED_DAY}|\d+ other events))*"),
                _nothing,
            ),
            (
                "effect",
                re.compile(
                    rf'(?:[OI]n ({_DATE})|From ({_DATE}) to ({_DATE}))(?: \("([^"]*)"\))? '
                    rf"it is {_SIZE} (higher|lower) than normal"
                ),
                _effect,
            ),
        ],
    ),
}
