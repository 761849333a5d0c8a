"""Threads that wait for a model, and the one signal that ends every wait."""

import contextvars
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from ..protocol import Interruption, RunStopped

Item = TypeVar("Item")
Result = TypeVar("Result")


class Stop:
    """Once set, every wait and every new call raises RunStopped with the first reason given."""

    def __init__(self) -> None:
        self._event = threading.Event()
        self._reason = ""

    def set(self, reason: str) -> None:
        self._reason = self._reason or reason
        self._event.set()

    def check(self) -> None:
        if self._event.is_set():
            raise RunStopped(self._reason)

    def sleep(self, seconds: float) -> None:
        self._event.wait(seconds)
        self.check()

    @contextmanager
    def holding(self, lock: threading.Semaphore) -> Iterator[None]:
        """Hold `lock`, unless the run stops first."""
        while not lock.acquire(timeout=0.2):
            self.check()
        try:
            self.check()
            yield
        except RunStopped as error:
            self.set(str(error))  # before the next in line gets the lock, and sends a request that is sure to fail
            raise
        finally:
            lock.release()


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """`map` on up to `threads` threads, with the caller's context variables.

    There is no shared pool, so nested maps can't deadlock. Every item runs even after one has failed, so that which
    calls were made, and which error is raised, don't depend on timing.
    """
    todo = list(enumerate(items))[::-1]
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}

    def work() -> None:
        while True:
            try:
                index, item = todo.pop()
            except IndexError:
                return
            try:
                results[index] = function(item)
            except (Exception, SystemExit) as error:
                errors[index] = error
                if isinstance(error, RunStopped):
                    todo.clear()

    helpers = [
        threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
        for _ in range(min(threads, len(todo)) - 1)
    ]
    for helper in helpers:
        helper.start()
    work()
    for helper in helpers:
        helper.join()
    # An interruption comes first: the window will be run again, and must not be recorded as failed.
    for kind in (RunStopped, Interruption, BaseException):
        for _, error in sorted(errors.items()):
            if isinstance(error, kind):
                raise error
    return [results[index] for index in range(len(results))]
