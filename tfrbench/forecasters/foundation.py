"""Chronos and TimesFM, through their makers' packages.

The windows of a batch overlap in time, so nothing may pass between them: not attention, and not a padded length.
"""

import hashlib
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from pydantic import Field, ValidationError

from ..errors import UserError
from ..protocol import Array, ForecastView
from ..settings import Settings

CHRONOS = "amazon/chronos-2"
TIMESFM = "google/timesfm-2.5-200m-pytorch"

_MODEL_FILES = ("*.json", "*.safetensors")  # no pickled weights and no code
_USUAL_STEPS = 512  # longer histories go through the model fewer at a time, so that memory stays level
_OVERFLOWING = 1e15  # squared, more than this is unsafe in float32

# Histories (time × channel), the horizon, and how many channels may go through the model at once → forecasts.
Predict = Callable[[list[Array], int, int], list[Array]]


class _Params(Settings):
    batch_size: int = Field(default=64, ge=1)
    revision: str | None = None


class _TimesFMParams(_Params):
    normalize_inputs: bool = True
    force_flip_invariance: bool = True
    infer_is_positive: bool = True


P = TypeVar("P", bound=_Params)


@dataclass(frozen=True)
class FoundationModel:
    """A loaded model. `revision` is the hub's commit, or a hash of the folder's files."""

    revision: str
    batch_size: int
    _predict: Predict = field(repr=False)
    _patch: int  # the model pads a history to a multiple of this
    _context: int  # and reads no more steps than this
    _lock: Lock = field(default_factory=Lock, repr=False)

    def __call__(self, view: ForecastView) -> Array:
        return self.batch([view])[0]

    def batch(self, views: Sequence[ForecastView]) -> list[Array]:
        """Each view's horizon × channel forecast. Views may differ in history, horizon and channels."""
        histories = [view.history[-self._context :] for view in views]
        groups: dict[tuple[int, int, int | None], list[int]] = defaultdict(list)
        forecasts: dict[int, Array] = {}
        for n, (view, history) in enumerate(zip(views, histories, strict=True)):
            if np.isnan(history).all(axis=0).any():  # nothing to go on: this window fails, and its batch does not
                forecasts[n] = np.full((view.horizon, history.shape[1]), np.nan)
                continue
            # A mask multiplies by zero, which does not stop a NaN: what may overflow goes through alone.
            alone = n if (np.abs(history) > _OVERFLOWING).any() else None
            groups[_round_up(len(history), self._patch), view.horizon, alone].append(n)
        for (steps, horizon, _), members in groups.items():
            at_once = max(1, self.batch_size * _USUAL_STEPS // max(steps, _USUAL_STEPS))
            with self._lock:
                group = self._predict([histories[n] for n in members], horizon, at_once)
            forecasts.update(zip(members, group, strict=True))
        return [forecasts[n] for n in range(len(views))]


def load_chronos(model: str | None, device: str, params: Mapping[str, Any]) -> FoundationModel:
    """The median of Chronos-2, a window's channels together, or of Chronos-Bolt, each channel by itself."""
    chosen, model = _checked(_Params, params, "chronos"), model or CHRONOS
    _check_device(device)
    folder, revision = _fetch(model, chosen.revision)
    import torch
    from chronos import BaseChronosPipeline, Chronos2Pipeline, ChronosBoltPipeline

    with _loading(model, "a Chronos-2 or Chronos-Bolt model"):
        pipeline = BaseChronosPipeline.from_pretrained(str(folder), dtype=torch.float32)
        # The first Chronos samples from one random stream, through which a window would depend on its batch.
        if not isinstance(pipeline, Chronos2Pipeline | ChronosBoltPipeline):
            raise TypeError(f"it is a {type(pipeline).__name__}")
        pipeline.model.to(device)
    # It would repeat with every batch; docs/foundation-models.md gives each model's own horizon.
    warnings.filterwarnings("ignore", "We recommend keeping prediction length", module="chronos")

    def together(histories: list[Array], horizon: int, at_once: int) -> list[Array]:
        inputs = [torch.tensor(history.T, dtype=torch.float32) for history in histories]
        quantiles, _ = pipeline.predict_quantiles(inputs, horizon, [0.5], batch_size=at_once, cross_learning=False)
        return [median[..., 0].T.double().numpy() for median in quantiles]

    def apart(channels: list[Array], horizon: int) -> Any:
        inputs = [torch.tensor(channel, dtype=torch.float32) for channel in channels]
        return pipeline.predict_quantiles(inputs, horizon, [0.5])[0][..., 0].numpy()

    predict = together if isinstance(pipeline, Chronos2Pipeline) else _channel_by_channel(apart)
    patch = pipeline.model.chronos_config.input_patch_size
    return FoundationModel(revision, chosen.batch_size, predict, patch, pipeline.model_context_length)


def load_timesfm(model: str | None, device: str, params: Mapping[str, Any]) -> FoundationModel:
    """The point forecast of TimesFM 2.5, each channel by itself."""
    chosen, model = _checked(_TimesFMParams, params, "timesfm"), model or TIMESFM
    _check_device(device)
    folder, revision = _fetch(model, chosen.revision)
    import timesfm
    import torch

    with _loading(model, "a TimesFM 2.5 model for PyTorch"):
        # torch.compile would need a C++ compiler, and would start again for every new shape.
        wrapper = timesfm.TimesFM_2p5_200M_torch(torch_compile=False)
        network = wrapper.model
        network.device, network.device_count = torch.device(device), 1  # left alone, it takes any GPU that it sees
        wrapper.load_checkpoint(str(folder))
    limit: int = network.config.context_limit  # for history and horizon together

    def apart(channels: list[Array], horizon: int) -> Any:
        steps_out = _round_up(horizon, network.o)
        if steps_out >= limit:
            raise ValueError(f"the horizon is {horizon} steps; TimesFM forecasts at most {limit - network.o}")
        # It pads to the compiled sizes and counts the padding when it normalises, so they must be the windows' own.
        wrapper.compile(
            timesfm.ForecastConfig(
                max_context=min(_round_up(len(channels[0]), network.p), limit - steps_out),
                max_horizon=steps_out,
                per_core_batch_size=len(channels),
                **chosen.model_dump(exclude=set(_Params.model_fields)),
            )
        )
        return wrapper.forecast(horizon, channels)[0]

    return FoundationModel(revision, chosen.batch_size, _channel_by_channel(apart), network.p, limit)


def _channel_by_channel(forecast: Callable[[list[Array], int], Any]) -> Predict:
    """Windows for a model that maps single channels to a channel × horizon array."""

    def predict(histories: list[Array], horizon: int, at_once: int) -> list[Array]:
        channels = [channel for history in histories for channel in history.T]
        parts = [forecast(channels[n : n + at_once], horizon) for n in range(0, len(channels), at_once)]
        ends = np.cumsum([history.shape[1] for history in histories])
        return [rows.T.astype(np.float64) for rows in np.split(np.concatenate(parts), ends[:-1])]

    return predict


def _round_up(steps: int, multiple: int) -> int:
    return -(-steps // multiple) * multiple


def _checked(kind: type[P], params: Mapping[str, Any], name: str) -> P:
    try:
        return kind.model_validate(dict(params))
    except ValidationError as error:
        fault = error.errors()[0]
        key = f"forecaster.params.{fault['loc'][0]}"
        if fault["type"] == "extra_forbidden":
            raise UserError(f"{key} is not a parameter of {name}. It takes {', '.join(kind.model_fields)}.") from None
        raise UserError(f"{key} is {fault['input']!r}. {fault['msg']}.") from None


def _check_device(device: str) -> None:
    import torch

    if device != "cpu" and not torch.cuda.is_available():
        raise UserError(f"device={device}, but PyTorch sees no GPU. Install its CUDA build, or set device=cpu.")


def _fetch(model: str, revision: str | None) -> tuple[Path, str]:
    """The folder that holds the model, and its revision."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        if revision is not None:
            raise UserError(f"forecaster.params.revision picks a commit on the hub, but {model} is a folder. Drop it.")
        return folder, _folder_hash(folder)
    if folder.exists() or folder.is_absolute() or model.startswith((".", "~")):
        raise UserError(f"forecaster.model={model} is not a folder. Give the one that holds model.safetensors.")
    from huggingface_hub import snapshot_download

    try:
        folder = Path(snapshot_download(model, revision=revision, allow_patterns=list(_MODEL_FILES)))
    except Exception as error:  # the hub's client raises those of its transport too
        raise UserError(
            f"forecaster.model={model} is no folder, and could not be fetched from the Hugging Face hub "
            f"({_first_line(error)}). Check the name and the connection, or give a folder that holds the model."
        ) from error
    return folder, folder.name


def _folder_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in (*_MODEL_FILES, "*.bin") for path in folder.glob(pattern)):
        with path.open("rb") as content:
            digest.update(path.name.encode() + hashlib.file_digest(content, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"


@contextmanager
def _loading(model: str, expected: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each library has errors of its own for a wrong or damaged file
        raise UserError(
            f"forecaster.model={model} could not be loaded ({_first_line(error)}). Give {expected}."
        ) from error


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".:")[:200]
