"""The `dataset.` keys."""

from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, field_validator

from ..settings import Settings

MAX_BYTES = 4_000_000_000  # of one file, unzipped
MAX_VALUES = 500_000_000
MAX_CHANNELS = 1_000
MAX_WINDOWS = 5_000_000
MAX_CONTEXT = 1_000_000
MAX_HORIZON = 10_000

# One name may be given without brackets: `dataset.channels=sales`.
Names = Annotated[tuple[str, ...], BeforeValidator(lambda given: (given,) if isinstance(given, str | int) else given)]
Count = Annotated[int, Field(ge=1)]


class DatasetSettings(Settings):
    """Where the data is, how to read it, and how to cut it into windows. Unless noted, None means "infer it"."""

    source: Literal["file", "bundled", "download", "gift_eval", "official"] = "file"
    name: str | None = None
    path: str | None = None  # a file, folder or glob; for a download, its folder under data_dir
    url: str | None = None  # a download's address, less the file's own path
    files: Names = ()  # a download's "PATH SHA256" lines, or the name of a bundled list of them

    sheet: str | None = None
    time_column: str | None = None
    id_column: Names | None = None
    channels: Names | None = None  # names, or patterns with *
    series: Count | Names | None = None  # the first N, or names and patterns; in a wide table, these are columns
    event_columns: Names = ()
    date_format: str | None = None
    decimal: Literal[".", ","] | None = None
    timezone: str | None = None
    frequency: str | None = None
    start: str | None = None  # the first row's time, for a file that has no times

    resample: str | None = None
    aggregate: Literal["sum", "mean", "min", "max", "first", "last"] | None = None
    missing: Literal["reject", "drop", "fill"] = "reject"

    context: Annotated[int, Field(ge=2, le=MAX_CONTEXT)] | Literal["auto"] | None = "auto"  # None: all history
    horizon: Annotated[int, Field(ge=1, le=MAX_HORIZON)] | None = None
    stride: Count | None = None  # None: the context, else the horizon
    last: Count | None = None  # None: every window, from the series' start
    season: Count | None = None

    description: str = ""
    domain: str = ""
    country: str | None = None

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is no time zone; expected a name such as Europe/Berlin or UTC") from None

    @field_validator("country", mode="before")
    @classmethod
    def _norway(cls, code: object) -> object:
        return "NO" if code is False else code  # YAML reads a bare NO as false
