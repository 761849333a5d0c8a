"""Which windows a config covers, and the seed of each."""

import hashlib
import random
import sys
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from tfrbench.data.series import Dataset
from tfrbench.runs.folder import RunFolder

from .config import Config

if TYPE_CHECKING:
    from tfrbench.forecasters.predictions import Predictions


@dataclass(frozen=True)
class Plan:
    """A config and its windows. The forecasts may exist already: in a user's file, or in a run to be judged again."""

    config: Config
    dataset: Dataset
    predictions: "Predictions | None" = None
    forecasts_from: RunFolder | None = None
    attempts: dict[str, int] = field(default_factory=dict)  # how often each window has failed and been retried

    def llm_roles(self) -> list[str]:
        return [role for role in self.config.llm_roles() if role == "judge" or self.forecasts_from is None]


def make_plan(config: Config) -> Plan:
    forecaster, predictions = config.forecaster, None
    if config.protocol != "reference" and forecaster.kind == "predictions" and forecaster.path:
        from tfrbench.forecasters.predictions import load_predictions

        predictions = load_predictions(forecaster.path, forecaster.params, config.dataset, config.data_path())
        dataset = predictions.dataset
    else:
        from tfrbench.data.load import load_dataset

        dataset = load_dataset(config.dataset, config.data_path())
    if config.limit is not None:
        drawn = sorted((window.id for window in dataset.windows), key=lambda id: _hashed("limit", config.seed, id))
        sample = set(drawn[: config.limit])
        dataset = replace(dataset, windows=tuple(window for window in dataset.windows if window.id in sample))
    return Plan(config, dataset, predictions)


def window_seed(seed: int, window_id: str) -> int:
    """From the run's seed and the window's id alone, so that neither order nor `workers` changes a result."""
    return _hashed("window", seed, window_id) % 2**32


def seed_globals(seed: int) -> None:
    """Seed the generators that a user's function may draw from."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _hashed(purpose: str, seed: int, window_id: str) -> int:
    key = f"{purpose}:{seed}:{window_id}".encode(errors="backslashreplace")
    return int.from_bytes(hashlib.sha256(key).digest()[:8])
