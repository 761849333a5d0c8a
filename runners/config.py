"""The typed config. Hydra composes it, and it is checked here, once, before any work."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args
from urllib.parse import urlsplit

import yaml
from pydantic import AfterValidator, Field, JsonValue, ValidationError, model_validator

from tfrbench.data.settings import DatasetSettings
from tfrbench.errors import UserError
from tfrbench.events.settings import EventsSettings
from tfrbench.forecasters.custom import split_target
from tfrbench.judging.settings import JudgeSettings
from tfrbench.llm.settings import BudgetSettings, CacheSettings, LLMSettings
from tfrbench.protocol import Scoring
from tfrbench.protocol.reference import MAX_CANDIDATES, MAX_ROUNDS
from tfrbench.protocol.selection import Policy
from tfrbench.settings import Settings, leaves

ROLES = ("search", "hypotheses", "verify_assumptions", "reason", "forecast", "consistency", "diagnose", "summarize")
FAMILIES = ("analyst", "llm", "fixture")
Kind: TypeAlias = Literal["analyst", "naive", "seasonal_naive", "chronos", "timesfm", "llm", "custom", "predictions"]

_SECRET = re.compile(
    r"(^|[_-])(api[_-]?key|(access|api|auth|hf)[_-]token|secret|password)$|^(authorization|token)$", re.IGNORECASE
)


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())


def _absolute_target(target: str) -> str:
    if target in FAMILIES:
        return target
    source, name = split_target(target)
    return f"{_absolute(source)}:{name}" if source.endswith(".py") else target


# Paths are stored absolute, so that a run can be resumed or repeated from any folder.
Location = Annotated[str, AfterValidator(_absolute)]
Target = Annotated[str, AfterValidator(_absolute_target)]


class CallbacksSettings(Settings):
    """`name` fills each role that is None. A role is `analyst`, `llm` or `FILE.py:NAME`."""

    name: Literal["analyst", "llm", "fixture"] = "analyst"
    search: Target | None = None
    hypotheses: Target | None = None
    verify_assumptions: Target | None = None
    reason: Target | None = None
    forecast: Target | None = None
    consistency: Target | None = None
    diagnose: Target | None = None
    summarize: Target | None = None
    select: Target | None = None  # a function of the user's, in place of the selection policy

    def by_role(self) -> dict[str, str]:
        return {role: getattr(self, role) or self.name for role in ROLES}


class SelectionSettings(Settings):
    name: Policy = "mase_then_s"
    weight: float = Field(default=0.1, ge=0)


class ForecasterSettings(Settings):
    """One schema for all forecasters, so that they sweep together. `kind` is what runs; `name` is what tables show."""

    name: str = Field(default="analyst", min_length=1)
    kind: Kind | None = None  # None: the name
    model: str | None = None
    mode: Literal["reasoning", "direct", "events"] = "reasoning"
    function: Target | None = None
    params: dict[str, JsonValue] = Field(default_factory=dict)
    path: Location | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_agrees_with_kind(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        name = given.get("name", "analyst")
        kind = given.get("kind") or name
        if name in get_args(Kind) and name != kind:
            raise ValueError(
                f"the name {name} is another forecaster's, and {kind} would run; choose with forecaster=NAME"
            )
        return given | {"kind": kind}


class TrackingSettings(Settings):
    uri: str | None = None  # None: MLFLOW_TRACKING_URI, else SQLite under outputs/. `none` turns MLflow off.
    log_data: bool = False  # send data.parquet to MLflow too


class Config(Settings):
    protocol: Literal["reference", "heldout", "assisted"] = "reference"
    dataset: DatasetSettings = DatasetSettings()
    scoring: Scoring = "seasonal"
    events: EventsSettings = EventsSettings()
    seed: int = Field(default=0, ge=0, strict=True)
    limit: int | None = Field(default=None, ge=1, strict=True)
    device: Literal["cpu", "cuda"] = "cpu"

    callbacks: CallbacksSettings = CallbacksSettings()
    selection: SelectionSettings = SelectionSettings()
    max_rounds: int = Field(default=3, ge=1, le=MAX_ROUNDS, strict=True)
    candidates: int = Field(default=3, ge=1, le=MAX_CANDIDATES, strict=True)

    forecaster: ForecasterSettings = ForecasterSettings()
    judge: JudgeSettings = JudgeSettings()
    references: str | None = None

    llm: LLMSettings | None = None
    models: dict[str, LLMSettings] = Field(default_factory=dict)
    prompts: Location | None = None

    # None of these changes a result.
    workers: int = Field(default=1, ge=1, le=256, strict=True)
    data_dir: Location | None = None
    cache: CacheSettings = CacheSettings()
    budget: BudgetSettings = BudgetSettings()
    tracking: TrackingSettings = TrackingSettings()
    dry_run: bool = False

    def llm_roles(self) -> list[str]:
        """The roles that call a language model. A user's function may, once a model is chosen for it."""
        if self.protocol == "reference":
            sources = self.callbacks.by_role()
            own = [role for role, source in sources.items() if source not in FAMILIES and role in self.models]
            agent = bool(self.user_functions()) and self.llm is not None  # `ask_llm` asks as the forecaster
            return [role for role, source in sources.items() if source == "llm"] + own + ["forecaster"] * agent
        agent = self.forecaster.kind == "custom" and (self.llm is not None or "forecaster" in self.models)
        return ["forecaster"] * (agent or self.forecaster.kind == "llm") + ["judge"] * self.judge.uses_llm

    def user_functions(self) -> list[str]:
        if self.protocol == "reference":
            sources = [*self.callbacks.by_role().values(), self.callbacks.select]
        else:
            sources = [self.forecaster.function] if self.forecaster.kind == "custom" else []
        return [source for source in sources if source and source not in FAMILIES]

    def data_path(self) -> Path | None:
        return Path(self.data_dir) if self.data_dir else None

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, allow_unicode=True)

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with dotted keys set, checked again."""
        plain = self.model_dump(mode="json")
        for key, value in changes.items():
            *parents, last = key.split(".")
            section = plain
            for parent in parents:
                section = section.get(parent)  # type: ignore[assignment]
                if not isinstance(section, dict):
                    raise UserError(
                        f"{key} can't be set: this run has no {parent}. Choose one first, as {parent}=NAME."
                    )
            section[last] = value
        return self.checked(plain)

    @classmethod
    def checked(cls, plain: Mapping[str, Any]) -> Self:
        """The config, or a UserError that names each bad key."""
        refuse_secrets(plain)
        try:
            return cls.model_validate(plain)
        except ValidationError as error:
            faults = dict.fromkeys(_fault(detail, plain) for detail in error.errors())
            raise UserError("\n".join(faults)) from None


def unknown_key(key: str) -> str:
    """Say that there is no such key, and which was probably meant."""
    known = [name for name, _ in leaves(Config(llm=LLMSettings()).model_dump(mode="json"))]
    near = difflib.get_close_matches(key, [*known, *Config.model_fields], n=1, cutoff=0.75)
    mend = f"Did you mean {near[0]}?" if near else "`tfrbench --cfg job` lists the keys."
    return f"{key} is not a config key. {mend}"


def _fault(detail: Mapping[str, Any], plain: Any) -> str:
    parts = []
    for part in detail["loc"]:  # which also names the branches of a union
        if isinstance(plain, Mapping) and part in plain:
            parts.append(str(part))
            plain = plain[part]
    key = ".".join(parts)
    if detail["type"] == "extra_forbidden":
        return unknown_key(key)
    message = str(detail["msg"]).removeprefix("Value error, ").replace("Input should be", "expected")
    # A model's keys aren't echoed: an API key may have been pasted into one.
    unshown = isinstance(detail["input"], Mapping) or key.endswith(("api_key_env", "base_url"))
    return f"{key}: {message}" if unshown else f"{key}={detail['input']}: {message}"


def refuse_secrets(plain: Mapping[str, Any]) -> None:
    """The config is stored and logged whole, so a secret must never enter it."""
    for key, value in leaves(plain):
        if isinstance(value, str) and (_SECRET.search(key.rpartition(".")[2]) or has_password(value)):
            place = "MLFLOW_TRACKING_URI" if key == "tracking.uri" else "an environment variable, read where it is used"
            raise UserError(f"{key} holds a secret, and the config is stored and logged. Put it in {place}.")


def has_password(address: str) -> bool:
    try:
        return bool(urlsplit(address).password)
    except ValueError:
        return False
