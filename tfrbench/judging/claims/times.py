"""Read a time reference out of a sentence."""

import re
from collections.abc import Callable

from .lexicon import NUMBER_WORDS
from .when import COUNTS, DAYS, MONTHS, NAMED, ORDINALS, UNITS, WEEKDAYS, When

_ALSO_WORDS = {"may", "march", "mar", "sat", "sun", "wed"}  # a time only with a capital


def _any(names: object) -> str:
    assert isinstance(names, dict)
    return "|".join(name.replace(" ", "[ -]") for name in sorted(names, key=len, reverse=True))


_MONTH = rf"({_any(MONTHS)})\b\.?"
_NO_MONTH = rf"(?! (?!may)(?:{_any(MONTHS)})\b(?! \d))"  # "wk 21 Apr" is no 21st week
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?\b(?![.,:]\d|\s?%)"
_YEAR = r"(?:,? ((?:19|2[01])\d\d)\b)?"
_TO = r"(?: ?- ?| to | through | and | or | ?& ?)"
_UNIT = rf"(?:trading |business |forecast |time )?({_any(UNITS)})s?\b"
_COUNT = rf"(\d{{1,3}}|{_any(COUNTS)})"
_CLOCK = r"(\d{1,2})(?::(\d\d))?(?: ?([ap])\.?m\b\.?)?"
_PART_OF_DAY = r"((?: o'clock)? (?:in the (?:morning|afternoon|evening)|at night)| o'clock| ?pm\b)"
_MARKING = re.compile(r"scor|\brat(?:e|ing)|grad(?:e|ing)|\bmark|judge|rubric|deserv|\bgive|award")
_ENDS_SPAN = re.compile(r"(?:\b(?:by|until|on)|\bfrom .* to) the $")  # "by the last week" is the horizon's
_BEFORE_LENGTH = re.compile(r"\b(?:for|in|within|over|every|an?|lasts?|takes?) ~?$")
_PARTS_OF_MONTH = {"early": (1, 10), "mid": (11, 20), "late": (21, 31), "end": (25, 31)}
_PARTS_OF_MONTH |= {"first": (1, 7), "second": (8, 14), "third": (15, 21), "last": (25, 31), "final": (25, 31)}  # weeks
_OF_HORIZON = r"( of (?:the |my |our )?(?:horizon|forecast))?"


def _count(word: str) -> int:
    return int(word) if word.isdigit() else COUNTS[word.replace("-", " ")]


def _dates(year: str | None, month: int, first: str, last: str | None = None) -> When | None:
    base = int(year or 0) * 10_000 + month * 100
    if month > 12 or not 1 <= int(first) <= int(last or first) <= 31:
        return None
    return When("date", base + int(first), base + int(last or first))


def _days(found: re.Match[str], year: str | None, month: int, first: str, last: str | None) -> When | None:
    """ "20 and 27 October" are two dates, which `unit` says."""
    when = _dates(year, month, first, last)
    return when._replace(unit="ends") if when and _is_listed(found, when.first, when.last) else when


def _is_listed(found: re.Match[str], first: int, last: int) -> bool:
    """Whether the match names two times with others between them, and no range."""
    joined = re.search(" and | or |&", found[0]) and not found.string.endswith("between ", 0, found.start())
    return bool(joined) and last > first + 1


def _slashed(found: re.Match[str]) -> When | None:
    """5/6 is May 6, but 5/5 may be a mark."""
    marking = found[2] in ("5", "10") and _MARKING.search(found.string, max(0, found.start() - 80), found.end() + 40)
    return None if marking else _dates(None, int(found[1]), found[2])


def _hours(found: re.Match[str]) -> When | None:
    first, first_minutes, first_half, last, last_minutes, last_half = found.groups()
    if last and first_minutes and not (last_minutes or last_half):  # "at 02:00 to 15%"
        return None
    if (first_minutes or first_half) and re.search("and|or|&", found[0]):  # two times, not a range
        return None
    if not (first_minutes or first_half or last_minutes or last_half) or max(int(first), int(last or 0)) > 24:
        return None

    def hour(number: str, half: str | None) -> int:
        return int(number) % 12 + 12 * (half == "p") if half else int(number) % 24

    shared = last_half if last and int(first) % 12 <= int(last) % 12 else None  # "5-7 pm", but not "11-2 pm"
    start = hour(first, first_half or shared)
    if not last:
        return When("hour", start, start, first_minutes or "")
    return When("hour", start, hour(last, last_half), f"{first_minutes or '00'}-{last_minutes or '00'}")


