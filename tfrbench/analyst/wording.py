"""A plan in English. `reading.py` is the inverse."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from .plan import Effect, Leg, Pattern, Period, Plan
from .timeline import Cycle, Timeline

# Not the `calendar` module's names: those follow the locale.
WEEKDAYS = ("Mondays", "Tuesdays", "Wednesdays", "Thursdays", "Fridays", "Saturdays", "Sundays")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
SLOT_NAMES: dict[Cycle, tuple[str, ...]] = {"weekday": WEEKDAYS, "month": MONTHS, "quarter": ("Q1", "Q2", "Q3", "Q4")}
DAY_GROUPS = {"every day": (0, 1, 2, 3, 4, 5, 6), "on weekdays": (0, 1, 2, 3, 4), "on weekends": (5, 6)}

_LONGEST_EVENT_NAME = 80
_IDLE_EVENTS_NAMED = 6


@dataclass(frozen=True)
class Notes:
    """What a full trace says beside the plan. `events` holds the name and period of each one in the horizon."""

    history: str = ""
    links: str = ""
    why: str = ""
    events: tuple[tuple[str, Period], ...] = ()


def title(timeline: Timeline) -> str:
    steps = count(timeline.horizon, timeline.unit) if timeline.horizon > 1 else timeline.unit
    if timeline.seconds is None:
        return f"Plan for the next {steps}."
    first, last = (date(timeline.moment(step), timeline, clock=True) for step in (0, timeline.horizon - 1))
    return f"Plan for the {steps} from {first} to {last}." if timeline.horizon > 1 else f"Plan for {first}."


def section(channel: str, plan: Plan, timeline: Timeline, notes: Notes | None = None) -> str:
    """One channel's part of a trace. With no `notes` it is a summary, and leaves out lines that change no number."""
    lines = {
        "History": notes.history if notes else "",
        "Cross-channel": notes.links if notes else "",
        "Level": _level(plan, timeline),
        "Trend": _trend(plan, timeline) if notes or plan.legs else "",
        "Seasonality": _seasonality(plan, timeline) if notes or plan.patterns else "",
        "Events": _events(plan, notes.events if notes else (), timeline) if notes or plan.effects else "",
        "Why": notes.why if notes else "",
    }
    return "\n".join([f"Channel {quoted(channel)}:", *(f"{label}: {text}" for label, text in lines.items() if text)])


def quoted(name: str) -> str:
    """Users' text as a name on one line, which can't close its own quotes."""
    return f'"{plain(name)}"'


def plain(name: str) -> str:
    if not name.isprintable():
        name = "".join(character if character.isprintable() else " " for character in name)
    return " ".join(name.replace('"', "'").split())


def event_name(text: str) -> str:
    name = plain(text)
    return name if len(name) <= _LONGEST_EVENT_NAME else f"{name[: _LONGEST_EVENT_NAME - 1].rstrip()}…"


def number(value: float) -> str:
    """The shortest text that reads back as the same float."""
    if value and not 1e-6 <= abs(value) < 1e15:
        return repr(float(value))
    if value == int(value):
        return f"{int(value):,}"
    return f"{value:,}" if abs(value) >= 1e-4 else np.format_float_positional(value)


def count(amount: int, unit: str) -> str:
    return f"{amount} {unit}{'' if amount == 1 else 's'}"


def listed(items: Sequence[str], word: str = "and") -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {word} {items[-1]}"


def date(moment: datetime, timeline: Timeline, clock: bool = False) -> str:
    month = f"{MONTHS[moment.month - 1]} {moment.year}"
    if timeline.monthly:
        return month
    if not (clock and timeline.intraday):
        return f"{moment.day} {month}"
    return f"{moment.day} {month} {moment.time().isoformat('seconds' if timeline.step % 60 else 'minutes')}"


def cycle_steps(patterns: Sequence[Pattern], timeline: Timeline) -> int:
    """After how many steps the patterns repeat, as the horizon shows it; more than the horizon if they never do."""
    if not patterns:
        return 1
    pattern = patterns[0]
    slots = timeline.slots(pattern.cycle, pattern.length)[timeline.past :]
    if pattern.cycle == "clock" and len(pattern.days) < 7:
        slots = slots + 1440 * timeline.weekdays[timeline.past :]
    steps = np.count_nonzero(np.bincount(slots))
    return int(steps) if steps < timeline.horizon else timeline.horizon + 1


def _level(plan: Plan, timeline: Timeline) -> str:
    subject = "Outside events, it averages" if plan.effects else "It averages"
    if sum(end - start for start, end in (effect.period for effect in plan.effects)) >= timeline.horizon:
        subject = "Without events, it would average"
    average = f"{subject} about {number(plan.average)} over the horizon."
    return average if plan.floor is None else f"{average} It never falls below {number(plan.floor)}."


