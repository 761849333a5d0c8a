"""The unit that the tagger reads."""

from typing import NamedTuple

from .amounts import Amount
from .lexicon import Entry
from .when import When


class Word(NamedTuple):
    """A word, a mark, a figure or a time, at `start` of the `plain` sentence. A time with an `until` is a span."""

    text: str
    start: int
    amount: Amount | None = None
    when: When | None = None
    until: When | None = None
    after: When | None = None  # what "two days later", "the next two days" or a lone "Friday" counts from
    channel: int | None = None
    entry: Entry | None = None
    topical: bool = False  # the series' description has this word

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_one_weekday(self) -> bool:
        """As "Friday" and "the weekend" are, but not "Fridays"."""
        weekday = self.when is not None and self.when.kind == "weekday" and not self.when.unit
        return weekday and not self.text.endswith(("s", "weekday"))
