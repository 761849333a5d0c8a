"""Find the steps of the horizon that a claim's times stand for."""

from collections.abc import Iterator
from typing import NamedTuple

from .path import runs
from .senses import senses
from .tags import Tag
from .timeline import Steps, Timeline
from .when import MIDNIGHT, RELATIVE, When
from .word import Word


class Place(NamedTuple):
    """No `steps` means the whole horizon. `versus` is what they are compared with."""

    steps: Steps = ()
    versus: Steps = ()


def placings(tag: Tag, timeline: Timeline) -> Iterator[Place]:
    """What the times may stand for, the likeliest first. None if one lies outside the horizon, or can't be placed."""
    if (where := _place(tag, timeline)) is None:
        return
    yield from _variants(tag, where, timeline)
    for other in senses(tag):
        if (place := _place(other, timeline)) and place != where:
            yield place


def _variants(tag: Tag, where: Place, timeline: Timeline) -> Iterator[Place]:
    roles = [role for role, word in tag.links if word.when]
    opening = [
        word._replace(until=None) for role, word in tag.links if word.until or (role == "from" and "to" in roles)
    ]
    steps, start = where.steps or tuple(range(1, timeline.horizon + 1)), _steps(opening, timeline)
    compares = tag.type in ("rise", "fall") and start[:1] == steps[:1]  # "from the first week to the last"
    if where.steps or not compares or len(start) == 1:
        yield where
    if compares:
        yield where._replace(steps=steps, versus=start)
    times = [(role, word) for role, word in tag.links if word.when and role != "vs"]
    parts = runs(where.steps)
    if tag.type in ("rise", "fall") and len(parts) < 2 and (leg := _within_a_cycle(times, steps, timeline)):
        yield Place(leg)
    if tag.phase in ("first", "then") and len(parts) > 1:  # "Saturdays: 2,090 and then 1,730"
        yield where._replace(steps=tuple(parts[0 if tag.phase == "first" else -1]))
    single = any(word.is_one_weekday for _, word in times)
    hourly = tag.type in ("level", "every") and all(word.when and word.when.kind == "hour" for _, word in times)
    if 1 < len(parts) <= 4 and (
        tag.baseline == "normal" or hourly or (single and tag.baseline != "rest" and tag.type not in ("peak", "trough"))
    ):
        yield from (where._replace(steps=tuple(part)) for part in parts)  # "Friday" or "9 pm" may be one of them
    opens = [role for role, _ in times if role != "at"][:1]
    open_ended = len(parts) == 1 and opens in (["after"], ["from"]) and "to" not in roles
    if open_ended and tag.type in ("rise", "fall") and tag.strength == "sharp":  # "from noon it shoots up"
        yield where._replace(steps=where.steps[:1])
    if open_ended and tag.baseline:
        if opens == ["after"]:  # "a dip after the sale"
            yield where._replace(steps=where.steps[: max(1, len(where.steps) // 3)])
        if tag.type == "same":
            yield where._replace(steps=where.steps[len(where.steps) // 2 :])


def _within_a_cycle(times: list[tuple[str, Word]], steps: Steps, timeline: Timeline) -> Steps:
    """A fall "from Monday to Friday" or "after Wednesday" is said of each week, even where the weeks join up."""
    season, whens = round(timeline.length("cycle")), [word.when for _, word in times if word.when]
    if not whens or not all(map(timeline.recurs, whens)) or len(steps) < season:
        return ()
    if [role for role, _ in times] == ["after"]:
        return steps[: max(2, season - steps[0] % season + 1)] if steps[0] % season != 1 else ()
    whole = len(steps) == timeline.horizon and (len(whens) > 1 or whens[0].first != whens[0].last)
    opening = timeline.steps([whens[0]._replace(last=whens[0].first)]) if whole else ()
    return steps[opening[0] : opening[0] + season - 1] if opening else ()


def _place(tag: Tag, timeline: Timeline) -> Place | None:
    times: dict[str, list[Word]] = {}
    for role, word in tag.links:
        if word.when and word.when.kind != "same" and not timeline.is_within_a_step(word.when):
            times.setdefault(role, []).append(word)
    if not times:
        return Place()
    versus = _steps(times.pop("vs", []), timeline)
    named, cycle = times.pop("at", []), _whens(times.pop("each", []))
    steps = _steps(named, timeline) if named else tuple(range(1, timeline.horizon + 1))
    if times and steps:
        steps = _between(times, steps, timeline)
    if cycle:  # "in each cycle of 12 steps", step 1 is also step 13
        steps = tuple(sorted({s for step in steps for s in range(step, timeline.horizon + 1, cycle[0].first or 1)}))
    if not steps:
        return None
    if tag.baseline == "vs":  # of "Friday" and "Friday the 3rd", the first is the other Friday
        steps, versus = _without(steps, versus), _without(versus, steps)
    return Place(() if len(steps) == timeline.horizon else steps, versus)


def _without(steps: Steps, others: Steps) -> Steps:
    """All the steps, where none would be left."""
    return tuple(sorted({*steps} - {*others})) or steps


def _whens(words: list[Word]) -> list[When]:
    """What the tagger takes for a time of the horizon is one: "the last week" is the horizon's."""
    return [_ahead(word.when) for word in words if word.when]


def _ahead(when: When) -> When:
    return When("count", -when.first, -1, when.unit) if when.kind == "past" else when


def _steps(words: list[Word], timeline: Timeline) -> Steps:
    relative = [(word.after, word.when) for word in words if word.when and word.when.kind in RELATIVE]
    if relative and all(word.when.kind in RELATIVE or word.when == relative[0][0] for word in words if word.when):
        return tuple(sorted({step for time, when in relative if time for step in timeline.relative(time, when)}))
    when, after = (words[0].when, words[0].after) if len(words) == 1 else (None, None)
    if when and after and when.kind == "weekday" and (steps := timeline.following(after, when)):
        return steps
    whens = _whens([word for word in words if not word.until and word.when and word.when.kind not in RELATIVE])
    if any(when.kind == "date" and not when.unit for when in whens):  # a date outranks a holiday's name
        whens = [when for when in whens if "holiday" not in (when.kind, when.unit)]
    lengths = [when for when in whens if when.kind == "duration"]
    others = [when for when in whens if when.kind != "duration"]
    steps = timeline.steps(others or lengths)
    if lengths and steps and others and len(runs(steps)) == 1:  # "on 2 May, for 3 days"
        length = max(len(steps), round(lengths[0].first * timeline.length(lengths[0].unit)))
        steps = tuple(range(steps[0], min(timeline.horizon + 1, steps[0] + length)))
    spans = [timeline.between(_ahead(word.when), _ahead(word.until)) for word in words if word.when and word.until]
    spanned = {step for span in spans for step in span}
    return tuple(sorted(spanned.intersection(steps) or spanned)) if spans else steps


def _between(times: dict[str, list[Word]], within: Steps, timeline: Timeline) -> Steps:
    """The steps of `within` from or after one time, and to or before another."""
    opening = next((role for role in ("from", "after") if role in times), "")
    closing = next((role for role in ("to", "before") if role in times), "")
    starts, stops = (_steps(times.get(role, []), timeline) for role in (opening, closing))
    first, last = (_whens(times.get(role, [])) for role in (opening, closing))
    looping = all(when.kind != "clock" and timeline.recurs(when) and not when.unit.strip("0") for when in first + last)
    if len(first) == len(last) == 1 and first[0].kind == last[0].kind and looping:  # "from Monday to Thursday"
        start, stop = 0 if first[0] == MIDNIGHT else first[0].first, 23 if last[0] == MIDNIGHT else last[0].last
        return tuple(sorted(set(timeline.steps([When(first[0].kind, start, stop)])) & set(within)))
    if starts and len(last) == 1 and last[0].kind == "duration":  # "from 2 May, for 3 days"
        stops = (starts[0] + len(stops) - 1,)
    if (opening and not starts and not closing) or (closing and not stops and not starts):
        return ()
    daily = all(when.kind in ("hour", "clock") for when in first + last)
    found: list[int] = []
    for part in timeline.days if daily else [range(1, timeline.horizon + 1)]:
        inside = set(part).intersection(within)
        begins, ends = (
            runs([s for s in given if s in inside] or [s for s in given if s in part]) for given in (starts, stops)
        )
        if daily and ((opening and not begins) or (closing and not ends)):
            continue
        start = part[0] if not begins else begins[0][0] if opening == "from" else begins[0][-1] + 1
        ends = [run for run in ends if run[-1] > start] or ends
        stop = part[-1] if not ends else ends[0][-1] if closing == "to" else ends[0][0] - 1
        found += [step for step in range(start, stop + 1) if step in inside]
    return tuple(found)
