"""The config keys of a model, the reply cache and the budget."""

import re
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, field_validator

from ..settings import Settings

# The client sets these, and the budget and the cache rest on them.
_OWN_FIELDS = {"model", "messages", "max_tokens", "max_completion_tokens", "temperature", "seed", "stream", "n"}


class LLMSettings(Settings):
    """One model. The defaults suit an OpenAI-compatible server; a preset lists what its provider does otherwise."""

    model_config = ConfigDict(hide_input_in_errors=True)  # a key pasted into the wrong field must not be echoed

    model: str | None = None
    base_url: str | None = None
    in_process: bool = False  # load `model` with transformers instead of calling `base_url`
    api_key_env: str | None = None  # the variable's name, never the key
    concurrency: int = Field(8, ge=1, le=1000)
    max_tokens: int = Field(8192, ge=1)
    temperature: float | None = Field(0.7, ge=0)  # of the roles that sample; the others ask for 0. None sends none.
    price_in: float | None = Field(None, ge=0)  # US dollars per million tokens
    price_out: float | None = Field(None, ge=0)
    timeout: float = Field(300, gt=0)  # seconds
    retries: int = Field(8, ge=0)
    backoff: float = Field(0.5, ge=0)  # seconds before the first retry; doubles each time
    repairs: int = Field(2, ge=0, le=5)
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    response_format: Literal["json_schema", "json_object", "none"] = "json_schema"
    send_seed: bool = True
    context_tokens: int | None = Field(None, ge=1)  # for a server that cuts a long prompt without a word
    extra_body: dict[str, Any] = Field(default_factory=dict)

    @field_validator("base_url")
    @classmethod
    def _is_plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("expected an address such as http://localhost:8000/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError("the address is saved with the run, so it can hold no password or query; use api_key_env")
        return url.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _is_variable_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("expected the name of an environment variable, such as OPENAI_API_KEY, and not the key")
        return name

    @field_validator("extra_body")
    @classmethod
    def _leaves_own_fields(cls, body: dict[str, Any]) -> dict[str, Any]:
        if taken := sorted(_OWN_FIELDS & set(body)):
            raise ValueError(f"the client sets {', '.join(taken)} itself; use the model's own config keys")
        return body

    def cost(self, tokens_in: int, tokens_out: int) -> float | None:
        """US dollars, or None without both prices."""
        if self.price_in is None or self.price_out is None:
            return None
        return (tokens_in * self.price_in + tokens_out * self.price_out) / 1e6


class CacheSettings(Settings):
    """`use` reads and writes, `none` does neither, and `only` stops the run at a miss."""

    dir: str | None = None
    mode: Literal["use", "none", "only"] = "use"

    @property
    def folder(self) -> Path:
        """`dir`, or the user's cache folder."""
        from platformdirs import user_cache_path

        return user_cache_path("tfrbench") if self.dir is None else Path(self.dir).expanduser()


class BudgetSettings(Settings):
    """Hard stops, shared by a sweep's jobs. None is no limit."""

    calls: int | None = Field(None, ge=0)
    tokens: int | None = Field(None, ge=0)
    usd: float | None = Field(None, ge=0)
