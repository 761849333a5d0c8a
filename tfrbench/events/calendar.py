"""Public holidays, each with the time from which it could be foreseen.

The `holidays` package is written with hindsight: it lists days of mourning and storm closures that nobody knew of a
week before. So a holiday counts as announced only once it has been kept in an earlier year.
"""

import re
from datetime import date
from functools import cache
from threading import Lock
from zoneinfo import ZoneInfo

import holidays

from ..errors import UserError
from ..protocol import Event
from .timeline import Timeline, published_on, start_of

SOURCE_URL = "https://pypi.org/project/holidays/"
_LOOK_BACK = 2  # years; some calendars skip a holiday in a year when it falls on a weekend
_LABELS = ("observed_estimated_label", "estimated_label", "observed_label", "observed_label_before")
_ESTIMATED = re.compile(r" \(estimated\)|, estimated(?=\))")


class HolidayCalendar:
    """The holidays of a country (`US`), a part of one (`US-NY`) or an exchange (`NYSE`)."""

    def __init__(self, country: str) -> None:
        self._every_day = _open(country)
        self._by_rule = _open(country)
        self._by_rule.has_special_holidays = False  # leaves out the days that were decreed one by one
        labels = (self._by_rule.tr(getattr(self._by_rule, name, None) or "%s") for name in _LABELS)
        self._labels = [re.compile(re.escape(label).replace("%s", "(.+)")) for label in labels if label != "%s"]
        self._lock = Lock()  # a calendar fills itself in as it is read
        self.timeline = cache(self._timeline)
        self._first_days = cache(self._find_first_days)

    def _timeline(self, first_year: int, last_year: int, zone: ZoneInfo) -> Timeline:
        with self._lock:
            years = range(max(first_year, self._every_day.start_year), min(last_year, self._every_day.end_year) + 1)
            return Timeline(
                Event(
                    _ESTIMATED.sub("", name),
                    SOURCE_URL,
                    published_on(self._known(day, name), zone),
                    start_of(day, zone),
                )
                for year in years
                for day, name in _days(self._every_day, year)
            )

    def _known(self, day: date, name: str) -> date:
        """When this holiday was last kept in an earlier year; for a one-off or a first time, the day itself."""
        if name in self._by_rule.get_list(day):
            for year in range(day.year - 1, day.year - 1 - _LOOK_BACK, -1):
                if kept := self._first_days(year).get(self._plain(name)):
                    return kept
        return day

    def _find_first_days(self, year: int) -> dict[str, date]:
        return {self._plain(name): day for day, name in reversed(_days(self._by_rule, year))}

    def _plain(self, name: str) -> str:
        """The name without "(observed)", "Day off for" and the like, which come and go with the weekday."""
        name = _ESTIMATED.sub("", name)
        for label in self._labels:
            if match := label.fullmatch(name):
                name = match[1]
        return name


def _days(calendar: holidays.HolidayBase, year: int) -> list[tuple[date, str]]:
    calendar.get(date(year, 1, 1))  # fills the year in
    return [
        (day, name) for day in sorted(day for day in calendar if day.year == year) for name in calendar.get_list(day)
    ]


def _open(country: str) -> holidays.HolidayBase:
    code, _, part = country.strip().partition("-")
    # Without a language the names follow the machine's locale, and so would the results.
    try:
        if re.fullmatch("[A-Za-z]{2,4}", code):
            return holidays.country_holidays(code.upper(), subdiv=part.upper() or None, language="en_US")
    except NotImplementedError:
        pass
    parts = holidays.list_supported_countries().get(code.upper())
    mend = (
        f"The parts of {code.upper()} are {', '.join(parts)}."
        if parts
        else "Give an ISO 3166 code such as US, DE or GB-ENG, or an exchange such as NYSE."
    )
    raise UserError(f"dataset.country={country} has no holiday calendar. {mend} To go without, set events=none.")
