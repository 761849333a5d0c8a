"""Which way "better" and "worse" point. The tagger is not told what a series measures, so it can only guess."""

import re

from .claim import Direction

_BETTER = re.compile(r"improv\w+|better|best|healthier")
_WORSE = re.compile(r"worse|worst|worsen\w*|deteriorat\w+|degrad\w+")
_QUICKER, _SLOWER = re.compile("(?:quick|fast|snappi)e(?:r|st)"), re.compile("slowe(?:r|st)")
_DELAYS = re.compile(r"\b(?:latenc|wait|delay|response time|travel time|p9[059]\b|p50\b)")
_ILLS = re.compile(
    r"\b(?:unemploy|jobless|inflation|error|fail|fault|defect|scrap|downtime|outage|backlog|queue|congestion|churn|cancel"
    r"|complaint|abandon|dengue|infection|flu\b|influenza|rsv|covid|ili\b|death|mortality|hospital|emergenc|crime|accident"
    r"|pollut|pollen|pm ?(?:2|10)|no2|ozone|aqi|vibration|insolvenc|default|arrears)"
)
_GOODS = re.compile(
    r"\b(?:sales|sold|revenue|profit|takings|earnings|income|orders|bookings|covers|customers|subscri|signups|gdp|output"
    r"|production|exports|passengers|ridership|installs|downloads)"
)


def pointed(word: str, series: str) -> Direction:
    """The direction of a word that praises or blames. Empty for other words, and for a `series` of unknown worth."""
    of_speed = _QUICKER.fullmatch(word) or _SLOWER.fullmatch(word)
    praise = _BETTER.fullmatch(word) or _QUICKER.fullmatch(word)
    if not (praise or of_speed or _WORSE.fullmatch(word)):
        return ""
    series = series.lower().replace("_", " ")
    delay = _DELAYS.search(series)
    if of_speed and not delay:
        return ""
    if delay or _ILLS.search(series):
        return "down" if praise else "up"
    return "" if not _GOODS.search(series) else "up" if praise else "down"
