"""Which runs may be compared, and which of them are repeats of one entry."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ..errors import UserError
from ..runs.folder import RunFolder
from ..settings import leaves
from .wording import one_line

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

# These change no result, or are checked apart: the seed by repeats, the windows by their fingerprint.
_IGNORED = (
    *("workers", "data_dir", "cache", "budget", "tracking", "dry_run", "experiment"),
    *("seed", "protocol", "scoring", "limit", "dataset.name", "dataset.path"),
)
_CLIENT_ONLY = re.compile(r"(llm|models\.\w+)\.(concurrency|timeout|retries|backoff|api_key_env|price_in|price_out)")
# One entry may well need another value of these for each dataset.
_BY_DATASET = ("dataset", "events", "references", "forecaster.path", "source", "revision")


@dataclass(frozen=True, eq=False)
class Run:
    """A run's manifest, and its config as dotted keys."""

    folder: RunFolder
    manifest: dict[str, Any]
    settings: dict[str, str]

    @classmethod
    def read(cls, folder: RunFolder) -> "Run":
        manifest = folder.manifest()
        settings = dict(_flatten(folder.config()))
        # The same config with an edited function or other weights is another forecaster.
        for key, field in (("source", "source_hashes"), ("revision", "model_revisions")):
            if hashes := manifest.get(field):
                settings[key] = "+".join(sorted(value[:8] for _, value in _flatten({key: hashes})))
        return cls(folder, manifest, settings)

    @property
    def dataset(self) -> str:
        return str(self.manifest["dataset"])

    def __str__(self) -> str:
        return one_line(self.folder.path)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def check_comparable(runs: Sequence[Run]) -> None:
    """Raise a UserError that says why these runs can't stand in one table."""
    if not runs:
        raise UserError("There are no runs to compare. Give run folders, run ids or a sweep.")
    for run in runs:
        if run.manifest["status"] != "finished":
            raise UserError(
                f"{run} is not a finished run (its status is {run.manifest['status']}), so it may lack the hard "
                "windows. Finish it with `tfrbench resume`, or leave it out."
            )
    if pair := _disagreement(runs, "protocol"):
        raise UserError(
            f"Runs with different protocol labels can't be ranked together: {_both(pair, 'protocol')}. "
            "Only a held-out run is made without the outcome, so only its figures show skill. "
            "Compare each protocol's runs apart."
        )
    if pair := _disagreement(runs, "scoring"):
        raise UserError(
            f"Runs with different scoring rules can't be ranked together: {_both(pair, 'scoring')}. "
            "The rules divide errors by different scales. Run them with the same `scoring`."
        )
    for dataset, same in grouped(runs, lambda run: run.dataset).items():
        if pair := _disagreement(same, "data_fingerprint"):
            raise UserError(
                f"Runs on different windows of {one_line(dataset)} can't be ranked together: {pair[0]} and {pair[1]} "
                f"differ in {window_difference(*pair)}. Run them with the same dataset keys, `limit` and, with a "
                "limit, `seed`; or give different data a different `dataset.name`."
            )


def comparable_groups(runs: Sequence[Run]) -> list[list[Run]]:
    """Finished runs, split so that each group passes `check_comparable`."""
    groups = []
    for alike in grouped(runs, lambda run: (run.manifest["protocol"], run.manifest["scoring"])).values():
        # A sweep meets each dataset's variants (horizons, samples) in the same order, so the nth ones go together.
        nth: defaultdict[int, list[Run]] = defaultdict(list)
        for same in grouped(alike, lambda run: run.dataset).values():
            for index, variant in enumerate(grouped(same, lambda run: run.manifest["data_fingerprint"]).values()):
                nth[index] += variant
        groups += list(nth.values())
    return groups


def window_keys(first: Run, second: Run) -> list[str]:
    """The config keys that may explain why two runs have different windows."""
    keys = [key for key in first.settings | second.settings if _under(key, ("dataset", "limit"))]
    if first.settings.get("limit", "null") != "null":
        keys.append("seed")
    return [key for key in keys if first.settings.get(key) != second.settings.get(key)]


def window_difference(first: Run, second: Run) -> str:
    keys = window_keys(first, second)
    said = ", ".join(f"{key} ({first.settings.get(key)} and {second.settings.get(key)})" for key in keys)
    return one_line(said) or "the data's values or times, under the same config"


def entries(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Runs by entry name: the model, and what sets it apart from the model's other entries."""
    named: dict[str, list[Run]] = {}
    for model, same in grouped(runs, lambda run: str(run.manifest["model"])).items():
        keys: list[str] = []
        for key in sorted({key for run in same for key in run.settings}, key=_telling_first):
            if _splits(same, keys, key):
                keys.append(key)
        for values, repeats in _by_values(same, keys).items():
            details = ", ".join(f"{_short(key)}={value}" for key, value in zip(keys, values, strict=True))
            name = one_line(f"{model} ({details})" if details else model, 200)
            named[f"{name} #{len(named) + 1}" if name in named else name] = repeats
    return dict(sorted(named.items()))


def _by_values(runs: Sequence[Run], keys: Sequence[str]) -> dict[tuple[str, ...], list[Run]]:
    return grouped(runs, lambda run: tuple(run.settings.get(key, "unset") for key in keys))


def _splits(runs: Sequence[Run], keys: Sequence[str], key: str) -> bool:
    """Whether `key` tells apart runs that `keys` do not."""
    if _under(key, _IGNORED) or _CLIENT_ONLY.fullmatch(key):
        return False
    parts = list(grouped(runs, lambda run: run.dataset).values()) if _under(key, _BY_DATASET) else [list(runs)]
    return any(len(_by_values(part, [*keys, key])) > len(_by_values(part, keys)) for part in parts)


def _telling_first(key: str) -> tuple[bool, bool, bool, str]:
    return key in ("source", "revision"), _under(key, _BY_DATASET), not key.endswith((".name", ".model")), key


def _short(key: str) -> str:
    return key.removeprefix("forecaster.").removeprefix("params.").removesuffix(".name")


def _under(key: str, prefixes: Sequence[str]) -> bool:
    return any(key == prefix or key.startswith(f"{prefix}.") for prefix in prefixes)


def _flatten(config: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    if isinstance(sources := config.get("events"), Mapping):  # which sources, before their details
        yield "events", "+".join(sorted(name for name, source in sources.items() if source is not None)) or "none"
    for key, value in leaves(config):
        yield key, value if isinstance(value, str) else json.dumps(value, default=str)


def _disagreement(runs: Sequence[Run], field: str) -> tuple[Run, Run] | None:
    return next(((runs[0], run) for run in runs if run.manifest[field] != runs[0].manifest[field]), None)


def _both(pair: tuple[Run, Run], field: str) -> str:
    return " and ".join(f"{run} has {run.manifest[field]}" for run in pair)
