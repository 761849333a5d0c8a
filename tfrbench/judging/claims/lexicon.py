"""Words and phrases, each with a tag and a value. They are listed in lexicon.txt."""

import re
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple


class Entry(NamedTuple):
    tag: str
    value: str
    past: bool  # a past form, as in "rose"


_ENTRY = re.compile(r"^([a-z]+) ?(\S*): (.*(?:\n .*)*)", re.MULTILINE)
_IRREGULAR = {
    "rise": "rose risen",
    "fall": "fell fallen",
    "grow": "grew grown",
    "sink": "sank sunk",
    "shrink": "shrank shrunk",
    "slide": "slid",
    "lose": "lost",
    "hold": "held",
    "shoot": "shot",
    "creep": "crept",
    "build": "built",
    "give": "gave",
    "take": "took",
    "begin": "began",
    "break": "broke",
    "bleed": "bled",
    "run": "ran",
}


def _forms(verb: str) -> Iterator[tuple[str, bool]]:
    """A verb's forms, and whether each is past. Some are misspelt, which does no harm."""
    stems = {verb.removesuffix("e"), verb + verb[-1]}
    yield from ((form, False) for form in (verb, verb + "s", verb + "es", verb[:-1] + "ies"))
    yield from ((stem + "ing", False) for stem in stems)
    yield from ((stem + "ed", True) for stem in stems)
    yield from ((form, True) for form in (verb[:-1] + "ied", *_IRREGULAR.get(verb, "").split()))


def _entries() -> dict[tuple[str, ...], Entry]:
    inflected, listed = {}, {}
    text = files(__package__).joinpath("lexicon.txt").read_text(encoding="utf-8")
    for tag, value, phrases in _ENTRY.findall(text):
        for phrase in phrases.split(","):
            words = phrase.split()
            if "*" not in phrase:
                listed[tuple(words)] = Entry(tag, value, False)
                continue
            verb = next(word for word in words if word.endswith("*"))
            for form, past in _forms(verb[:-1]):
                inflected[tuple(form if word == verb else word for word in words)] = Entry(tag, value, past)
    return inflected | listed


PHRASES = _entries()
LONGEST = {words[0]: len(words) for words in sorted(PHRASES, key=len)}  # by first word

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
NUMBER_WORDS = {word: n for n, word in enumerate(f"{_SMALL} sixteen seventeen eighteen nineteen".split())}
NUMBER_WORDS |= {
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
    "sixty": 60,
    "seventy": 70,
    "eighty": 80,
    "ninety": 90,
}

# Other names for the words in channels' names.
SYNONYMS = [
    group.split()
    for group in (
        "memory mem ram",
        "temperature temp tmax tmin",
        "cpu processor",
        "volume vol turnover",
        "close closing",
        "open opening",
        "load demand consumption",
        "visits visitors traffic sessions",
        "requests traffic rps qps",
        "influenza flu",
        "sales units sold volume",
        "orders purchases transactions bookings",
        "costs expenses spending opex outlays expenditure",
        "latency response ms",
        "precipitation precip rain rainfall",
        "flow discharge river",
        "solar pv",
        "power output generation",
        "passengers pax riders ridership",
        "revenue takings",
        "price px",
        "inflation cpi",
        "unemployment jobless",
        "calls offered",
        "wait waiting",
        "agents staff headcount",
        "humidity rh",
        "online web",
        "petrol gasoline unleaded",
        "children kids paediatric pediatric",
        "mobile phones",
        "phone calls",
        "refunds returns",
        "electric ev evs",
        "inventory stocks stockpiles",
        "errors errs failures",
        "signups registrations",
        "ozone o3",
        "max maximum maxima highs tmax",
        "min minimum minima lows tmin",
        "electricity power elec",
        "inbound incoming received receipts arrivals",
        "outbound outgoing shipped shipments dispatches departures",
        "resolved solved closures resolutions",
        "churn churned cancellations cancels leavers",
        "international overseas foreign",
        "rail train",
        "lorries trucks freight",
        "store shop",
        "customers shoppers footfall",
        "subscribers subs",
        "downtime stoppages",
        "wind turbines",
        "ios iphone apple",
        "android google",
        "disk storage",
        "profit earnings",
        "rent rental",
        "deaths mortality fatalities",
        "residential households homes",
        "industrial industry factories",
        "commercial business",
        "takeaway takeout",
        "views pageviews",
        "admissions admits admitted",
    )
]
