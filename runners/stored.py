"""A stored run's config and windows, and how today's inputs differ from those it had."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from functools import reduce
from pathlib import Path
from typing import Any

from tfrbench.data.series import Dataset
from tfrbench.errors import UserError
from tfrbench.runs.folder import RunFolder
from tfrbench.runs.stored_data import fingerprint, stored_window
from tfrbench.settings import leaves

from .config import Config
from .manifest import input_hashes, source_hashes, versions
from .overrides import composed, is_choice, key_of, parsed
from .plan import Plan, make_plan
from .runner import Runner

_OF_A_MODEL = ("concurrency", "timeout", "retries", "backoff", "api_key_env", "price_in", "price_out")
# Keys that change no result. Files may have moved: what they hold is checked against the manifest.
OPERATIONAL = (
    *("budget.*", "cache.*", "tracking.*", "workers"),
    *("data_dir", "dataset.path", "events.file.path", "forecaster.path", "references"),
    *(f"{model}.{key}" for model in ("llm", "models.*") for key in _OF_A_MODEL),
)
MOVED_CODE = ("forecaster.function", "callbacks.*", "prompts")


def stored_config(run: RunFolder, overrides: Sequence[str] = (), allowed: Sequence[str] = OPERATIONAL) -> Config:
    """The run's config with `overrides`, whose keys must match the `allowed` patterns."""
    config, given = Config.checked(run.config()), parsed(overrides)
    for key in map(key_of, given):
        if not any(fnmatch(key, pattern) for pattern in allowed):
            raise UserError(
                f"{key} can't be changed here, since the run would no longer be the same one. Start a new run for "
                f"that. These can: {', '.join(pattern for pattern in allowed if not pattern.startswith('models.*'))}."
            )
    if any(one.is_sweep_override() for one in given):
        raise UserError("a verb takes one value for each key. Run it once for each.")
    stored = dict(leaves(config.model_dump()))
    for one in given:
        key, was = key_of(one), stored.get(key_of(one))
        if key.startswith(("callbacks.", "forecaster.function")) and Path(str(was)).name != Path(str(one.value())).name:
            raise UserError(f"{key} can only follow a file that has moved, and it was {was}. Start a new run.")
    choices = [one for one in given if is_choice(one)]
    fresh = composed([str(one.input_line) for one in choices]) if choices else {}
    changes: dict[str, Any] = {}
    for one in choices:
        place = one.package or one.key_or_group
        changes[place] = reduce(dict.__getitem__, place.split("."), fresh)
    changes |= {one.key_or_group: one.value() for one in given if not is_choice(one)}
    return config.changed(changes) if changes else config


def stored_plan(run: RunFolder, config: Config) -> Plan:
    """The windows of that run, read anew."""
    manifest = run.manifest()
    if not manifest["forecasts_from"]:
        return make_plan(config)
    has_them_all = manifest["status"] == "finished"
    return plan_from_forecasts(run if has_them_all else RunFolder.open(manifest["forecasts_from"]), config)


def plan_from_forecasts(run: RunFolder, config: Config) -> Plan:
    """The run's own windows and forecasts, with no need of the files that it read."""
    series, fill = run.series(), config.dataset.missing == "fill"
    order = {name: place for place, name in enumerate(series)}
    windows = [stored_window(record, series, fill) for record in run.records()]
    windows.sort(key=lambda window: (order[window.series.id], window.split))
    return Plan(config, Dataset(run.manifest()["dataset"], tuple(windows)), forecasts_from=run)


def changed_inputs(run: RunFolder, plan: Plan) -> list[str]:
    manifest = run.manifest()
    changed = ["the data"] * (fingerprint(plan.dataset.windows) != manifest["data_fingerprint"])
    return changed + _differing(manifest["input_hashes"], input_hashes(plan.config))


def same_inputs(run: RunFolder, plan: Plan) -> None:
    if changed := changed_inputs(run, plan):
        raise UserError(
            f"{' and '.join(changed)} changed since this run began. "
            "Restore what it read (data.parquet has its series), or start a new run."
        )


def changed_code(run: RunFolder, config: Config, runner: Runner) -> Iterator[str]:
    """A note for each change of code or model under a run that goes on."""
    manifest = run.manifest()
    revisions = {name: manifest["model_revisions"].get(name) for name in runner.revisions}
    changes = [
        *_differing(by_file_name(manifest["source_hashes"]), by_file_name(source_hashes(config))),
        *_differing(manifest["versions"], versions()),
        *_differing(revisions, runner.revisions),
    ]
    if changes:
        yield f"Resumed after a change to {', '.join(changes)}: earlier and later windows may not be alike."


def by_file_name(hashes: dict[str, str]) -> dict[str, str]:
    """A file that has only moved has not changed."""
    named: dict[str, str] = {}
    for file, content in hashes.items():
        named[Path(file).name] = named.get(Path(file).name, "") + content
    return named


def _differing(then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return [key for key in then | now if then.get(key) != now.get(key)]