def _short_hours(found: re.Match[str]) -> When | None:
    """ "19h" and "6-17h" are times of day, but "for 3h" is a length."""
    length = _BEFORE_LENGTH.search(found.string, max(0, found.start() - 12), found.start())
    first, last = int(found[1]), int(found[2] or found[1])
    return None if length or last < 5 else When("hour", first, last % 24)


def _short_year(found: re.Match[str]) -> When:
    return NAMED[found[1]]._replace(unit=f"20{found[2]}")


def _short_years(found: re.Match[str]) -> When | None:
    first, last = int(found[1]), 2000 + int(found[2])
    return When("year", first, last) if 0 < last - first < 10 else None


def _spelt_hour(found: re.Match[str]) -> When | None:
    hour = _count(found[1])
    if found[2].endswith("clock"):
        return When("clock", hour, hour) if 0 < hour <= 12 else None
    morning = "morning" in found[2]
    return When("hour", hour % 12 + 12 * (not morning), hour % 12 + 12 * (not morning)) if hour <= 12 else None


def _spelt_day(found: re.Match[str]) -> When | None:
    """With no month, "the second" is more often a week or a cycle."""
    day = DAYS[found[1].replace("-", " ")]
    return _dates(None, MONTHS.get(found[2], 0), str(day)) if found[2] or day > 4 else None


def _stretch(found: re.Match[str]) -> When | None:
    word, number, unit, of_horizon = found.groups()
    count, unit = _count(number) if number else 1, UNITS[unit]
    plural = not number and found[0].endswith("s")
    ends_span = _ENDS_SPAN.search(found.string, max(0, found.start() - 40), found.start())
    if word in ("past", "previous", "prior", "recent") or (word == "last" and not of_horizon and not ends_span):
        return When("past", count, count, unit)
    if word in ("last", "final", "closing"):
        return When("share", 66, 100) if plural else When("count", -count, -1, unit)
    if plural:
        return When("share", 0, 100 if word in ("next", "coming") else 34)
    return When("count", 1, count, unit)


def _nth_weekday(found: re.Match[str]) -> When:
    return NAMED[found[2]]._replace(unit=str(ORDINALS.get(found[1], int(found[1] == "opening"))))


def _part_of_month(found: re.Match[str]) -> When | None:
    first, last = _PARTS_OF_MONTH[found[1]]
    when = _dates(None, MONTHS[found[2]], str(first), str(last))
    return when and when._replace(unit="part")


def _numbered_units(found: re.Match[str]) -> When | None:
    unit, first, last = UNITS[found[1]], _count(found[2]), _count(found[3] or found[2])
    if _is_listed(found, first, last):
        return None
    return When("hour", first, last) if unit == "hour" and first == 0 else When("count", first, last, unit)


_Pattern = tuple[re.Pattern[str], Callable[[re.Match[str]], When | None]]


def _pattern(text: str, build: Callable[[re.Match[str]], When | None]) -> _Pattern:
    return re.compile(text), build


