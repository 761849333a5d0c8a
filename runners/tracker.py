"""MLflow, in a process beside the run. Its slow start overlaps the work, and its faults cost no results."""

import os
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from tfrbench.runs import tracking
from tfrbench.runs.folder import RunFolder

from .processes import helper_process

_process: Any = None  # kept for the next job of a sweep


def warm_up(uri: str) -> None:
    """Start importing MLflow, unless it is off."""
    if uri != tracking.OFF:
        _submit(_import_mlflow)


def log_soon(run: RunFolder, uri: str) -> "Future[tuple[str | None, str | None]]":
    """Start to log the run as it stands. The result is its MLflow run id, or else what went wrong."""
    if uri == tracking.OFF:
        done: Future[tuple[str | None, str | None]] = Future()
        done.set_result((None, None))
        return done
    return _submit(_log, run, uri)


def log(run: RunFolder, uri: str) -> str | None:
    """Log the run and note its MLflow id in the manifest. Returns what went wrong, if anything."""
    try:
        run_id, fault = log_soon(run, uri).result()
    except BrokenExecutor:
        return "the process that logs to MLflow was killed"
    if run_id is not None and run_id != run.manifest()["mlflow_run_id"]:
        run.update_manifest(mlflow_run_id=run_id)
        return log(run, uri)  # so that MLflow's copy of the manifest has the id too
    return fault


def stop() -> None:
    global _process
    if _process is not None:
        _process.shutdown(kill_workers=True)
        _process = None


def _submit(function: Any, *arguments: Any) -> "Future[Any]":
    global _process
    for _ in range(2):
        _process = _process or helper_process()
        try:
            future: Future[Any] = _process.submit(function, *arguments)
        except BrokenExecutor:
            _process = None
        else:
            break
    return future


def _import_mlflow() -> None:
    for name, value in tracking.ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401


def _log(run: RunFolder, uri: str) -> tuple[str | None, str | None]:
    try:
        return tracking.log_run(run, uri), None
    except Exception as error:
        return None, f"{type(error).__name__}: {str(error).partition(chr(10))[0][:300]}"