def _trend(plan: Plan, timeline: Timeline) -> str:
    subject = "The underlying level" if _like_periods(plan, timeline) else "Seasonality aside, the underlying level"
    if not plan.legs:
        return f"{subject} stays flat."
    return " ".join(f"{'It' if n else subject} {_leg(leg, timeline)}." for n, leg in enumerate(plan.legs))


def _like_periods(plan: Plan, timeline: Timeline) -> bool:
    """Whether the periods that the trend compares hold the same whole cycles, as they don't where rows are missing."""
    if not plan.patterns:
        return True
    cycle, horizon, pattern = cycle_steps(plan.patterns, timeline), timeline.horizon, plan.patterns[0]
    periods = [period for leg in plan.legs for period in (leg.start, leg.end)] or [
        (0, cycle),
        (horizon - cycle, horizon),
    ]
    if 2 * cycle > horizon or any((end - start) % cycle for start, end in periods):
        return False
    slots = timeline.slots(pattern.cycle, pattern.length)[timeline.past :].tolist()
    return len({tuple(sorted(slots[start:end])) for start, end in periods}) == 1


def _leg(leg: Leg, timeline: Timeline) -> str:
    change = f"{'rises' if leg.size > 0 else 'falls'} {_size(leg.size, leg.percent)}" if leg.size else "stays flat"
    return f"{change} from {_period(leg.start, timeline)} to {_period(leg.end, timeline)}"


def _period(period: Period, timeline: Timeline) -> str:
    (start, end), unit = period, timeline.unit
    if start == 0 or end == timeline.horizon:
        return f"the {'last' if start else 'first'} {unit if end - start == 1 else count(end - start, unit)}"
    return f"{unit} {end}" if end - start == 1 else f"{unit}s {start + 1}-{end}"


def _seasonality(plan: Plan, timeline: Timeline) -> str:
    if not plan.patterns:
        return "There is no seasonal pattern."
    first, *others = (_pattern(pattern) for pattern in plan.patterns)
    sentences = [f"Trend aside, {first}" if plan.legs else first, *others]  # a trend shows in each slot's mean
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences)


def _pattern(pattern: Pattern) -> str:
    pairs = list(zip(pattern.slots, pattern.sizes, strict=True))
    if pattern.cycle in SLOT_NAMES:
        names = [SLOT_NAMES[pattern.cycle][slot] for slot in pattern.slots]
        sizes = [f"{_size(size, pattern.percent)} {'above' if size > 0 else 'below'}" for size in pattern.sizes]
        lead = f"{names[0]} {'run' if pattern.cycle == 'weekday' else 'runs'} {sizes[0]} the average"
        return listed([lead, *map(" ".join, zip(names[1:], sizes[1:], strict=True))])
    sign = "%" if pattern.percent else ""
    signed = [(slot, f"{'+' if size > 0 else ''}{number(size)}{sign}") for slot, size in pairs]
    if pattern.cycle == "position":
        entries = ", ".join(f"step {slot + 1} {size}" for slot, size in signed)
        return f"in each cycle of {pattern.length} steps, against the average: {entries}"
    group = next((name for name, days in DAY_GROUPS.items() if days == pattern.days), None)
    entries = ", ".join(f"{slot // 60:02}:{slot % 60:02} {size}" for slot, size in signed)
    return f"{group or 'on ' + listed([WEEKDAYS[day] for day in pattern.days])}, against the average: {entries}"


def _events(plan: Plan, known: Sequence[tuple[str, Period]], timeline: Timeline) -> str:
    moved = [effect.period for effect in plan.effects]
    idle = [(name, start) for name, (start, end) in known if not any(a < end and start < b for a, b in moved)]
    sentences = [_effect(effect, timeline) for effect in plan.effects]
    if idle:
        names = [f"{quoted(name)} ({date(timeline.moment(step), timeline)})" for name, step in idle]
        if len(names) > _IDLE_EVENTS_NAMED + 1:
            names[_IDLE_EVENTS_NAMED:] = [f"{len(names) - _IDLE_EVENTS_NAMED} other events"]
        sentences.append(f"No effect is expected from {listed(names, 'or')}.")
    return " ".join(sentences) or "No events are known for the horizon."


def _effect(effect: Effect, timeline: Timeline) -> str:
    start, end = effect.period
    days = timeline.days[timeline.past :]
    splits_a_day = any(0 < edge < timeline.horizon and days[edge - 1] == days[edge] for edge in effect.period)
    first, last = (date(timeline.moment(step), timeline, clock=splits_a_day) for step in (start, end - 1))
    when = f"From {first} to {last}" if first != last else f"{'In' if timeline.monthly else 'On'} {first}"
    change = f"{_size(effect.size, effect.percent)} {'higher' if effect.size > 0 else 'lower'}"
    return f"{when} ({quoted(effect.name)}) it is {change} than normal."


def _size(size: float, percent: bool) -> str:
    return f"{number(abs(size))}{'%' if percent else ''}"
