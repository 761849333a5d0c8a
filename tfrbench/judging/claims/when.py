"""A time reference that needs no calendar yet, and the words that name one."""

from typing import NamedTuple

from .lexicon import NUMBER_WORDS


class When(NamedTuple):
    """`kind` says what `first` and `last` count.

    weekday: Monday is 0; `unit` may say which of them (0: the final).
    hour: 0 to 23, with any minutes in `unit` ("30", or "15-45" of a span). month: 1 to 12. Each may wrap round.
    date: YYYYMMDD, with zeros for the parts not given; `unit` may say that it opens a week, or that only its ends
    count. year: the year.
    moment: the date, the hour, and the minutes in `unit`. clock: an hour from 1 to 12, of the morning or the evening.
    count: `unit`s from the start of the horizon (from 1), or from its end (from -1).
    share: percent of the horizon. holiday: days from the one named in `unit`. same: the time last spoken of.
    past: a stretch of the history. duration: a length of time, which is no reference.
    later: `unit`s after the time last spoken of, or before it. next, previous: the weekday after it, or before it.
    """

    kind: str
    first: int = 0
    last: int = 0
    unit: str = ""


RELATIVE = ("later", "next", "previous")  # the kinds that count from another time


def _numbered(names: str, start: int) -> dict[str, int]:
    return {name: number for number, group in enumerate(names.split(), start) for name in group.split("|")}


MONTHS = _numbered(
    "january|jan february|feb march|mar april|apr may june|jun july|jul august|aug september|sept|sep october|oct "
    "november|nov december|dec",
    1,
)
WEEKDAYS = _numbered(
    "monday|mon tuesday|tues|tue wednesday|wed thursday|thurs|thur|thu friday|fri saturday|sat sunday|sun", 0
)
ORDINALS = _numbered("first|1st second|2nd third|3rd fourth|4th fifth|5th sixth|6th seventh|7th eighth|8th", 1)
ORDINALS |= _numbered("ninth|9th tenth|10th eleventh|11th twelfth|12th", 9)
DAYS = {name: day for name, day in ORDINALS.items() if name.isalpha()}
DAYS |= _numbered("thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth", 13)
DAYS |= {f"twenty {name}": 20 + day for name, day in DAYS.items() if day < 10} | {"thirtieth": 30, "thirty first": 31}
COUNTS = NUMBER_WORDS | {"few": 3, "couple": 2, "couple of": 2, "several": 4}
_UNIT_NAMES = (
    "hour|hr|h day|d|night week|wk month|mo quarter|qtr year|yr minute|min fortnight "
    "step|period|session|timestep|point|observation|reading|value|bar cycle|season"
)
UNITS = {name: group.split("|")[0] for group in _UNIT_NAMES.split() for name in group.split("|")}

