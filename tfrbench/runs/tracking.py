"""A run folder's view in MLflow. It is built from the folder alone, and can be built again at any time."""

import json
import logging
import os
import re
import time
from collections.abc import Mapping
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from filelock import FileLock

from ..errors import UserError
from ..protocol import LABELS, MEANINGS
from ..settings import leaves
from .folder import DATA, FILES, RunFolder

if TYPE_CHECKING:
    from mlflow import MlflowClient

OFF = "none"
DEFAULT_STORE = Path("outputs/mlflow.db")

# MLflow's table shows no metric until asked, so each experiment has these saved views: key → name.
VIEWS = {"runs": "MASE and S", "sweep": "Latest sweep"}
VIEW_TAG = "mlflow.sharedViewState.{}"

# MLflow reads these as it is imported. The user's own choice stands.
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # by default, a server that is down holds a run for four minutes
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
_STATUSES = {"running": "RUNNING", "finished": "FINISHED", "interrupted": "KILLED", "failed": "FAILED"}
_TAGS = (
    *("selection", "scoring", "dataset", "domain", "model", "sweep"),
    *("data_fingerprint", "results_digest", "promotion_eligible", "reasoning_provenance_verified"),
)
_COLUMNS = ("mase_mean", "s_mean", "success_rate")
_CONSTRUCTION_COLUMNS = ("acceptance_rate", "first_try_rate", "chance_rate")
_SQLITE = "sqlite:///"
_LONGEST_KEY = 250
_LONGEST_PARAM = 6000


def resolve_uri(uri: str | None) -> str:
    """The config's address, else MLFLOW_TRACKING_URI, else the store under outputs/. SQLite paths become absolute."""
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}{DEFAULT_STORE}"
    if store := sqlite_path(uri):
        return f"{_SQLITE}{store.expanduser().resolve().as_posix()}"
    if uri not in (OFF, "databricks") and ("://" not in uri or urlsplit(uri).scheme in ("file", "sqlite")):
        raise UserError(
            f"MLflow can't log to {uri!r}. Set tracking.uri (or MLFLOW_TRACKING_URI) to sqlite:///FILE.db, "
            f"to a server's http:// address, or to {OFF}."
        )
    return uri


def sqlite_path(uri: str) -> Path | None:
    return Path(uri.removeprefix(_SQLITE)) if uri.startswith(_SQLITE) else None


def escaped(uri: str) -> str:
    """The address as SQLAlchemy reads it: a folder's name may hold `%`, `#` or `?`."""
    from sqlalchemy import URL

    store = sqlite_path(uri)
    return uri if store is None else URL.create("sqlite", database=store.as_posix()).render_as_string()


def experiment_name(protocol: str) -> str:
    """One experiment per protocol, so that construction never shares a table with held-out results."""
    return f"tfrbench-{protocol}"


