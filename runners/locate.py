"""What a RUN or SWEEP on the command line refers to: a folder, or an MLflow run id."""

import re
from pathlib import Path

from tfrbench.errors import UserError
from tfrbench.runs import tracking
from tfrbench.runs.folder import MANIFEST, RunFolder


def find_run(name: str, uri: str | None = None) -> RunFolder:
    return RunFolder.open(_folder(name, uri))


def find_runs(name: str, uri: str | None = None) -> list[RunFolder]:
    """The run of that name, or all the runs under a folder, such as a sweep's."""
    folder = _folder(name, uri)
    if (folder / MANIFEST).exists():
        return [RunFolder.open(folder)]
    found = sorted((manifest.parent for manifest in folder.rglob(MANIFEST)), key=lambda path: (len(str(path)), path))
    if not found:
        raise UserError(f"{name} holds no run. Give the folder that a run or a sweep printed.")
    return [RunFolder.open(path) for path in found]


def _folder(name: str, uri: str | None) -> Path:
    path = Path(name).expanduser()
    if path.exists():
        return path
    if not re.fullmatch(r"[0-9a-f]{32}", name):
        raise UserError(f"{name} does not exist. Give a run's folder, or its MLflow run id.")
    folder = tracking.folder_of(name, tracking.resolve_uri(uri))
    if folder is None:
        raise UserError(
            f"MLflow has no tfrbench run {name}. Point MLFLOW_TRACKING_URI at its store, or give its folder."
        )
    if not folder.exists():
        raise UserError(f"MLflow run {name} was in {folder}, which is gone. Give the folder where it is now.")
    return folder
