"""What a model answered, and how it is read. A reply is used whole or not at all: never padded or trimmed."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Shape = TypeVar("Shape", bound=BaseModel)

REJECTED = "rejected"  # our own finish reason: the prompt itself was turned away, so a repair can't help
LONGEST_FAULT = 400  # characters; it bounds what a repair adds to a prompt

_THINKING_ENDS = re.compile(r"</(?:think|thinking|thought)>")
_THINKING_STARTS = re.compile(r"\s*<(?:think|thinking|thought)>")
_OBJECT_STARTS = re.compile(r'\{\s*["}]')
_DECODER = json.JSONDecoder(strict=False)  # models put raw line breaks in strings


class InvalidReply(ValueError):
    """The model's fault: its reply can't be used."""


@dataclass(frozen=True, kw_only=True)
class Reply:
    """A raw reply, as the cache and `calls.jsonl` store it. `model` is the name or revision that answered."""

    text: str = ""
    thinking: str = ""
    refusal: str = ""
    finish_reason: str = "stop"
    model: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    tokens_estimated: bool = False  # the server gave no counts, so these are upper bounds
    temperature_refused: bool = False  # the model takes no temperature, so the request went without

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> "Reply":
        """Fields added by a later release are ignored. Raises ValueError if one that we know has the wrong type."""
        known = {field.name: stored.get(field.name, field.default) for field in fields(cls)}
        if "text" not in stored or any(type(known[field.name]) is not field.type for field in fields(cls)):
            raise ValueError("not a stored reply")
        return cls(**known)


def read_text(reply: Reply) -> str:
    """The reply without its thinking."""
    _check_whole(reply)
    text = _THINKING_ENDS.split(reply.text)[-1].strip()
    if not text or _THINKING_STARTS.match(text):
        raise InvalidReply("the reply was empty")
    return text


def read_object(reply: Reply, schema: type[Shape]) -> Shape:
    """The one object in the reply that fits `schema`, out of any thinking, code fence or prose around it."""
    _check_whole(reply)
    try:  # before any unwrapping, which would also cut at a tag inside one of the object's strings
        return schema.model_validate_json(reply.text, strict=True)
    except ValidationError:
        pass
    valid: list[Shape] = []
    fault = "the reply held no complete JSON object"
    for found in _objects(read_text(reply)):
        try:
            value = schema.model_validate_json(json.dumps(found), strict=True)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors()[:3])
            fault = f"the reply did not fit the schema ({'; '.join(faults)})"[:LONGEST_FAULT]
        else:
            valid.append(value)
    if not valid:
        raise InvalidReply(fault)
    if any(other != valid[0] for other in valid[1:]):
        raise InvalidReply("the reply held several different answers")
    return valid[0]


def _check_whole(reply: Reply) -> None:
    if reply.finish_reason == REJECTED:
        raise InvalidReply(f"the prompt was turned away: {reply.refusal}"[:LONGEST_FAULT])
    if reply.refusal or reply.finish_reason.lower().startswith(("content_filter", "refusal", "safety")):
        raise InvalidReply("the reply was a refusal")
    if reply.finish_reason.lower() in ("length", "max_tokens", "model_length"):
        raise InvalidReply("the reply was cut off at the token limit, max_tokens")


def _objects(text: str) -> Iterator[Any]:
    position = 0
    while start := _OBJECT_STARTS.search(text, position):
        try:
            found, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.start() + 1
        else:
            yield found
