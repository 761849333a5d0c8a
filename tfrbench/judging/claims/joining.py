"""Read a figure or a time together with the words before it."""

from .amounts import ranged
from .when import MIDNIGHT, ORDINALS, When
from .word import Word

_ROUGHLY = ("about", "roughly", "around", "~", "nearly", "approximately", "some", "maybe")
_WEEK_OF = [[week, word] for week in ("week", "wk") for word in ("of", "beginning", "commencing", "starting")]
_LINKS = ("to", "through", "thru", "until", "-", "..", "or", "and")
_PLACES = {**{name: n for name, n in ORDINALS.items() if n < 5}, "next": 2, "latter": 2, "last": 0, "final": 0}
_SIDES = {"after": 1, "following": 1, "before": -1, "preceding": -1}


def completed(when: When, before: list[Word]) -> When:
    """A date in "the week of 3 May" opens a week, and "the first" of two Sundays is a Sunday."""
    if when.kind == "date" and when.first == when.last and [word.text for word in before[-2:]] in _WEEK_OF:
        return when._replace(unit="week")
    if (when.kind, when.unit) == ("count", "cycle") and when.first == when.last > 0:
        return _another(when.first, before) or when
    return when


def ordinal(word: str, before: list[Word]) -> When | None:
    """The time whose noun is left out: "the first week totals 70, and the second 84"."""
    alone = word in _PLACES and before and (before[-1].text in ("the", ",") or before[-1].amount)
    return _another(_PLACES[word], before) if alone else None


def _another(place: int, before: list[Word]) -> When | None:
    """That one of the weeks or the Sundays that were last counted. Place 0 is the final one."""
    for when in (word.when for word in reversed(before) if word.when):
        if when.kind == "weekday" and when.unit:
            return when._replace(unit=str(place))
        if when.kind == "count" and when.first == when.last:
            return when._replace(first=place or -1, last=place or -1)
    return None


def join(found: list[Word], word: Word, text: str) -> None:
    """Add a word, or fold it into a range with one before: "between 4 and 6", "2-3%", "Monday to Friday"."""
    word = _with_anchor(found, word, text) or _with_year(found, word, text) or word
    day, hour = found[-1].when if found and not found[-1].until else None, word.when
    if day and hour and (day.kind, hour.kind) == ("date", "hour") and day.first == day.last and hour.unit.isdigit():
        date = found.pop()  # "2 May 14:00"
        word = Word(text[date.start : word.end], date.start, when=When("moment", day.first, hour.first, hour.unit))
    if found and (word.amount or word.when):
        rough = len(found) > 2 and found[-1].text in _ROUGHLY and found[-2].text in _LINKS
        at = len(found) - 1 - rough - (len(found) > 1 and found[-1 - rough].text in _LINKS)
        first, link = found[at], text[found[at].end : (found[-1] if rough else word).start]
        link = link.strip(" $€£¥+").removesuffix(" -")
        before = [earlier.text for earlier in found[max(0, at - 3) : at]]
        if link in _LINKS and (link != "and" or "between" in before) and (whole := _folded(first, word, link, before)):
            found[at:] = [whole._replace(text=text[first.start : word.end])]
            return
    found.append(word)


def _with_anchor(found: list[Word], word: Word, text: str) -> Word | None:
    """Such as "the day after Easter" or "the Tuesday before the 5th". Its earlier words are taken off `found`."""
    if not word.when or word.amount or word.when.kind not in ("date", "holiday", "weekday"):
        return None
    at = len(found) - 1 - (bool(found) and found[-1].text == "the")
    side = _SIDES.get(found[at].text, 0) if at > 0 else 0
    at -= bool(side)
    if at < 0 or not (when := found[at].when) or found[at].until:
        return None
    if not side and (day := found[at].after) and (day.kind, word.when.kind) == ("weekday", "date"):
        pass  # "the day after Monday 26 May"
    elif side and when.kind == "duration":  # "the two days after" is both of them
        whole = at > 0 and found[at - 1].text in ("the", "for")
        first, last = sorted((side * (1 if whole else when.first), side * when.first))
        when = When("later", first, last, when.unit)
    elif side and when.kind == "weekday" and not when.unit:
        when = When("next" if side > 0 else "previous", when.first, when.last)
    elif side or when.kind != "later" or not found[at].text.endswith((" after", " before", " of")):
        return None
    start, found[at:] = found[at].start, []
    return Word(text[start : word.end], start, when=when, after=word.when)


def _with_year(found: list[Word], word: Word, text: str) -> Word | None:
    """Such as "summer 2027" or "the fourth quarter of 2025". Its earlier words are taken off `found`."""
    at = len(found) - 1 - (bool(found) and found[-1].text == "of")
    if at < 0 or not word.when or word.when.kind != "year" or not (when := found[at].when):
        return None
    if when.kind != "month" or when.unit or when.first > when.last or found[at].until:
        return None
    start, found[at:] = found[at].start, []
    return Word(text[start : word.end], start, when=when._replace(unit=word.text))


def _folded(first: Word, last: Word, link: str, before: list[str]) -> Word | None:
    if first.amount and last.amount and not (first.when and last.when) and first.amount.low == first.amount.high:
        travels = link == "to" and "from" in before[-2:] and not any(word.startswith("rang") for word in before)
        apart = (
            (first.amount.percent and not last.amount.percent)
            or (first.amount.multiple < 1 <= last.amount.multiple)
            or (link == "to" and first.amount.low > last.amount.low)
        )
        if travels or (last.when and link in ("through", "thru", "until")) or (apart and first.amount.sign >= 0):
            return None
        hours = link == "-" and all(end.text.isdigit() and int(end.text) <= 24 for end in (first, last))  # "18-20"
        when = When("hour", int(first.text), int(last.text) % 24) if hours and len(last.text) == 2 else None
        return first._replace(amount=ranged(first.amount, last.amount), when=when)
    if first.text.isdigit() and before[-1:] in (["between"], ["from"]) and (span := _hours_to(last.when, first.text)):
        return Word("", first.start, when=span)
    moves = before[-1:] == ["from"] and any(word.startswith(("shift", "mov")) for word in before)  # "from May to June"
    if first.when and last.when and not (first.until or moves) and link != "or" and first.when.kind == last.when.kind:
        if first.when.kind == "clock":  # "from eleven to two"
            start = first.when.first + 12 * (first.when.first < 6)
            return Word("", first.start, when=When("hour", start, start + (last.when.first - start) % 12))
        if first.when.kind in ("weekday", "hour", "month") and not (first.when.unit and first.when.kind != "hour"):
            return first._replace(when=_spanning(first.when, last.when))
        return first._replace(until=last.when)
    return None


def _hours_to(last: When | None, first: str) -> When | None:
    """In "between 5 and 7 in the morning", the 5 is an hour too."""
    if not last or last.kind != "hour" or last.first != last.last or not 0 < int(first) < last.last % 12:
        return None
    return When("hour", last.last - last.last % 12 + int(first), last.last)


def _spanning(first: When, last: When) -> When:
    start, stop = 0 if first == MIDNIGHT else first.first, 23 if last == MIDNIGHT else last.last
    timed = first.kind == "hour" and first.unit.isdigit() and last.unit.isdigit()
    return When(first.kind, start, stop, f"{first.unit}-{last.unit}" if timed else "")