_DURATION = _pattern(
    rf"{_COUNT}(?:-\d{{1,3}})?(?: more)?[ -]?{_UNIT}",
    lambda m: (
        None
        if m[2] == "point"
        or (m[2] == "session" and m[1].isdigit() and int(m[1]) > 30)
        or (m[2] == "quarter" and (m.string.startswith(" of ", m.end()) or m[0] == "three-quarters"))
        else When("duration", _count(m[1]), 0, UNITS[m[2]])
    ),
)
_LATER = _pattern(
    rf"(?:an?|{_COUNT}) {_UNIT} (later|earlier|on(?=,))\b",
    lambda m: When("later", n := _count(m[1] or "1") * (-1 if m[3] == "earlier" else 1), n, UNITS[m[2]]),
)
_NTH = _pattern(rf"({_any(ORDINALS)})[ -]{_UNIT}", lambda m: When("count", ORDINALS[m[1]], ORDINALS[m[1]], UNITS[m[2]]))
_AT_DIGIT = [
    _pattern(r"(\d{4})-(\d\d)-(\d\d)(?!\d)", lambda m: _dates(m[1], int(m[2]), m[3])),
    _pattern(r"(20[2-9]\d)-([2-9]\d)\b(?![-%])", _short_years),
    _pattern(r"(?:19|2[01])\d\d-(0[1-9]|1[0-2])\b", lambda m: When("month", int(m[1]), int(m[1]), m[0][:4])),
    _pattern(rf"{_DAY}(?:{_TO}{_DAY})? (?:of )?{_MONTH}{_YEAR}", lambda m: _days(m, m[4], MONTHS[m[3]], m[1], m[2])),
    _pattern(rf"{_CLOCK}(?:{_TO}{_CLOCK})?(?!\d)", _hours),
    _pattern(rf"{_CLOCK}()()()(?!\d)", _hours),
    _pattern(
        r"(?:(?<=@)|(?<=at )(?=\d\dh)|(?=0\dh))([01]\d|2[0-3])h?\b(?![:.,]\d|%)",
        lambda m: When("hour", int(m[1]), int(m[1])),
    ),
    _pattern(r"([01]?\d|2[0-3])h?(?:-([01]?\d|2[0-4]))?h\b", _short_hours),
    _pattern(r"((?:19|2[01])\d\d)[ -]?(q[1-4]|h[12])\b", lambda m: NAMED[m[2]]._replace(unit=m[1])),
    _pattern(rf"(\d\d?){_PART_OF_DAY}", _spelt_hour),
    _NTH,
    _pattern(rf"(\d{{1,2}})(?:st|nd|rd|th)\b(?:{_TO}(?:the )?{_DAY})?", lambda m: _days(m, None, 0, m[1], m[2])),
    _pattern(r"(\d{1,2})/(\d{1,2})\b(?!/)", _slashed),
    _LATER,
    _DURATION,
]
_MEASURE = re.compile(r"\d+(?:%|[.,]\d)")  # most figures: no pattern need be tried
_NAME = _pattern(rf"({_any(NAMED)})s?\b", lambda m: NAMED[m[1].replace("-", " ")])
_AT_WORD: dict[str, list[_Pattern]] = {}
for _words, _found in (
    (MONTHS, _pattern(rf"{_MONTH} {_DAY}(?:{_TO}{_DAY})?{_YEAR}", lambda m: _days(m, m[4], MONTHS[m[1]], m[2], m[3]))),
    (MONTHS, _pattern(rf"{_MONTH} ((?:19|2[01])\d\d)\b", lambda m: When("month", MONTHS[m[1]], MONTHS[m[1]], m[2]))),
    (
        ("q", "h"),
        _pattern(r"(q[1-4]|h[12])(?: of |[ -])((?:19|2[01])\d\d)\b", lambda m: NAMED[m[1]]._replace(unit=m[2])),
    ),
    (
        ("q", "h", *MONTHS),
        _pattern(rf"(q[1-4]|h[12]|{_any(MONTHS)})(?: ?'|(?<=\d)[ -](?=2[3-9]))(\d\d)\b(?![.,]\d|%)", _short_year),
    ),
    (
        WEEKDAYS,
        _pattern(
            rf"[a-z]+ (\d\d?)(?: to |-| through )(?:{_any(WEEKDAYS)}) {_DAY} {_MONTH}",
            lambda m: _dates(None, MONTHS[m[3]], m[1], m[2]),
        ),
    ),
    (
        ("first", "second", "third", "fourth"),
        _pattern(r"([a-z]+)[ -]quarters?\b(?! of (?:the|my|our) (?!year))", lambda m: NAMED[f"q{ORDINALS[m[1]]}"]),
    ),
    (("early", "mid", "late", "end"), _pattern(rf"(early|mid|late|end)(?: of)?[ -]{_MONTH}(?! \d)", _part_of_month)),
    (("first", "second", "third", "last", "final"), _pattern(rf"([a-z]+) week (?:of|in) {_MONTH}", _part_of_month)),
    (
        ("first", "next", "coming", "initial", "opening", "last", "final", "closing", "past", "previous", "prior"),
        _pattern(rf"([a-z]+) (?:{_COUNT}(?:-\d{{1,3}})?[ -]?)?(?:full )?{_UNIT}{_OF_HORIZON}", _stretch),
    ),
    (("following",), _pattern(rf"(following) {_COUNT} {_UNIT}()", _stretch)),
    (ORDINALS, _NTH),
    (("those", "these"), _pattern(rf"th[oe]se (?:{_COUNT} )?{_UNIT}", lambda m: When("same"))),
    (
        (*ORDINALS, "opening", "closing", "final", "last"),
        _pattern(rf"({_any(ORDINALS)}|opening|closing|final|(?<=the )last) ({_any(WEEKDAYS)}|weekend)\b", _nth_weekday),
    ),
    (
        [name + ending for name in UNITS if name not in ("value", "min", "point") for ending in ("", "s")],
        _pattern(rf"{_UNIT}[ -]{_COUNT}\b(?:{_TO}{_COUNT}\b)?(?![.,:]\d|\s?%){_NO_MONTH}", _numbered_units),
    ),
    (
        [name + "s" for name in UNITS if name not in ("value", "min", "point")],
        _pattern(rf"{_UNIT} {_COUNT}\b()", _numbered_units),
    ),
    (("t", "h"), _pattern(r"[th] ?[+=] ?(\d{1,3})\b", lambda m: When("count", int(m[1]), int(m[1]), "step"))),
    (
        ("w", "wk", "d"),
        _pattern(
            r"(wk?|d)(\d\d?)(?:-(?:\1)?(\d\d?))?\b",
            lambda m: When("count", int(m[2]), int(m[3] or m[2]), UNITS.get(m[1], "week")),
        ),
    ),
    ({re.split("[ '0-9]", name)[0] + ending for name in NAMED for ending in ("", "s")}, _NAME),
    (list(NUMBER_WORDS)[1:13], _pattern(rf"([a-z]+){_PART_OF_DAY}", _spelt_hour)),
    ((*COUNTS, "a", "an"), _LATER),
    (COUNTS, _DURATION),
    (
        {name.split()[0] for name in DAYS},
        _pattern(rf"(?<=the )({_any(DAYS)})\b(?: of {_MONTH}|(?= ?(?:$|[,;:)]|(?:and|is|to|will)\b)))", _spelt_day),
    ),
    (
        ("a", "an"),
        _pattern(
            rf"(?:(?<=within )|(?<=after )|(?<=for )|(?<=in )|(?<=about ))an? (?!quarter){_UNIT}",
            lambda m: When("duration", 1, 0, UNITS[m[1]]),
        ),
    ),
    (
        ("first", "second", "third", "fourth"),
        _pattern(
            r"(?:(?<=the )|(?<=than ))([a-z]+)(?= ?(?:$|[,;:)]|(?:one|and|is|will|should|but)\b))",
            lambda m: When("count", ORDINALS[m[1]], ORDINALS[m[1]], "cycle"),
        ),
    ),
):
    for _word in _words:
        _AT_WORD.setdefault(_word, []).append(_found)
TIME_WORDS = frozenset(_AT_WORD)


def read_time(text: str, position: int, word: str, capital: bool) -> tuple[When, int] | None:
    """The time reference that starts with `word` at `position` of lower-case `text`, and where it ends."""
    patterns = _AT_WORD.get(word, _AT_DIGIT)
    if patterns is _AT_DIGIT and _MEASURE.match(text, position):
        return None
    for pattern, build in patterns:
        found = pattern.match(text, position)
        if found and (capital or found[0] not in _ALSO_WORDS) and (when := build(found)):
            return when, found.end()
    return None
