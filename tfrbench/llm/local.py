"""A Hugging Face chat model in this process, with decoding constrained to the reply's schema."""

import hashlib
import threading
from pathlib import Path
from typing import Any

from ..protocol import RunStopped
from .concurrency import Stop
from .grammar import grammar
from .replies import REJECTED, Reply
from .request import Request
from .settings import LLMSettings


class LocalModel:
    """The weights are loaded by the first call that the cache can't answer."""

    def __init__(self, settings: LLMSettings, name: str, device: str, stop: Stop) -> None:
        self._settings, self._name, self._device, self._stop = settings, name, device, stop
        self._turn = threading.Semaphore()
        self._loaded: tuple[Any, Any, Any] | None = None
        self._folder = Path(str(settings.model)).expanduser()
        try:
            self._revision = _folder_revision(self._folder) if self._folder.is_dir() else _hub_revision(settings)
        except Exception as error:  # the hub's client raises many kinds
            raise self._unusable(error) from error

    def cache_key(self, request: Request) -> str:
        """New weights under an old name must not get the old replies, nor one device those of another."""
        return hashlib.sha256(f"{request.key}@{self._revision}@{self._device}".encode()).hexdigest()

    def close(self) -> None:
        self._loaded = None

    def complete(self, request: Request) -> Reply:
        import torch

        with self._stop.holding(self._turn), torch.inference_mode():
            self._loaded = self._loaded or self._load()
            try:
                return self._generate(request, *self._loaded)
            except torch.OutOfMemoryError as error:
                raise RunStopped(
                    f"{self._settings.model} ran out of memory on {self._device}. "
                    f"Use a smaller {self._name}.model, or lower dataset.context."
                ) from error

    def _generate(self, request: Request, model: Any, tokenizer: Any, vocabulary: Any) -> Reply:
        import torch
        from llguidance import LLMatcher

        prompt = tokenizer.apply_chat_template(request.body["messages"], add_generation_prompt=True, return_dict=False)
        context = getattr(model.config.get_text_config(), "max_position_embeddings", None) or float("inf")
        room = int(min(self._settings.max_tokens, context - len(prompt)))
        if room < 1:
            refusal = f"it has {len(prompt)} tokens, and the model's context {context}; lower dataset.context"
            return Reply(finish_reason=REJECTED, refusal=refusal, model=self._revision)
        matcher = None
        if request.schema is not None and self._settings.response_format != "none":
            matcher = LLMatcher(vocabulary, grammar(request.schema, room), log_level=0)
            if matcher.is_error():
                raise RunStopped(f"Decoding can't be constrained to this schema: {matcher.get_error()}")

        temperature = request.body.get("temperature", 1.0 if request.sample else 0.0)
        generator = torch.Generator().manual_seed(int(request.key[:15], 16))
        written: list[int] = []
        unread, memory, finished = prompt, None, False
        while not finished and len(written) < room:
            self._stop.check()
            ids = torch.tensor([unread], device=self._device)
            output = model(input_ids=ids, cache=memory, use_cache=True, logits_to_keep=1)
            logits, memory = output.logits[0, -1].float().cpu(), output.cache
            if matcher is not None:
                allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
                logits = logits.masked_fill(allowed[: len(logits)] == 0, -torch.inf)
            if temperature:
                token = int(torch.multinomial((logits / temperature).softmax(-1), 1, generator=generator))
            else:
                token = int(logits.argmax())
            if token in _ends(model, tokenizer):
                finished = True
                break
            unread = [token]
            if matcher is not None:
                matcher.consume_token(token)
                forced = matcher.compute_ff_tokens()[: room - len(written) - 1]  # these need no pass of their own
                matcher.consume_tokens(forced)
                unread, finished = [token, *forced], matcher.is_stopped()
            written += unread
        return Reply(
            text=tokenizer.decode(written, clean_up_tokenization_spaces=False),
            finish_reason="stop" if finished else "length",
            model=self._revision,
            tokens_in=len(prompt),
            tokens_out=len(written),
        )

    def _load(self) -> tuple[Any, Any, Any]:
        import torch
        from llguidance.hf import from_tokenizer
        from transformers import AutoModelForCausalLM, AutoTokenizer
        from transformers.utils import logging

        if self._device.startswith("cuda") and not torch.cuda.is_available():
            raise RunStopped(f"device={self._device}, but PyTorch finds no GPU. Use device=cpu.")
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        source, revision = (self._folder, None) if self._folder.is_dir() else (self._settings.model, self._revision)
        try:
            tokenizer: Any = AutoTokenizer.from_pretrained(str(source), revision=revision, trust_remote_code=False)
            if not tokenizer.chat_template:
                raise ValueError("it has no chat template, so it is no chat model")
            dtype = torch.float32 if self._device == "cpu" else "auto"  # half precision is slow on most CPUs
            model: Any = AutoModelForCausalLM.from_pretrained(
                str(source), revision=revision, dtype=dtype, trust_remote_code=False
            )
            size = max(model.config.get_text_config().vocab_size, len(tokenizer))
            return model.to(self._device).eval(), tokenizer, from_tokenizer(tokenizer, n_vocab=size)
        except Exception as error:
            raise self._unusable(error) from error

    def _unusable(self, error: Exception) -> RunStopped:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        return RunStopped(
            f"{self._name}.model={self._settings.model} can't be loaded ({cause}). "
            "Give the name of a chat model on the Hugging Face Hub, or a folder that holds one."
        )


def _ends(model: Any, tokenizer: Any) -> list[int]:
    ends = model.generation_config.eos_token_id
    return [tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]


def _hub_revision(settings: LLMSettings) -> str:
    """The commit on this machine if there is one: a model isn't updated in the middle of a study, nor the hub asked."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    name = str(settings.model)
    path = try_to_load_from_cache(name, "config.json")
    return Path(path if isinstance(path, str) else hf_hub_download(name, "config.json")).parent.name


def _folder_revision(folder: Path) -> str:
    """From names, sizes and times, because hashing gigabytes of weights would slow every start."""
    files = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in folder.iterdir() if path.is_file()]
    return "files-" + hashlib.sha256(repr(sorted(files)).encode()).hexdigest()[:16]
