"""Hard stops on calls, tokens and dollars, shared through one file by a sweep's jobs and by a resumed run.

A call first reserves the most that it can use, and then settles for what it did use. So the limit holds however many
calls are in flight.
"""

import json
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from ..protocol import RunStopped
from .concurrency import Stop
from .settings import BudgetSettings

_POLL = 0.05  # seconds between looks at the ledger while calls in flight hold the rest of the budget


class Spend(NamedTuple):
    calls: float = 0
    tokens: float = 0
    usd: float = 0

    def plus(self, *others: "Spend") -> "Spend":
        return Spend(*(round(sum(amounts), 12) for amounts in zip(self, *others, strict=True)))


class Ledger:
    """The file holds `spent`, `lost` (reserved by a process that died) and each living process's `reserved`."""

    def __init__(self, limits: BudgetSettings, path: Path, stop: Stop) -> None:
        self._limits = (limits.calls, limits.tokens, limits.usd)
        self._limited = any(limit is not None for limit in self._limits)
        self._path = path
        self._stop = stop
        self._owner = uuid.uuid4().hex
        self._in_flight: list[Spend] = []
        self._queue = threading.Lock()  # only the first in line polls
        self._threads = threading.Lock()
        self._alive: FileLock | None = None

    def reserve(self, most: Spend) -> None:
        """Wait until `most` fits beside the calls in flight. Raises RunStopped if it never can."""
        if not self._limited:
            return
        with self._queue:
            while True:
                self._stop.check()
                with self._opened() as book:
                    self._write_off_dead(book)
                    spent = Spend(**book["spent"]).plus(Spend(**book["lost"]))
                    others = (Spend(**held) for held in book["reserved"].values())
                    passed = self._passed(spent.plus(most))
                    if passed is None and self._passed(spent.plus(most, *self._in_flight, *others)) is None:
                        self._in_flight.append(most)
                        return
                if passed is not None:
                    raise RunStopped(self._spent_message(passed, spent, most, Spend(**book["lost"])))
                self._stop.sleep(_POLL)

    def settle(self, most: Spend, used: Spend) -> None:
        if not self._limited:
            return
        with self._opened() as book:
            self._in_flight.remove(most)
            book["spent"] = Spend(**book["spent"]).plus(used)._asdict()

    def close(self) -> None:
        with self._threads:
            if self._alive is not None and not self._in_flight:
                self._alive.release()
                self._sign_of_life(self._owner).unlink(missing_ok=True)
                self._alive = None

    @contextmanager
    def _opened(self) -> Iterator[dict[str, Any]]:
        """The ledger under its lock, without our own reservations; they are put back as it is saved."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._threads, FileLock(f"{self._path}.lock").acquire(poll_interval=0.002):
            if self._alive is None:
                # The system frees this lock when we die, which tells other processes so, even on other hosts.
                self._alive = FileLock(self._sign_of_life(self._owner), thread_local=False)
                self._alive.acquire()
            before = self._path.read_text() if self._path.exists() else '{"spent": {}, "lost": {}, "reserved": {}}'
            try:
                book = json.loads(before)
                book["reserved"].pop(self._owner, None)
            except (ValueError, KeyError, TypeError):
                raise RunStopped(f"{self._path} is damaged. Delete it to count the budget from zero.") from None
            yield book
            if self._in_flight:
                book["reserved"][self._owner] = Spend().plus(*self._in_flight)._asdict()
            if (after := json.dumps(book, sort_keys=True)) != before:
                draft = self._path.with_name(f".{self._path.name}.tmp")
                draft.write_text(after)
                draft.replace(self._path)

    def _write_off_dead(self, book: dict[str, Any]) -> None:
        """A killed process's calls may have been billed, so they count in full."""
        for owner in list(book["reserved"]):
            try:
                with FileLock(self._sign_of_life(owner), timeout=0):
                    book["lost"] = Spend(**book["lost"]).plus(Spend(**book["reserved"].pop(owner)))._asdict()
            except Timeout:
                continue
            self._sign_of_life(owner).unlink(missing_ok=True)

    def _sign_of_life(self, owner: str) -> Path:
        return self._path.with_name(f".{self._path.name}.{owner}.lock")

    def _passed(self, total: Spend) -> int | None:
        """The index of a limit that `total` goes over."""
        return next((n for n, limit in enumerate(self._limits) if limit is not None and total[n] > limit), None)

    def _spent_message(self, n: int, spent: Spend, most: Spend, lost: Spend) -> str:
        name = f"budget.{Spend._fields[n]}"
        killed = f" ({lost[n]:.10g} by calls in flight when a process was killed)" if lost[n] else ""
        why = " with a reply that fills the model's max_tokens" if n else ""
        return (
            f"{name}={self._limits[n]:.10g} is reached: {spent[n]:.10g} used{killed}, and the next call may take "
            f"{most[n]:.10g}{why}. Resume with a higher {name}."
        )
