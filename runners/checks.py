"""What a well-typed config can still get wrong: keys that don't go together, and overrides with no effect."""

from collections.abc import Iterable
from pathlib import Path

from tfrbench.errors import UserError
from tfrbench.runs import tracking

from .config import FAMILIES, ROLES, Config, has_password
from .locate import find_run

_FORECASTERS_OF = {
    "forecaster.function": ("custom",),
    "forecaster.path": ("predictions",),
    "forecaster.mode": ("llm",),
    "forecaster.model": ("chronos", "timesfm", "llm"),
    "forecaster.params": ("custom", "chronos", "timesfm", "predictions"),
}
TAKES_REASONING = ("analyst", "llm", "custom")


def ignored_overrides(config: Config, keys: Iterable[str]) -> list[str]:
    """A sentence for each overridden key that this run would not use."""
    return [f"{key} has no effect {why}." for key in dict.fromkeys(keys) if (why := _why_ignored(config, key))]


def _why_ignored(config: Config, key: str) -> str | None:
    parts = key.rpartition("@")[2].split(".")
    group, pair = parts[0], ".".join(parts[:2])
    roles = config.llm_roles()
    if config.protocol == "reference":
        if group in ("forecaster", "judge", "references"):
            return "with protocol=reference, which builds references. Add protocol=heldout to evaluate a forecaster"
        if group == "selection" and config.callbacks.select:
            return "when callbacks.select picks the candidate. Drop one of them"
        if pair == "selection.weight" and config.selection.name != "weighted":
            return "without selection=weighted. Add that"
    elif group in ("callbacks", "selection", "max_rounds", "candidates"):
        return f"with protocol={config.protocol}, which calls a forecaster once. Drop it, or use protocol=reference"
    elif pair in _FORECASTERS_OF and config.forecaster.kind not in _FORECASTERS_OF[pair]:
        return f"with forecaster={config.forecaster.kind}. It is for forecaster={' or '.join(_FORECASTERS_OF[pair])}"
    elif pair == "judge.repeats" and config.judge.name != "llm":
        return "without judge=llm. Add that"
    elif pair == "judge.extractor" and config.judge.name != "claims":
        return "without judge=claims. Drop it"
    if group == "models" and len(parts) > 1 and parts[1] not in roles:
        return f"since the role {parts[1]} calls no language model in this run. Drop it"
    if group in ("llm", "budget", "prompts") and not roles:
        mend = "callbacks=llm" if config.protocol == "reference" else "forecaster=llm"
        return f"since nothing in this run calls a language model. Add {mend}"
    if group == "llm" and roles == ["judge"]:
        return "since only the judge calls a language model, and its model is chosen as llm@models.judge=PRESET"
    return None


def settled(config: Config) -> Config:
    """The config with its keys checked against each other, and with every location made absolute."""
    _check_combination(config)
    if config.device == "cuda":
        _check_cuda()
    uri = tracking.resolve_uri(config.tracking.uri)
    changes: dict[str, object] = {"tracking.uri": None if has_password(uri) else uri}
    if config.references:
        changes["references"] = str(find_run(config.references, uri).path)
    paths = {"cache.dir": config.cache.dir, "events.file.path": config.events.file and config.events.file.path}
    if config.dataset.source not in ("bundled", "download"):  # theirs lie in the package, or under data_dir
        paths["dataset.path"] = config.dataset.path
    # A model is a name on the hub, unless there is a folder of that name.
    models = {f"models.{role}.model": llm.model for role, llm in config.models.items()}
    models |= {"llm.model": config.llm.model if config.llm else None, "forecaster.model": config.forecaster.model}
    paths |= {key: model for key, model in models.items() if model and Path(model, "config.json").expanduser().exists()}
    changes |= {key: str(Path(path).expanduser().absolute()) for key, path in paths.items() if path}
    return config.changed(changes)


def _check_combination(config: Config) -> None:
    if unknown := set(config.models) - {*ROLES, "forecaster", "judge"}:
        raise UserError(f"models.{min(unknown)} is no role. The roles are {', '.join(ROLES)}, forecaster and judge.")
    if config.protocol == "reference":
        if config.callbacks.select in FAMILIES:
            raise UserError("callbacks.select takes FILE.py:NAME. For a built-in policy, use selection=NAME.")
        on_fixture = (config.dataset.source, config.dataset.name) == ("bundled", "fixture")
        if "fixture" in config.callbacks.by_role().values() and not on_fixture:
            raise UserError("callbacks=fixture runs on its own authored line. Drop dataset=, or use callbacks=analyst.")
        return
    forecaster = config.forecaster
    if forecaster.kind == "custom" and forecaster.function in (None, *FAMILIES):
        raise UserError("forecaster=custom needs your function. Add forecaster.function=FILE.py:NAME.")
    if forecaster.kind == "predictions" and not forecaster.path:
        raise UserError("forecaster=predictions needs the forecasts. Add forecaster.path=FILE.")
    if config.protocol == "assisted":
        if not config.references:
            raise UserError("protocol=assisted needs references. Add references=RUN, a run of protocol=reference.")
        if forecaster.kind not in TAKES_REASONING:
            raise UserError(
                f"forecaster={forecaster.kind} can't read a reference. "
                f"With protocol=assisted, use forecaster={', '.join(TAKES_REASONING)}."
            )
    elif config.references and config.judge.name != "llm":
        raise UserError(
            "references were picked by outcome, so protocol=heldout gives them to no forecaster. "
            "Use protocol=assisted for that, or add judge=llm to show them to the judge alone."
        )
    if config.judge.uses_llm and "judge" not in config.models:
        raise UserError(
            "the judge's model is never chosen for you, lest a model grade itself unnoticed. "
            "Add llm@models.judge=PRESET models.judge.model=NAME."
        )


def _check_cuda() -> None:
    import torch

    if not torch.cuda.is_available():
        cause = "finds no GPU" if torch.version.cuda else "was built without CUDA"
        raise UserError(
            f"device=cuda, but torch {torch.__version__} {cause}. "
            "Use device=cpu, or a CUDA build of torch on a machine with a GPU."
        )
