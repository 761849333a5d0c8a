"""Call a role, and check what it returns. Callbacks are the edge: past here the types can be trusted."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from .errors import Interruption, RoleFailed, Unscored
from .roles import Hypothesis
from .views import Array, Event, ForecastView, sealed_table

Request = TypeVar("Request")
Reply = TypeVar("Reply")

_LARGEST = 1e150  # beyond this, sums of errors could overflow


class _Unusable(Exception):
    pass


def call(role: str, callback: Callable[[Request], Any], request: Request, read: Callable[[Any], Reply]) -> Reply:
    """`read(callback(request))`, with any fault of the callback's raised as `RoleFailed`."""
    try:
        return read(callback(request))
    except Interruption:
        raise
    except _Unusable as fault:
        raise RoleFailed(role, f"returned {fault}") from None
    except (Exception, SystemExit) as error:
        if isinstance(error, Unscored) and role == "consistency":
            raise
        raise RoleFailed(role, f"{type(error).__name__}: {error}") from error


def read_numbers(reply: Any, view: ForecastView) -> Array:
    expected = (view.horizon, view.history.shape[1])
    if isinstance(reply, np.ndarray) and np.any(getattr(reply, "mask", False)):
        raise _Unusable("masked values; expected a number for every step")
    try:
        array = np.asarray(reply)
    except ValueError:
        raise _Unusable(f"rows of unequal length; expected horizon × channel numbers, {expected}") from None
    if array.dtype.kind not in "fiu":
        raise _Unusable(f"{_shown(reply)}; expected horizon × channel numbers, {expected}")
    if array.shape != expected and (array.shape != expected[:1] or expected[1] != 1):
        raise _Unusable(f"shape {array.shape}; expected horizon × channel, {expected}")
    table = sealed_table(array, "forecast")
    usable = np.abs(table) < _LARGEST
    if not usable.all():
        step, channel = np.argwhere(~usable)[0]
        raise _Unusable(f"a non-finite or overflowing number, {table[step, channel]}, at step {step + 1}")
    return table


def read_text(reply: Any) -> str:
    if not isinstance(reply, str) or not reply.strip():
        raise _Unusable(f"{_shown(reply)}; expected text")
    return reply


def read_events(reply: Any) -> tuple[Event, ...]:
    return _items(reply, Event, "Event objects")


def read_hypotheses(reply: Any) -> tuple[Hypothesis, ...]:
    items = _items(reply, (str, Hypothesis), "texts or Hypothesis objects")
    return tuple(Hypothesis(item) if isinstance(item, str) else item for item in items)


def read_traces(reply: Any, most: int) -> tuple[str, ...]:
    traces = _items(reply, str, "texts")
    if not 1 <= len(traces) <= most:
        raise _Unusable(f"{len(traces) or 'no'} candidates; expected 1 to {most}")
    return tuple(map(read_text, traces))


def read_integer(reply: Any, low: int, high: int, what: str) -> int:
    whole = isinstance(reply, int | float | np.integer | np.floating) and not isinstance(reply, bool)
    if not whole or reply not in range(low, high + 1):
        raise _Unusable(f"{_shown(reply)}; expected {what} from {low} to {high}")
    return int(reply)


def _items(reply: Any, kind: type | tuple[type, ...], what: str) -> tuple[Any, ...]:
    if isinstance(reply, Iterable) and not isinstance(reply, str | Mapping):
        items = tuple(reply)
        if all(isinstance(item, kind) for item in items):
            return items
    raise _Unusable(f"{_shown(reply)}; expected a list of {what}")


def _shown(reply: Any) -> str:
    text = repr(reply)
    return text if len(text) <= 60 else f"{text[:57]}..."
