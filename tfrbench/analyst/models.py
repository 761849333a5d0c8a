"""The analyst in every role, for `build_reference` in a run or a notebook."""

from collections.abc import Callable, Sequence
from typing import Any

from platformdirs import user_cache_path

from ..events.settings import EventsSettings, HolidaysSettings
from ..events.sources import open_sources
from ..judging.claims import consistency
from ..protocol import Candidate, Event, ReferenceModels, SearchRequest
from . import roles


def analyst_models(select: Callable[[Sequence[Candidate]], int], *, country: str | None = None) -> ReferenceModels:
    """Its search finds the holidays of `country`. Swap a role with `dataclasses.replace`."""
    holidays = EventsSettings(holidays=HolidaysSettings())
    sources = open_sources(holidays, country=country, cache_dir=user_cache_path("tfrbench"))
    return ReferenceModels(**analyst_roles(lambda request: sources.find(request.view)), select=select)


def analyst_roles(search: Callable[[SearchRequest], Sequence[Event]]) -> dict[str, Callable[..., Any]]:
    """By name, every role but `select`."""
    return {
        "search": search,
        "hypotheses": roles.hypotheses,
        "verify_assumptions": roles.verify_assumptions,
        "reason": roles.reason,
        "forecast": roles.forecast,
        "consistency": consistency,
        "diagnose": roles.diagnose,
        "summarize": roles.summarize,
    }
