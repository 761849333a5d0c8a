"""Run windows in this thread, on threads or in processes. The procedures themselves know nothing of it."""

import queue
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from tfrbench.data.series import Window
from tfrbench.llm.session import Session
from tfrbench.protocol import WindowUnfinished
from tfrbench.runs.records import WindowRecord

from .dispatch import make_runner
from .plan import Plan
from .processes import worker_processes
from .runner import Runner

Batch: TypeAlias = Sequence[int]  # positions among the plan's windows
Result: TypeAlias = WindowRecord | WindowUnfinished
Lane: TypeAlias = Callable[[Batch], Iterable[Result]]

_PER_MESSAGE = 16  # windows that go to a process at once: few enough that a kill loses little


@dataclass
class _Worker:
    runner: Runner
    windows: Sequence[Window]


_worker: _Worker | None = None  # in a worker process


def execute(
    plan: Plan, runner: Runner, session: Session | None, done: Collection[str]
) -> Generator[Result, None, None]:
    """The result of each window that is not `done`, as it ends."""
    config, windows = plan.config, plan.dataset.windows
    here = partial(_run_batch, runner, windows)
    if runner.batch_size > 1:
        # Rounding may depend on a batch's size, so a resumed run makes the same batches as an undisturbed one.
        for batch in _batches(range(len(windows)), runner.batch_size):
            if any(windows[position].id not in done for position in batch):
                yield from (one for one in here(batch) if isinstance(one, Exception) or one["id"] not in done)
        return

    left = [position for position, window in enumerate(windows) if window.id not in done]
    in_processes = config.workers > 1 and not (session or plan.predictions or plan.forecasts_from)
    size = _PER_MESSAGE if in_processes else 1
    count = session.concurrency if session else config.workers if in_processes else 1
    if config.user_functions() and not plan.forecasts_from:
        if session and plan.llm_roles() == ["judge"]:
            count = 1  # in threads, its draws from the global generators would race
        units = [
            _batches(unit, size) for unit in _in_cutoff_order(windows, left, None if session and count > 1 else count)
        ]
    else:
        units = [[batch] for batch in _batches(left, size)]
    count = min(count, len(units))

    if count <= 1:
        for unit in units:
            yield from _run_unit(here, [[position] for batch in unit for position in batch])
    elif session:
        yield from _on_lanes([here] * count, units, session.stop)
    else:
        with worker_processes(count, reusable=not config.user_functions()) as processes:
            yield from _on_lanes([_process_lane(plan, process) for process in processes], units, halt=lambda: None)


def _in_cutoff_order(windows: Sequence[Window], left: Sequence[int], parts: int | None) -> list[list[int]]:
    """Whole series, dealt into `parts` (None: one each). A part goes to one lane, in order.

    One window's future is the next one's history, and much like its neighbour series', so a function that keeps what
    it has seen must not meet a later cutoff first.
    """
    place = {name: n for n, name in enumerate(dict.fromkeys(window.series.id for window in windows))}
    units = defaultdict(list)
    for position in sorted(left, key=lambda n: windows[n].series.times[windows[n].split - 1]):
        units[place[windows[position].series.id] % (parts or len(place))].append(position)
    return list(units.values())


def _batches(positions: Sequence[int], size: int) -> list[Batch]:
    return [positions[start : start + size] for start in range(0, len(positions), size)]


def _run_batch(runner: Runner, windows: Sequence[Window], batch: Batch) -> Iterator[Result]:
    try:
        yield from runner.run([windows[position] for position in batch])
    except WindowUnfinished as error:
        yield error


def _run_unit(lane: Lane, unit: Sequence[Batch]) -> Iterator[Result]:
    """It ends at an unfinished window, so that a resumed run, too, meets a series in cutoff order."""
    for batch in unit:
        for result in lane(batch):
            yield result
            if isinstance(result, WindowUnfinished):
                return


def _on_lanes(lanes: Sequence[Lane], units: Sequence[Sequence[Batch]], halt: Callable[[], None]) -> Iterator[Result]:
    """Each lane takes the next unit when it is free. After a lane's error, the others end the window they are in."""
    waiting = iter(units)
    results: queue.SimpleQueue[Result | None] = queue.SimpleQueue()
    errors: list[BaseException] = []

    def drive(lane: Lane) -> None:
        try:
            while not errors and (unit := next(waiting, None)) is not None:
                for result in _run_unit(lane, unit):
                    results.put(result)
                    if errors:
                        break
        except BaseException as error:
            errors.append(error)
        finally:
            results.put(None)

    try:
        for lane in lanes:
            threading.Thread(target=drive, args=(lane,), daemon=True).start()
        for _ in lanes:
            yield from iter(results.get, None)
    except BaseException as error:
        errors.append(error)
        halt()
        raise
    if errors:
        raise errors[0]


def _process_lane(plan: Plan, process: Any) -> Lane:
    started = process.submit(_start_worker, plan)

    def lane(batch: Batch) -> Any:
        started.result()
        return process.submit(_work, batch).result()

    return lane


def _start_worker(plan: Plan) -> None:
    global _worker
    _worker = _Worker(make_runner(plan, None), plan.dataset.windows)


def _work(batch: Batch) -> list[Result]:
    assert _worker is not None
    here = partial(_run_batch, _worker.runner, _worker.windows)
    return list(_run_unit(here, [[position] for position in batch]))
