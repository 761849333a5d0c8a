"""The way for a user's own agent to call the run's model."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, overload

from pydantic import BaseModel

Shape = TypeVar("Shape", bound=BaseModel)
Prompt = str | Sequence[Mapping[str, str]]


@overload
def ask_llm(prompt: Prompt, schema: None = None, *, sample: bool = ..., repeat: int = ..., role: str = ...) -> str: ...
@overload
def ask_llm(
    prompt: Prompt, schema: type[Shape], *, sample: bool = ..., repeat: int = ..., role: str = ...
) -> Shape: ...
def ask_llm(
    prompt: Prompt,
    schema: type[BaseModel] | None = None,
    *,
    sample: bool = False,
    repeat: int = 0,
    role: str = "forecaster",
) -> Any:
    """Ask the run's model, through its cache, budget, retries and `calls.jsonl`.

    `prompt` is text, or a list of `{"role": ..., "content": text}` messages. The reply is text, or an instance of
    `schema`, a pydantic model. The temperature is 0 unless `sample`. The same question gets the same reply unless
    `repeat` differs. `role` chooses among `models.*`, and names the call in the log.

    Raises ValueError if the reply is still unusable after the repairs. Any other failure of the call, such as a spent
    budget, leaves the window for `resume`, even if you catch it.
    """
    from .session import CURRENT

    current = CURRENT.get()
    if current is None:
        raise RuntimeError(
            "ask_llm works only inside a function that a run has called, with a model: add llm=PRESET llm.model=NAME. "
            "In a thread of your own, call it through contextvars.copy_context().run."
        )
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else list(prompt)
    if not messages or not all(map(_is_message, messages)):
        raise TypeError('ask_llm takes text, or a list of {"role": text, "content": text} messages')
    if schema is not None and not (isinstance(schema, type) and issubclass(schema, BaseModel)):
        raise TypeError(f"the schema is {schema!r}; expected a subclass of pydantic.BaseModel, or None for text")
    return current.session.chat(role, messages, schema, repeat=int(repeat), sample=sample)


def _is_message(message: object) -> bool:
    return isinstance(message, Mapping) and all(isinstance(message.get(field), str) for field in ("role", "content"))