NAMED = {
    name: when
    for names, when in {
        "weekend|week end|wkend|wknd": When("weekday", 5, 6),
        "weekday|wkday|workday|working day|business day|workweek|work week|working week": When("weekday", 0, 4),
        "midweek|mid week|middle of the week": When("weekday", 1, 3),
        "early in the week|start of the week|start of each week": When("weekday", 0, 1),
        "at the start of the week|at the start of each week": When("weekday", 0, 1),
        "late in the week|end of each week|end of the week|end of the working week": When("weekday", 3, 6),
        "morning|breakfast|am rush|am peak": When("hour", 6, 11),
        "early morning|dawn|daybreak|first light|sunrise|pre dawn": When("hour", 3, 7),
        "small hour|early hour": When("hour", 1, 5),
        "noon": When("hour", 12, 12),
        "midday|mid day|lunchtime|lunch|middle of the day": When("hour", 11, 14),
        "afternoon": When("hour", 12, 17),
        "mid morning|midmorning|late morning": When("hour", 9, 11),
        "early afternoon": When("hour", 12, 14),
        "mid afternoon|midafternoon": When("hour", 14, 16),
        "late afternoon|teatime|pm rush|pm peak": When("hour", 15, 18),
        "early evening": When("hour", 17, 20),
        "late evening|bedtime": When("hour", 20, 23),
        "evening|dinner|supper|dusk|nightfall|sunset|after work": When("hour", 17, 22),
        "night|weeknight|overnight|nighttime|night time|nightly|after dark": When("hour", 22, 5),
        "midnight": When("hour", 23, 1),
        "daytime|business hour|working hour|office hour|daylight hour|daylight|during the day": When("hour", 9, 17),
        "spring": When("month", 3, 5),
        "summer|midsummer": When("month", 6, 8),
        "autumn|in the fall": When("month", 9, 11),
        "winter|midwinter": When("month", 12, 2),
        "q1": When("month", 1, 3),
        "q2": When("month", 4, 6),
        "q3": When("month", 7, 9),
        "q4": When("month", 10, 12),
        "turn of the year": When("month", 12, 1),
        "cold season|heating season|cold month|colder month": When("month", 11, 3),
        "warm season|warm month|warmer month": When("month", 5, 9),
        "januaries": When("month", 1, 1),
        "februaries": When("month", 2, 2),
        "h1|first half of the year|first half of each year": When("month", 1, 6),
        "h2|second half of the year|second half of each year": When("month", 7, 12),
        "year end|yearend": When("month", 12, 12),
        "mid year|midyear": When("month", 6, 7),
        "holiday season|holiday quarter|festive season": When("month", 11, 12),
        "following week|week after": When("later", 1, 1, "week"),
        "following month|month after": When("later", 1, 1, "month"),
        "following hour|hour after": When("later", 1, 1, "hour"),
        "following quarter|ensuing quarter|quarter after": When("later", 1, 1, "quarter"),
        "month before": When("later", -1, -1, "month"),
        "the next day|next day|the next morning|day after|morning after|night after|following day"
        "|following morning": When("later", 1, 1, "day"),
        "first day back|first day after": When("holiday"),  # nothing says when that is
        "day before|eve of": When("later", -1, -1, "day"),
        "week before": When("later", -1, -1, "week"),
        "end|ending|finish|finishes|finishing|eventually|ultimately|endpoint": When("share", 100, 100),
        "start|starting|begin|beginning|initial|right away|straight away|immediately|outset": When("share", 0, 0),
        "tomorrow": When("count", 1, 1, "day"),
        "early|early on|initially|at first|near term|short term|for now|for a while|at the start|at the outset": When(
            "share", 0, 34
        ),
        "first half|front half": When("share", 0, 50),
        "first third": When("share", 0, 34),
        "middle third|second third": When("share", 33, 67),
        "middle|mid month|midmonth|midway|halfway|midpoint|mid horizon|mid period|mid window|mid forecast": When(
            "share", 33, 67
        ),
        "second half|latter half|back half|last half|later half|later|later on|latter part": When("share", 50, 100),
        "late|last third|final third|final stretch|toward the end|towards the end|near the end": When("share", 66, 100),
        "that day|that date|those date|that week|that month|the day itself|on the day|that night|both day"
        "|such day|each of them|that weekend|that hour": When("same"),
        "christmas|christmas day|xmas": When("date", 1225, 1225, "holiday"),
        "christmas eve": When("date", 1224, 1224, "holiday"),
        "boxing day": When("date", 1226, 1226, "holiday"),
        "new year's eve|nye": When("date", 1231, 1231, "holiday"),
        "new year's day|new year's|new year": When("date", 101, 101, "holiday"),
        "independence day|fourth of july": When("date", 704, 704, "holiday"),
        "valentine's day|valentine's": When("date", 214, 214, "holiday"),
        "halloween": When("date", 1031, 1031, "holiday"),
        "thanksgiving|thanksgiving day": When("holiday", unit="thanksgiving"),
        "black friday": When("holiday", unit="black friday"),
        "cyber monday": When("holiday", unit="cyber monday"),
        "labor day": When("holiday", unit="labor day"),
        "memorial day": When("holiday", unit="memorial day"),
        "maundy thursday": When("holiday", -3, -3, "easter"),
        "good friday": When("holiday", -2, -2, "easter"),
        "easter sunday|easter day": When("holiday", 0, 0, "easter"),
        "easter monday": When("holiday", 1, 1, "easter"),
        "easter|easter weekend": When("holiday", -2, 1, "easter"),
    }.items()
    for name in names.split("|")
}
NAMED |= {name: When("weekday", day, day) for name, day in WEEKDAYS.items()}
NAMED |= {name: When("month", month, month) for name, month in MONTHS.items()}
MIDNIGHT = NAMED["midnight"]
