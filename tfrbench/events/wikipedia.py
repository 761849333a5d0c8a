"""The news items of Wikipedia's daily Current events pages."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import urljoin
from zoneinfo import ZoneInfo

import mwparserfromhell

from ..data.series import Series
from ..protocol import Event
from .columns import check_clock
from .revisions import Revisions
from .settings import WikipediaSettings
from .timeline import DAY, Entry, Span, entry, start_of

_FOUNDED = datetime(2001, 1, 15, tzinfo=UTC)
_LONGEST_ITEM = 500  # characters; anyone can edit these pages, and the items go into prompts
# strftime's names follow the locale.
_MONTHS = re.findall(r"\w+", "January February March April May June July August September October November December")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_BULLET = re.compile(r"^[ \t]*(\*+)(.*)", re.MULTILINE)
_WORD = re.compile(r"[^\W\d_]{3,}")


class CurrentEvents:
    def __init__(self, settings: WikipediaSettings, cache_dir: Path, offline: bool) -> None:
        self._settings = settings
        self._revisions = Revisions(settings, cache_dir, offline)
        self._page = lru_cache(maxsize=512)(self._read_page)

    def check(self, series: Series) -> None:
        check_clock(series, True, "Wikipedia")

    def at_cutoff(self, span: Span, topic: str) -> list[Entry]:
        """From the history's last days, each page as it stood at the cutoff: later edits tell what followed."""
        if span.cutoff < _FOUNDED:
            return []
        as_of = span.cutoff.astimezone(UTC)
        return self._best(span, range(1 - self._settings.days, 1), as_of, topic)

    def with_hindsight(self, span: Span, topic: str) -> list[Entry]:
        """From the days on both sides of the cutoff, each page as it stands now."""
        return self._best(span, range(1 - self._settings.days, self._settings.days + 1), None, topic)

    def _best(self, span: Span, offsets: range, as_of: datetime | None, topic: str) -> list[Entry]:
        cutoff_day = span.cutoff.astimezone(span.zone).date()
        days = (cutoff_day + offset * DAY for offset in sorted(offsets, key=abs))
        covered = [day for day in days if span.start.date() <= day and start_of(day, span.zone) < span.end]
        items = [item for day in covered for item in self._page(day, as_of, span.zone)]
        # A word that few items share says more about relevance. Ties stay in order: nearest the cutoff first.
        wanted = _words(topic)
        shared = [_words(item.event.text) & wanted for item in items]
        counts = Counter(word for words in shared for word in words)
        scores = [math.fsum(math.log(len(items) / counts[word]) for word in words) for words in shared]
        return [items[n] for n in sorted(range(len(items)), key=lambda n: -scores[n])[: self._settings.max_events]]

    def _read_page(self, day: date, as_of: datetime | None, zone: ZoneInfo) -> tuple[Entry, ...]:
        revision = self._revisions.get(f"Portal:Current events/{day.year} {_MONTHS[day.month - 1]} {day.day}", as_of)
        if revision is None:
            return ()
        link = urljoin(self._settings.url, f"index.php?oldid={revision.id}")
        published_at, event_time = revision.saved_at.astimezone(zone), start_of(day, zone)
        return tuple(entry(Event(text, link, published_at, event_time)) for text in _news_items(revision.wikitext))


def _news_items(wikitext: str) -> Iterator[str]:
    """The innermost bullets as plain text, each after the topic that it stands under."""
    bullets = [(len(stars), _plain(rest)) for stars, rest in _BULLET.findall(_COMMENT.sub("", wikitext))]
    topics: dict[int, str] = {}
    for (depth, text), (next_depth, _) in pairwise([*(bullet for bullet in bullets if bullet[1]), (0, "")]):
        topics = {level: topic for level, topic in topics.items() if level < depth}
        if next_depth > depth:
            topics[depth] = text
            continue
        if topics:
            text = f"{topics[max(topics)].rstrip(':')}: {text}"
        yield text if len(text) <= _LONGEST_ITEM else f"{text[: _LONGEST_ITEM - 1]}…"


def _plain(line: str) -> str:
    # Templates are never expanded: the server would fill them in from today's pages.
    code = mwparserfromhell.parse(line)
    for note in code.filter_tags(recursive=False, matches=lambda tag: tag.tag == "ref"):
        code.remove(note)
    return " ".join(code.strip_code(keep_template_params=True).strip().removesuffix("}}").split())


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in _WORD.findall(text.lower())}