def connect(uri: str) -> "MlflowClient":
    """A client, with a SQLite store made first if there is none."""
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    for chatty in ("mlflow", "alembic", "urllib3"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    store = sqlite_path(uri)
    if store is not None and not store.exists():
        store.parent.mkdir(parents=True, exist_ok=True)
        with _store_lock(store):
            if not store.exists():
                _create_store(store)
    return MlflowClient(escaped(uri))


def log_run(run: RunFolder, uri: str) -> str:
    """Bring the run's view up to date, and return its MLflow run id."""
    client = connect(uri)
    from mlflow.entities import Metric, Param, RunTag

    manifest, config = run.manifest(), run.config()
    experiment = _experiment(client, uri, config["protocol"])
    run_id = _find(client, experiment, "run_key", manifest["run_key"])
    if run_id is None:
        tags = {"run_key": manifest["run_key"]}
        started = int(datetime.fromisoformat(manifest["started_at"]).timestamp() * 1000)
        if manifest["sweep"]:
            tags["mlflow.parentRunId"] = _sweep_parent(
                client, experiment, config["protocol"], manifest["sweep"], run.sweep_folder() or run.path
            )
        run_id = str(client.create_run(experiment, started, tags, manifest["name"]).info.run_id)

    logged = client.get_run(run_id).data
    tags = {name: str(manifest[name]) for name in _TAGS if manifest.get(name) is not None}
    label = manifest["protocol"]
    tags |= {"label": label, "run_folder": str(run.path), "mlflow.note.content": f"`{label}`\n\n{MEANINGS[label]}"}
    # A param can't be changed, and a resumed run may have a new budget: resolved.yaml has the latest.
    params = [Param(key, value) for key, value in _params(config).items() if key not in logged.params]
    figures = manifest.get("usage", {}) | run.metrics()  # an unfinished run has a bill, but no scores
    now = int(time.time() * 1000)
    changed = {_key(key): value for key, value in figures.items() if logged.metrics.get(_key(key)) != value}
    metrics = [Metric(key, value, now, 0) for key, value in changed.items()]
    client.log_batch(run_id, metrics, params, [RunTag(key, value) for key, value in tags.items()])

    if manifest["status"] == "running":
        client.update_run(run_id, status="RUNNING")
        return run_id
    for name in FILES:
        if (run.path / name).exists() and (name != DATA or config["tracking"]["log_data"]):
            client.log_artifact(run_id, str(run.path / name))
    if manifest["status"] != "finished" or client.get_run(run_id).info.status != "FINISHED":
        client.set_terminated(run_id, _STATUSES[manifest["status"]])
    return run_id


def folder_of(run_id: str, uri: str) -> Path | None:
    """The folder that an MLflow run is the view of."""
    store = sqlite_path(uri)
    if uri == OFF or (store is not None and not store.exists()):
        return None
    client = connect(uri)
    from mlflow.exceptions import MlflowException

    try:
        tags = client.get_run(run_id).data.tags
    except MlflowException as error:
        if error.error_code == "RESOURCE_DOES_NOT_EXIST":
            return None
        raise
    folder = tags.get("run_folder") or tags.get("sweep_folder")
    return Path(folder) if folder else None


def _store_lock(store: Path) -> FileLock:
    return FileLock(store.with_name(f".{store.name}.lock"))


def _create_store(store: Path) -> None:
    """Under another name, then renamed: a kill during MLflow's migrations leaves a store that never opens."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    for stale in store.parent.glob(f".{store.name}.*.tmp*"):
        stale.unlink()
    draft = store.with_name(f".{store.name}.{time.time_ns()}.tmp")
    SqlAlchemyStore(escaped(f"{_SQLITE}{draft.as_posix()}"), _artifact_root(store).as_uri()).engine.dispose()
    draft.replace(store)


def _artifact_root(store: Path) -> Path:
    return store.with_name(f"{store.stem}-artifacts")


def _experiment(client: "MlflowClient", uri: str, protocol: str) -> str:
    from mlflow.exceptions import MlflowException

    name, store = experiment_name(protocol), sqlite_path(uri)
    label = LABELS[protocol]
    with _store_lock(store) if store else nullcontext():
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            location = (_artifact_root(store) / protocol).as_uri() if store else None
            tags = {"mlflow.note.content": MEANINGS[label], "mlflow.experimentKind": "custom_model_development"}
            tags[VIEW_TAG.format("runs")] = _view("runs", protocol)
            try:
                return str(client.create_experiment(name, location, tags))
            except MlflowException:
                experiment = client.get_experiment_by_name(name)  # a job on another machine came first
                if experiment is None:
                    raise
    if experiment.lifecycle_stage == "deleted":
        raise UserError(f"the experiment {name} was deleted; bring it back with `mlflow experiments restore`")
    return str(experiment.experiment_id)


def _find(client: "MlflowClient", experiment: str, tag: str, value: str) -> str | None:
    """By a tag of ours, because a kill can come between making a run and noting its id."""
    found = client.search_runs([experiment], f"tags.{tag} = '{value}'", max_results=1)
    return str(found[0].info.run_id) if found else None


def _sweep_parent(client: "MlflowClient", experiment: str, protocol: str, sweep: str, folder: Path) -> str:
    with FileLock(folder / ".parent.lock"):
        parent = _find(client, experiment, "sweep_key", sweep)
        if parent is None:
            tags = {"sweep_key": sweep, "sweep_folder": str(folder)}
            parent = str(client.create_run(experiment, tags=tags, run_name=f"sweep {sweep}").info.run_id)
            client.set_terminated(parent)
            # Sorted by anything but time, MLflow lists the runs instead of folding them under their parent.
            ranked = {"searchFilter": f"tags.sweep = '{sweep}'", "orderByKey": "metrics.`mase_mean`"}
            view = _view("sweep", protocol, **ranked, orderByAsc=True)
            client.set_experiment_tag(experiment, VIEW_TAG.format("sweep"), view)
    return parent


def _view(key: str, protocol: str, **state: object) -> str:
    metrics = _COLUMNS + _CONSTRUCTION_COLUMNS * (protocol == "reference")
    state["selectedColumns"] = [f"metrics.`{name}`" for name in metrics] + ["tags.`model`", "tags.`dataset`"]
    return json.dumps({"name": VIEWS[key], "createdAt": int(time.time() * 1000), "state": json.dumps(state)})


def _params(config: Mapping[str, Any]) -> dict[str, str]:
    given = [(key, value) for key, value in leaves(config) if value is not None or key == "dataset.context"]
    return {_key(key): str(value)[:_LONGEST_PARAM] for key, value in given}  # a context of null means all history


def _key(name: str) -> str:
    """One key that MLflow refuses would lose the whole batch."""
    return re.sub(r"[^\w .-]", "_", name)[:_LONGEST_KEY]
