"""Signals that stop a run in good order, and helper processes that never outlive it."""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

_idle: list[Any] = []  # workers that the next job of a sweep can take over, with their imports done


@contextmanager
def interrupted_by_signals() -> Iterator[None]:
    """Treat SIGTERM and SIGHUP like Ctrl-C, unless a launcher has a use for them."""
    before: dict[int, Any] = {}
    if threading.current_thread() is threading.main_thread():
        for number in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGUSR2") if hasattr(signal, name)):
            handler = signal.getsignal(number)
            if handler is signal.SIG_DFL and number.name != "SIGUSR2":
                before[number] = signal.signal(number, signal.default_int_handler)
            elif callable(handler) and number.name == "SIGUSR2":
                before[number] = signal.signal(number, partial(_as_interrupt, handler))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _as_interrupt(handler: Callable[..., object], *arguments: object) -> None:
    """submitit ends a job for requeueing by raising in whatever is running, which would pass for a model's fault."""
    try:
        handler(*arguments)
    except (Exception, SystemExit) as error:
        raise KeyboardInterrupt from error


def collect_garbage_less_often() -> None:
    """Imports and window records make many small objects with few cycles, and Python's default rescans them all."""
    gc.set_threshold(100_000, 20, 20)


def helper_process(environment: Mapping[str, str] | None = None) -> Any:
    """An executor with one fresh process. It is loky's, because the standard one can't start inside a joblib job."""
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(1, initializer=_follow_parent, initargs=(os.getpid(),), env=dict(environment or {}))


@contextmanager
def worker_processes(count: int, reusable: bool) -> Iterator[list[Any]]:
    """`count` helper processes that share the cores. They are killed on an error, and unless they are `reusable`."""
    if len(_idle) != count or not reusable:
        stop_workers()
        share = str(max(1, (os.cpu_count() or 1) // count))
        threads = {name: os.environ.get(name, share) for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")}
        _idle.extend(helper_process(threads) for _ in range(count))
    try:
        yield list(_idle)
    except BaseException:
        stop_workers()
        raise
    if not reusable:
        stop_workers()


def stop_workers() -> None:
    while _idle:
        _idle.pop().shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    from joblib.externals.loky import process_executor

    collect_garbage_less_often()
    # loky would take a model that loads late for a leak, and replace the process with all that it holds.
    process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent deals with it

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
