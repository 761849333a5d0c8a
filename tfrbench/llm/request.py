"""A request to a model: its body, its name in the cache, and the most that it can use."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from .schemas import JsonSchema, is_strict
from .settings import LLMSettings

Messages = Sequence[Mapping[str, str]]

_FRAMING = 64  # tokens allowed for each message's share of a chat template


class Draw(NamedTuple):
    """What tells apart requests with one prompt. Without it, a round's candidates would all be the first."""

    seed: int
    round: int
    candidate: int
    repeat: int
    attempt: int  # 1, and then the repairs
    window_attempt: int  # 0, and more each time that a failed window is tried again


@dataclass(frozen=True)
class Request:
    settings: LLMSettings
    messages: Messages
    schema: JsonSchema | None
    sample: bool
    draw: Draw

    @cached_property
    def body(self) -> dict[str, Any]:
        """The chat completion request, as it is sent."""
        settings = self.settings
        body: dict[str, Any] = {
            "model": settings.model,
            "messages": [dict(message) for message in self.messages],
            settings.max_tokens_field: settings.max_tokens,
        }
        if settings.temperature is not None:
            body["temperature"] = settings.temperature if self.sample else 0.0
        if settings.send_seed:
            body["seed"] = int(_digest(self.draw)[:8], 16) >> 1  # 31 bits, which every server takes
        if self.schema is not None and settings.response_format == "json_schema":
            shape = {"name": "reply", "schema": self.schema, "strict": is_strict(self.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        elif self.schema is not None and settings.response_format == "json_object":
            body["response_format"] = {"type": "json_object"}
        return body | settings.extra_body

    @property
    def endpoint(self) -> str:
        return "local" if self.settings.in_process else str(self.settings.base_url)

    @cached_property
    def key(self) -> str:
        """Part of the cache's stored format: changing it loses every user's cache."""
        return _digest({"endpoint": self.endpoint, "request": self.body, **self.draw._asdict()})

    @property
    def most_tokens_in(self) -> int:
        """No tokenizer is at hand for a remote model, but no token is shorter than a byte."""
        texts = [message["content"] for message in self.messages]
        if "response_format" in self.body:  # some providers bill the schema as part of the prompt
            texts.append(json.dumps(self.body["response_format"]))
        return sum(len(text.encode(errors="replace")) + _FRAMING for text in texts)

    @property
    def likely_tokens_in(self) -> int:
        """Open models mostly spend a token on each digit or sign, and on about four letters."""
        text = "".join(message["content"] for message in self.messages)
        letters = sum(character.isalpha() or character == " " for character in text)
        return len(text) - letters + letters // 4


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
