"""MLflow, in a process beside the run. Its slow start overlaps the work, and its faults cost no results."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

from tfrbench.runs import tracking
from tfrbench.runs.folder import RunFolder

from .processes import helper_process

Logged: TypeAlias = tuple[str | None, str | None]  # the MLflow run id, or else what went wrong

_process: Any = None  # kept for the next job of a sweep


def warm_up(uri: str | None) -> None:
    """Start importing MLflow, unless it is off."""
    if uri != tracking.OFF and _process is None:
        _submit(_import_mlflow)


@contextmanager
def showing_as_running(run: RunFolder, uri: str | None) -> Iterator[None]:
    """Make the MLflow run while the work inside goes on."""
    logging = None if uri == tracking.OFF else _submit(_log, run, uri)
    yield
    if logging is not None and logging.done():
        with suppress(BrokenExecutor):
            _note_id(run, logging.result()[0])


def log(run: RunFolder, uri: str | None) -> str | None:
    """Log the run and note its MLflow id in the manifest. Returns what went wrong, if anything."""
    if uri == tracking.OFF:
        return None
    try:
        run_id, fault = _submit(_log, run, uri).result()
    except BrokenExecutor:
        return "the process that logs to MLflow was killed"
    return log(run, uri) if _note_id(run, run_id) else fault  # again, so that MLflow's manifest has the id too


def stop() -> None:
    global _process
    if _process is not None:
        _process.shutdown(kill_workers=True)
        _process = None


def _note_id(run: RunFolder, run_id: str | None) -> bool:
    if run_id is None or run_id == run.manifest()["mlflow_run_id"]:
        return False
    with suppress(OSError):
        run.update_manifest(mlflow_run_id=run_id)
        return True
    return False


def _submit(function: Callable[..., Any], *arguments: Any) -> "Future[Logged]":
    global _process
    _process = _process or helper_process()
    try:
        future: Future[Logged] = _process.submit(function, *arguments)
    except BrokenExecutor:
        _process = helper_process()
        future = _process.submit(function, *arguments)
    return future


def _import_mlflow() -> None:
    for name, value in tracking.ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401


def _log(run: RunFolder, uri: str | None) -> Logged:
    try:
        return tracking.log_run(run, tracking.resolve_uri(uri)), None
    except Exception as error:
        return None, f"{type(error).__name__}: {str(error).partition(chr(10))[0][:300]}"
