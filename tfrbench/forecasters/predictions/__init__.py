"""Forecasts made elsewhere: a JSON array for our windows, or a vendor's table that brings its own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...data.settings import DatasetSettings
from ...errors import UserError
from .found import Predictions

__all__ = ["Predictions", "load_predictions"]


def load_predictions(
    path: str, params: Mapping[str, Any], dataset_settings: DatasetSettings, data_dir: Path | None
) -> Predictions:
    """The forecasts at `path`, with their windows. A folder holds a `NAME.json` for each dataset."""
    file = Path(path).expanduser()
    if not file.exists():
        raise UserError(f"forecaster.path={path} does not exist. Give the file that holds the forecasts.")
    if file.is_dir() or file.suffix.lower() in (".json", ".jsonl"):
        from .entries import read_entries

        if params:
            raise UserError(f"forecaster.params.{min(params)} has no effect on forecasts in JSON. Drop it.")
        return read_entries(file, dataset_settings, data_dir)
    from .placing import read_vendor_table

    return read_vendor_table(file, params, dataset_settings, data_dir)
