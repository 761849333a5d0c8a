"""Turn time references into steps of one window's horizon."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import groupby, pairwise

from dateutil.easter import easter

from ...protocol import ForecastView
from .path import runs
from .when import When

_HOUR, _DAY = 3600, 86_400
_SECONDS = {
    "minute": 60,
    "hour": _HOUR,
    "day": _DAY,
    "week": 7 * _DAY,
    "fortnight": 14 * _DAY,
    "month": 30.4375 * _DAY,
    "quarter": 91.3125 * _DAY,
    "year": 365.25 * _DAY,
}
# A month, the day on or after which a weekday is sought, that weekday, and the days to add.
_MOVABLE = {
    "thanksgiving": (11, 22, 3, 0),
    "black friday": (11, 22, 3, 1),
    "cyber monday": (11, 22, 3, 4),
    "labor day": (9, 1, 0, 0),
    "memorial day": (5, 25, 0, 0),
}

Steps = tuple[int, ...]


class Timeline:
    """The horizon's calendar. Steps count from 1; no steps means a time outside the horizon, or one it can't place."""

    def __init__(self, view: ForecastView) -> None:
        self.horizon = view.horizon
        self._description = view.description
        self._resolved: dict[When, Sequence[int]] = {}

    @cached_property
    def _times(self) -> list[datetime]:
        times = self._description.horizon_times
        moments = [] if times is None else times.tolist()
        return moments if all(isinstance(moment, datetime) for moment in moments) else []

    @property
    def has_many_cycles(self) -> bool:
        """Whether the season can be told from the trend in the horizon alone. Hours have a weekly season too."""
        return 3 * self._description.season <= self.horizon and not 0 < self._spacing < _DAY

    @property
    def year(self) -> int:
        """The year in which the horizon starts; 0 for undated data."""
        return self._times[0].year if self._times else 0

    @cached_property
    def _spacing(self) -> float:
        """Seconds from one step to the next; 0 for undated data."""
        times = self._times[:9]
        if len(times) == 1 and self._description.history_times is not None:
            times = [*self._description.history_times[-1:].tolist(), *times]
        gaps = sorted((later - earlier).total_seconds() for earlier, later in pairwise(times))
        return gaps[(len(gaps) - 1) // 2] if gaps else 0

    @cached_property
    def _skips_weekends(self) -> bool:
        past = self._description.history_times
        days = [*([] if past is None else past[-7:].astype("datetime64[s]").tolist()), *self._times[:7]]
        return self._spacing == _DAY and len(days) > 5 and all(day.weekday() < 5 for day in days)

    def length(self, unit: str) -> float:
        """How many steps make one `unit`."""
        season = self._description.season
        if unit in ("step", "cycle"):
            return 1 if unit == "step" else season
        if not self._spacing:
            return season if (unit, season) in (("week", 7), ("week", 5), ("day", 24), ("year", 12), ("year", 4)) else 1
        steps = _SECONDS[unit] / self._spacing * (5 / 7 if self._skips_weekends and unit != "day" else 1)
        return round(steps) if steps > 0.85 else steps

    def steps(self, whens: Sequence[When]) -> Steps:
        """Times of one kind add up ("Saturday and Sunday"); different kinds narrow ("weekday mornings")."""
        by_kind: dict[str, set[int]] = {}
        for when in whens:
            held = by_kind.setdefault("date" if when.kind == "holiday" else when.kind, set())
            named = set(self._resolve(when))
            if named and (named < held or (held and held < named)):  # "in the evening, around 19:00"
                held &= named
            else:
                held |= named
        share = next((when for when in whens if when.kind == "share"), None) if len(by_kind) > 1 else None
        if share:
            del by_kind["share"]
        shared = set.intersection(*by_kind.values()) if by_kind else set()
        steps = sorted(shared or by_kind.get("date", set()))
        parts = runs(steps)
        if share and parts and len(parts[0]) > 3 and len(parts) == 1:  # "late in the second week"
            return tuple(steps[step - 1] for step in _share(share, len(steps), 1))
        if share and len(parts) > 1 and share.first == 100:  # "on Friday, at the end"
            return tuple(parts[-1])
        return tuple(steps)

    def between(self, first: When, last: When) -> Steps:
        """From one time to another, either of which may lie in the history."""
        start, stop = self._resolve(first), self._resolve(last)
        if not stop:
            return tuple(range(start[0], self.horizon + 1)) if start else ()
        return tuple(range(start[0] if start else 1, stop[-1] + 1))

    def relative(self, time: When, when: When) -> Steps:
        """The steps of a `when` that counts from `time`."""
        return self._shifted(time, when) if when.kind == "later" else self._beside(time, when)

    def _shifted(self, time: When, later: When) -> Steps:
        """ "The day after" a span is the day after its end. "Two weeks later" moves all of it."""
        steps, length = self._resolve(time), self.length(later.unit)
        if time.kind == "weekday":
            steps = next(iter(runs(steps)), ())
        if not steps or len(runs(steps)) > 1 or length < 1:
            return ()
        if len(steps) > length:
            steps = steps[-round(length) :] if later.first > 0 else steps[: round(length)]
        moved = {step + round(count * length) for step in steps for count in range(later.first, later.last + 1)}
        return tuple(step for step in sorted(moved) if 1 <= step <= self.horizon)

    def _beside(self, time: When, weekday: When) -> Steps:
        """The `next` such weekday after a time that comes only once, or the `previous` one."""
        steps, days = self._resolve(time), runs(self._resolve(When("weekday", weekday.first, weekday.last)))
        if len(runs(steps)) != 1:
            return ()
        if weekday.kind == "next":
            return tuple(next((day for day in days if day[0] > steps[-1]), ()))
        return tuple(next((day for day in reversed(days) if day[-1] < steps[0]), ()))

    def following(self, time: When, weekday: When) -> Steps:
        """That weekday, where it is within three days after a time that comes only once."""
        day = self._beside(time, weekday._replace(kind="next"))
        return day if day and day[0] - self._resolve(time)[-1] < 4 * self.length("day") else ()

    def is_within_a_step(self, when: When) -> bool:
        """As "every night" is, in a daily series."""
        return when.kind in ("hour", "clock") and self._spacing >= _DAY

    def recurs(self, when: When) -> bool:
        if when.kind == "month":
            return self._spacing >= _SECONDS["week"]
        return when.kind in ("hour", "clock") or (when.kind == "weekday" and not when.unit)

    def _resolve(self, when: When) -> Sequence[int]:
        if when not in self._resolved:
            self._resolved[when] = self._find(when)
        return self._resolved[when]

    def _find(self, when: When) -> Sequence[int]:
        if when.kind == "share":
            return _share(when, self.horizon, max(1, self.horizon // 8))
        if when.kind == "duration":
            return self._counted(When("count", 1, when.first, when.unit))
        if when.kind == "clock":  # morning or evening
            return sorted(step for hour in (0, 12) for step in self._hours.get(when.first % 12 + hour, ()))
        if when.kind == "count":
            return self._counted(when)
        if not self._times:
            return ()
        if when.kind == "year":
            return _within([moment.year for moment in self._times], when)
        if when.kind == "date":
            if when.unit == "ends":
                return sorted({step for day in (when.first, when.last) for step in self._dated(day, day)})
            steps = self._dated(when.first, when.last)
            if when.unit == "week" and steps and self._spacing <= _DAY:
                return range(steps[0], min(self.horizon + 1, steps[0] + round(self.length("week"))))
            return steps
        if when.kind == "moment":
            return self.steps([When("date", when.first, when.first), When("hour", when.last, when.last, when.unit)])
        if when.kind == "holiday" and when.unit:
            days = sorted({_holiday(when.unit, moment.year) for moment in (self._times[0], self._times[-1])})
            spans = [[_number(day + timedelta(shift)) for shift in (when.first, when.last)] for day in days]
            return [step for span in spans for step in self._dated(*span)]
        if when.kind == "weekday" and self._spacing <= _DAY:
            steps = _within([moment.weekday() for moment in self._times], when)
            return steps if not when.unit else (runs(steps)[int(when.unit) - 1 :] or [[]])[0]
        if when.kind == "hour" and self._spacing < _DAY:
            afternoon = when._replace(first=when.first + 12, last=when.last + 12)  # "2:30", where no night is forecast
            return self._clocked(when) or (self._clocked(afternoon) if when.unit and max(when[1:3]) < 12 else [])
        if when.kind == "month":
            if self._spacing > 2 * _SECONDS["month"]:
                season = (when.last - when.first) % 12 == 2  # is the quarter of its middle month
                first, last = (when.first % 12 + 1,) * 2 if season else (when.first, when.last)
                when = When("month", (first - 1) // 3, (last - 1) // 3, when.unit)
                steps = _within([(moment.month - 1) // 3 for moment in self._times], when)
            else:
                steps = _within([moment.month for moment in self._times], when)
            return [step for step in steps if when.unit in ("", str(self._times[step - 1].year))]
        return ()

    def _clocked(self, when: When) -> Sequence[int]:
        opening, span, closing = when.unit.partition("-")
        if span and self._spacing < _HOUR:
            minutes = When("", 60 * when.first + int(opening), 60 * when.last + int(closing))
            return _within([60 * moment.hour + moment.minute for moment in self._times], minutes)
        if when.first != when.last:
            return _within([moment.hour for moment in self._times], when)
        steps = self._hours.get(when.first, [])
        return [step for step in steps if when.unit == f"{self._times[step - 1].minute:02}"] or steps

    @cached_property
    def days(self) -> list[list[int]]:
        """The steps of each day."""
        return [[step for step, _ in day] for _, day in groupby(enumerate(self._times, 1), lambda at: at[1].date())]

    @cached_property
    def _hours(self) -> dict[int, list[int]]:
        steps: dict[int, list[int]] = {}
        for step, moment in enumerate(self._times, 1):
            steps.setdefault(moment.hour, []).append(step)
        return steps

    def _counted(self, when: When) -> Sequence[int]:
        length = self.length(when.unit)
        if when.first < 0:
            return range(max(0, self.horizon - max(1, round(-when.first * length))) + 1, self.horizon + 1)
        first = int(max(0, when.first - 1) * length)
        return range(first + 1, min(self.horizon, max(first + 1, round(when.last * length))) + 1)

    @cached_property
    def _days(self) -> list[tuple[int, int]]:
        """The first and last day that each step covers, as YYYYMMDD."""
        if self._spacing <= _DAY:
            return [(day, day) for day in map(_number, self._times)]
        if self._spacing < 28 * _DAY:
            return [(_number(time), _number(time + timedelta(seconds=self._spacing - _DAY))) for time in self._times]
        months = 3 if 2 * _SECONDS["month"] < self._spacing < 4 * _SECONDS["month"] else 1
        firsts = [time.year * 10_000 + ((time.month - 1) // months * months + 1) * 100 for time in self._times]
        return [(first + 1, first + (months - 1) * 100 + 31) for first in firsts]

    def _dated(self, first: int, last: int) -> Sequence[int]:
        if first < 100 and self._spacing > _DAY:  # "the week of the 17th"
            return [n for n, (start, _) in enumerate(self._days, 1) if start % 100 == first == last > 1]
        given = 100 if first < 100 else 10_000 if first < 10_000 else 10**8
        ends = ((n, start % given, stop % given) for n, (start, stop) in enumerate(self._days, 1))
        return [
            n
            for n, start, stop in ends
            if (start <= last and first <= stop) or (start > stop and (start <= last or first <= stop))  # New Year
        ]


def _holiday(name: str, year: int) -> date:
    if name == "easter":
        return easter(year)
    month, day, weekday, offset = _MOVABLE[name]
    start = date(year, month, day)
    return start + timedelta((weekday - start.weekday()) % 7 + offset)


def _share(when: When, length: int, least: int) -> range:
    first = min(length - least, round(length * when.first / 100))
    return range(first + 1, max(first + least, round(length * when.last / 100)) + 1)


def _number(day: date) -> int:
    return day.year * 10_000 + day.month * 100 + day.day


def _within(values: list[int], when: When) -> list[int]:
    if when.first <= when.last:
        return [step for step, value in enumerate(values, 1) if when.first <= value <= when.last]
    return [step for step, value in enumerate(values, 1) if value >= when.first or value <= when.last]
