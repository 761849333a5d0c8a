"""What a run records about itself, so that it can be trusted, resumed and repeated."""

import hashlib
import json
import platform
import re
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from tfrbench import __version__, fixture
from tfrbench.forecasters.custom import own_files
from tfrbench.llm.session import Session
from tfrbench.protocol import LABELS
from tfrbench.runs.folder import FORMAT, RunFolder
from tfrbench.runs.stored_data import fingerprint

from .config import Config
from .plan import Plan
from .runner import Runner

_PACKAGES = (
    *("numpy", "pandas", "pyarrow", "holidays", "hydra-core", "mlflow", "openai"),
    *("torch", "transformers", "llguidance", "chronos-forecasting", "timesfm"),
)
_BROWSING = re.compile(r"(?<![a-z])search|deep-research|tools|plugins|:online|sonar", re.IGNORECASE)


def new_manifest(plan: Plan, runner: Runner, session: Session | None, name: str | None) -> dict[str, Any]:
    config, dataset = plan.config, plan.dataset
    verified = provenance_verified(config, session)
    seed = f", seed {config.seed}" if config.seed else ""
    manifest = {
        "format": FORMAT,
        "protocol": LABELS[config.protocol],
        "status": "running",
        "stopped": None,
        "name": name or f"{runner.name} on {dataset.name}{seed}",
        "model": runner.name,
        "dataset": dataset.name,
        "domain": config.dataset.domain or None,
        "windows": len(dataset.windows),
        "scoring": config.scoring,
        "selection": _selection(config),
        "seed": config.seed,
        "device": config.device,
        "promotion_eligible": verified,
        "reasoning_provenance_verified": verified,
        "data_fingerprint": fingerprint(dataset.windows),
        "results_digest": None,
        "mlflow_run_id": None,
        "run_key": uuid.uuid4().hex,
        "started_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "sweep": None,
        "sweep_folder": None,
        "rerun_of": None,
        "forecasts_from": None,
        "versions": versions(),
        "model_revisions": runner.revisions,
        "source_hashes": source_hashes(config),
        "input_hashes": input_hashes(config),
        "notes": [*dataset.notes, *runner.notes, *[fixture.NOTE] * (config.dataset.name == "fixture")],
    }
    if plan.forecasts_from is not None:
        # Judging again changes nothing about where the forecasts came from.
        first = plan.forecasts_from.manifest()
        kept = ("promotion_eligible", "reasoning_provenance_verified", "source_hashes")
        manifest |= {key: first[key] for key in kept} | {"forecasts_from": str(plan.forecasts_from.path)}
    return manifest


def versions() -> dict[str, str]:
    found = {"tfrbench": __version__, "python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def source_hashes(config: Config) -> dict[str, str]:
    """Of the user's functions, once loaded, and prompts."""
    files = own_files()
    files += sorted(Path(config.prompts).glob("*.j2")) if config.prompts else []
    return {str(file): file_hash(file) for file in files if file.is_file()}


def input_hashes(config: Config) -> dict[str, str]:
    """Of what a run reads beside its series, by config key."""
    uses_predictions = config.protocol != "reference" and config.forecaster.kind == "predictions"
    paths = {
        "events.file.path": config.events.file.path if config.events.file else None,
        "forecaster.path": config.forecaster.path if uses_predictions else None,
    }
    hashes = {key: file_hash(Path(path)) for key, path in paths.items() if path and Path(path).exists()}
    if config.references:
        hashes["references"] = str(RunFolder.open(config.references).manifest()["results_digest"])
    return hashes


def provenance_verified(config: Config, session: Session | None) -> bool:
    if config.protocol != "heldout" or config.forecaster.kind in ("custom", "predictions"):
        return False
    if config.forecaster.kind != "llm" or session is None:
        return True
    model = session.settings("forecaster")
    may_browse = _BROWSING.search(json.dumps([Path(str(model.model)).name, model.extra_body]))
    return session.stock_prompts and not may_browse


def _selection(config: Config) -> str | None:
    if config.protocol != "reference":
        return None
    return Path(config.callbacks.select).name if config.callbacks.select else config.selection.name


def file_hash(file: Path) -> str:
    if file.is_dir():  # of predictions, with a file for each dataset
        return hashlib.sha256("".join(map(file_hash, sorted(file.glob("*.json")))).encode()).hexdigest()
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
