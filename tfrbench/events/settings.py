"""The `events.*` config keys. A source that is None is off."""

from pydantic import Field

from ..settings import Settings


class HolidaysSettings(Settings):
    """It has no keys of its own: the calendar is `dataset.country`'s."""


class EventsFileSettings(Settings):
    path: str | None = None
    sheet: str | None = None
    date_format: str | None = None


class WikipediaSettings(Settings):
    contact: str | None = None
    url: str = "https://en.wikipedia.org/w/api.php"
    days: int = Field(default=7, ge=1, le=31)
    max_events: int = Field(default=20, ge=1, le=500)


class EventsSettings(Settings):
    holidays: HolidaysSettings | None = None
    file: EventsFileSettings | None = None
    wikipedia: WikipediaSettings | None = None
