"""The user's words as Hydra overrides, and Hydra's objections in the user's words."""

import difflib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from tfrbench.errors import UserError
from tfrbench.llm.settings import LLMSettings

from .config import Config, unknown_key

CONFIG_MODULE = "tfrbench.conf"
BUILT_IN = Path(str(files(CONFIG_MODULE)))

_FREE_KEYS = re.compile(r"(forecaster\.params|(llm|models\.\w+)\.extra_body)(\.|=)")


def register_schemas() -> None:
    """Give Hydra every key with its default, so that a group's YAML lists only what differs."""
    schema = Config().model_dump(mode="json")
    schema["forecaster"]["kind"] = None
    ConfigStore.instance().store("schema", schema)
    ConfigStore.instance().store("schema", LLMSettings().model_dump(mode="json"), group="llm")


def tidied(word: str) -> str:
    """Add what Hydra demands and nobody means to leave out: `+` for a new key, and quotes around text."""
    if word.startswith("experiment="):
        word = f"+{word}"
    elif _FREE_KEYS.match(word):
        word = f"++{word}"
    key, _, value = word.partition("=")
    if value and not value.startswith(("[", "{", "'", '"')) and not re.match(r"(range|glob|choice|int|str)\(", value):
        try:
            OverridesParser.create().parse_override(word)
        except HydraException:
            return f"{key}={QuotedString(value, Quote.single).with_quotes()}"
    return word


def parsed(words: Sequence[str]) -> list[Override]:
    with explained():
        return OverridesParser.create().parse_overrides([tidied(word) for word in words])


def key_of(override: Override) -> str:
    return override.key_or_group + (f"@{override.package}" if override.package else "")


def is_choice(override: Override) -> bool:
    """Whether it picks one of a group's files, rather than setting a value."""
    return (BUILT_IN / override.key_or_group).is_dir()


def composed(words: Sequence[str]) -> dict[str, Any]:
    """The plain config for these overrides, outside a Hydra app."""
    register_schemas()
    with explained(), initialize_config_module(CONFIG_MODULE, version_base="1.3"):
        return resolved(compose("config", [tidied(word) for word in words]))


def resolved(config: DictConfig) -> dict[str, Any]:
    with explained():
        plain: dict[str, Any] = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)  # type: ignore[assignment]
    return plain


def check_config_dir(folder: Path) -> None:
    """Hydra would pass over a file that is named like a built-in one, without a word."""
    if not folder.is_dir():
        raise UserError(
            f"--config-dir {folder} is not a folder. Give the one that holds your groups, such as dataset/."
        )
    for file in sorted(folder.rglob("*.yaml")):
        if (BUILT_IN / file.relative_to(folder)).exists():
            raise UserError(f"{file} is named like a built-in file, so it would be ignored. Give it another name.")


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, MissingConfigException) as error:
        raise UserError(_explanation(error)) from None


def _explanation(error: Exception) -> str:
    message = str(error)
    if isinstance(error, MissingConfigException):
        return _no_such_choice(error)
    if isinstance(error, OverrideParseException):
        return (
            f"can't read {error.override!r}. Write KEY=VALUE. For Hydra, quote a list as 'KEY=[a,b]', "
            "and text with special characters as \"KEY='text'\"."
        )
    if found := re.match(r"Ambiguous value for argument '(.*?)=(.*)'", message):
        key, value = found[1].lstrip("+"), found[2]
        return f"{key} has several values. Add -m to sweep them, or write '{key}=[{value}]' or \"{key}='{value}'\"."
    if found := re.match(r"(?:Could not override|Error merging override) '?\+*([\w.@/]+)", message):
        return _no_such_key(found[1])
    return " ".join(line.strip() for line in message.partition("Config search path")[0].splitlines() if line.strip())


def _no_such_choice(error: MissingConfigException) -> str:
    group, _, name = str(error.missing_cfg_file).rpartition("/")
    if (group, name.startswith("submitit")) == ("hydra/launcher", True):
        return f"{group}={name} needs Hydra's submitit launcher. Install tfrbench with its extra: '.[cluster]'."
    options = [option for option in error.options or () if option != "schema"]
    if not options:
        return f"there is no config file {error.missing_cfg_file}.yaml. Add --config-dir with the folder that holds it."
    near = difflib.get_close_matches(name, options, n=1)
    hint = f" Did you mean {near[0]}?" if near else ""
    if group == "dataset" and not near:
        hint = " For your own data, write dataset=file dataset.path=FILE."
    return f"{group}={name} is not a choice.{hint} The choices are {', '.join(options)}."


def _no_such_key(key: str) -> str:
    parts = key.split(".")
    if parts[0] == "events" and len(parts) == 3 and (BUILT_IN / "events" / f"{parts[1]}.yaml").exists():
        return f"{key} can't be set. It needs events={parts[1]}; `tfrbench events={parts[1]} --cfg job` lists its keys."
    if parts[-1] in LLMSettings.model_fields and parts[0] in ("llm", "models"):
        choice = "llm=PRESET" if parts[0] == "llm" else f"llm@models.{parts[1]}=PRESET"
        return f"{key} needs a provider. Add {choice}, where PRESET is openai, ollama, local or another of --help's."
    return unknown_key(key)
