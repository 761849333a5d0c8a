"""A run's use of language models. A call is answered by the run's own log, a replay, the cache or a model."""

import json
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar
from weakref import WeakValueDictionary

from pydantic import BaseModel

from ..errors import UserError
from ..protocol import Interruption, RunStopped
from .budget import Ledger
from .cache import ReplyCache
from .calls import CallLog, Source, call_record
from .client import Client, missing_key
from .concurrency import Item, Result, Stop, parallel_map
from .dry_run import Estimate, Tally
from .remote import without_key
from .replies import LONGEST_FAULT, REJECTED, InvalidReply, Reply, read_object, read_text
from .request import Draw, Messages, Request
from .schemas import json_schema
from .settings import BudgetSettings, CacheSettings, LLMSettings
from .templates import Templates

Shape = TypeVar("Shape", bound=BaseModel)


@dataclass(frozen=True)
class Scope:
    """The window that calls are being made for."""

    session: "Session"
    window: str | None = None
    attempt: int = 0
    interruptions: list[Interruption] = field(default_factory=list)


CURRENT: ContextVar[Scope | None] = ContextVar("tfrbench_window", default=None)


class Session:
    """One for each run, and safe to share between threads. `models` gives a role a model other than `default`.

    Calls already in `calls_path` (a resumed run) or in `replay_path` (a rerun) are answered from there, and are not
    billed again. Sessions with one `ledger_path` share one budget. A dry session makes no call and writes nothing.
    """

    def __init__(
        self,
        *,
        default: LLMSettings | None,
        models: Mapping[str, LLMSettings],
        cache: CacheSettings,
        budget: BudgetSettings,
        seed: int,
        device: str,
        calls_path: Path | None,
        ledger_path: Path,
        prompts_dir: Path | None = None,
        replay_path: Path | None = None,
        dry_run: bool = False,
    ) -> None:
        self.dry_run = dry_run
        self._default, self._models, self._budget = default, dict(models), budget
        self._seed, self._device = seed, device
        self._templates = Templates(prompts_dir)
        self._cache = None if cache.mode == "none" else ReplyCache(cache.folder)
        self._cache_only = cache.mode == "only"
        self._calls = CallLog(calls_path)
        self._replay = None if replay_path is None else CallLog(replay_path)
        self._tally = Tally()
        self._stop = Stop()
        self._ledger = Ledger(budget, ledger_path, self._stop)
        self._lock = threading.Lock()
        self._clients: dict[str, Client] = {}
        self._slots: dict[str | None, threading.Semaphore] = {}
        self._being_asked: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop("The run has ended.")
        for client in list(self._clients.values()):
            client.close()
        self._ledger.close()

    @property
    def concurrency(self) -> int:
        """How many windows to run at once."""
        return max((settings.concurrency for settings in self._configured()), default=1)

    @property
    def stock_prompts(self) -> bool:
        return self._templates.stock

    def settings(self, role: str) -> LLMSettings:
        """The model of `role`. Raises UserError if it has none, or one that is not fully named."""
        settings, name = self._models.get(role, self._default), self._name(role)
        if settings is None:
            raise UserError(
                f"The {role} role needs a model. Choose a preset and a model, as in llm=openai llm.model=NAME, "
                "or run one on this machine with llm=local."
            )
        if not settings.model:
            raise UserError(f"{name}.model is not set. Name the model for the {role} role, as in {name}.model=NAME.")
        if not settings.in_process and not settings.base_url:
            raise UserError(f"{name}.base_url is not set. Give the server's address, or choose a preset.")
        if self._budget.usd is not None and settings.cost(0, 0) is None:
            raise UserError(
                f"budget.usd needs the prices of {settings.model}. Set {name}.price_in and {name}.price_out, "
                "in US dollars per million tokens (0 for a model that costs nothing)."
            )
        return settings

    def check(self, roles: Iterable[str]) -> None:
        """Raise UserError, before any work, for whatever would stop the first call of one of `roles`."""
        chosen = [(self.settings(role), self._name(role)) for role in roles]
        if not chosen or self.dry_run or self._cache_only or self._replay is not None:
            return
        for settings, name in chosen:
            if fault := missing_key(settings, name):
                raise UserError(fault)
        if self._cache is not None:
            try:
                self._cache.folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=self._cache.folder).close()
            except OSError as error:
                raise UserError(f"The cache can't be written ({error}). Set cache.dir, or cache.mode=none.") from None

    @contextmanager
    def window(self, window_id: str, attempt: int = 0) -> Iterator[None]:
        """Calls made inside, a user's `ask_llm` among them, belong to this window. No model sees its id.

        A higher `attempt` asks everything anew. A resumed run and a rerun go on from the last attempt in their log.
        """
        log = self._calls if self._replay is None else self._replay
        scope = Scope(self, window_id, max(attempt, log.last_attempt(window_id)))
        token = CURRENT.set(scope)
        try:
            yield
        finally:
            CURRENT.reset(token)
        if scope.interruptions:  # a user's `except Exception` must not turn a spent budget into a scored fallback
            raise scope.interruptions[0]

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """A parallel map that keeps the order and the current window, and may be nested."""
        return parallel_map(function, items, 1 if self.dry_run else self.concurrency)

    def stop(self, reason: str = "The run was interrupted.") -> None:
        """Make waiting and new calls raise RunStopped. A reply already on its way is still logged."""
        self._stop.set(reason)

    def usage(self) -> dict[str, float]:
        """Metrics over all of `calls_path`; empty if there was no call."""
        return self._calls.usage()

    def revisions(self) -> dict[str, str]:
        """For each model asked, the name that its server gave, or the revision of its weights."""
        return self._calls.revisions()

    def estimate(self) -> Estimate:
        """What a dry session has been asked so far."""
        return self._tally.estimate

    def ask(
        self,
        role: str,
        template: str,
        schema: type[Shape],
        variables: Mapping[str, Any],
        *,
        round: int = 0,
        candidate: int = 0,
        repeat: int = 0,
        sample: bool = False,
    ) -> Shape:
        """Fill in `template`, and return the reply of `role`'s model. The temperature is 0 unless `sample`.

        The same question gets the same reply unless `round`, `candidate` or `repeat` differs.
        Raises InvalidReply if the repairs don't help, and WindowUnfinished or RunStopped if there is no reply.
        """
        with self._stopping():
            task = self._templates.render(template, variables)
            messages = [{"role": "user", "content": self._templates.render("frame", {"task": task})}]
        reply: Shape = self.chat(role, messages, schema, round=round, candidate=candidate, repeat=repeat, sample=sample)
        return reply

    def chat(
        self,
        role: str,
        messages: Messages,
        schema: type[BaseModel] | None,
        *,
        round: int = 0,
        candidate: int = 0,
        repeat: int = 0,
        sample: bool = False,
    ) -> Any:
        """`ask` with ready-made messages. Without a `schema` the reply is text."""
        read: Callable[[Reply], Any] = read_text if schema is None else partial(read_object, schema=schema)
        shape = None if schema is None else json_schema(schema)
        with self._stopping() as scope:
            settings = self.settings(role)
            if shape is not None:  # in the prompt too, because many servers ignore `response_format`
                messages = _with_note(messages, self._templates.render("schema", {"schema": json.dumps(shape)}))
            asked = messages
            for attempt in range(1, settings.repairs + 2):
                draw = Draw(self._seed, round, candidate, repeat, attempt, scope.attempt)
                request = Request(settings, asked, shape, sample, draw)
                if self.dry_run:
                    repair = self._templates.render("repair", {"fault": "x" * LONGEST_FAULT, "attempt": attempt})
                    return read(self._tally.answer(role, request, len(repair.encode()) + 2))
                reply = self._answer(scope.window, role, request, read)
                try:
                    return read(reply)
                except InvalidReply as error:
                    fault = str(error)
                if reply.finish_reason == REJECTED:
                    raise InvalidReply(fault)
                # The fault is about the reply's form alone: nothing here has seen the outcome.
                asked = _with_note(messages, self._templates.render("repair", {"fault": fault, "attempt": attempt + 1}))
        raise InvalidReply(f"{fault} (attempt {attempt} of {attempt})")

    def _answer(self, window: str | None, role: str, request: Request, read: Callable[[Reply], Any]) -> Reply:
        with self._lock:
            turn = self._being_asked.setdefault(request.key, threading.Semaphore())
        with self._stop.holding(turn):  # of two equal requests, the second waits and finds the first's reply
            if reply := self._calls.get((window, role, request.key)):
                return reply
            started = time.monotonic()
            with self._fetched(window, role, request) as (reply, source, retries):
                try:
                    read(reply)
                    fault = None
                except InvalidReply as error:
                    fault = str(error)
                seconds = time.monotonic() - started
                record = call_record(
                    window, role, request, reply, fault=fault, source=source, retries=retries, seconds=seconds
                )
                self._calls.add(without_key(record, request.settings))
            return reply

    @contextmanager
    def _fetched(self, window: str | None, role: str, request: Request) -> Iterator[tuple[Reply, Source, int]]:
        """The reply, its source and its retries. It is cached last, so that the log misses no call that was paid."""
        call = f"the {role} call of window {window}"
        if self._replay is not None:
            if not (reply := self._replay.get((window, role, request.key))):
                raise RunStopped(
                    f"The first run did not make {call} as it is made now: it was unfinished, or a prompt, the data "
                    "or the code has changed. Start a new run to ask the model."
                )
            yield reply, "replay", 0
            return
        client, cache = self._client(role), self._cache
        key = client.cache_key(request)
        with ExitStack() as stack:
            reply = cache.get(key) if cache else None
            if cache and not reply:
                if self._cache_only:
                    raise RunStopped(
                        f"cache.mode=only, but {cache.root} has no reply to {call}. Check that cache.dir, the seed "
                        "and the model's keys are those of the run that filled it, or allow calls with cache.mode=use."
                    )
                stack.enter_context(cache.filling(key, request.settings.timeout, self._stop))
                reply = cache.get(key)
            if reply:
                yield reply, "cache", 0
                return
            reply, retries = client.complete(request)
            yield reply, "model", retries
            # A prompt that was too long may fit once the server is set up anew, so that answer isn't kept.
            if cache and reply.finish_reason != REJECTED:
                cache.put(key, reply)

    def _client(self, role: str) -> Client:
        settings = self.settings(role)
        identity, url = settings.model_dump_json(), settings.base_url  # roles with equal settings load a model once
        with self._lock:
            if identity not in self._clients:
                most = min(other.concurrency for other in self._configured() if other.base_url == url)
                slots = self._slots.setdefault(url, threading.Semaphore(most))
                self._clients[identity] = Client(
                    settings, self._name(role), self._device, slots, self._ledger, self._stop
                )
            return self._clients[identity]

    @contextmanager
    def _stopping(self) -> Iterator[Scope]:
        """What stops one call stops them all. A fault of the config or the disk must not pass for the model's."""
        scope = CURRENT.get() or Scope(self)
        try:
            yield scope
        except Interruption as error:
            if isinstance(error, RunStopped):
                self.stop(str(error))
            scope.interruptions.append(error)
            raise
        except (UserError, OSError) as error:
            reason = f"A file can't be used ({error}). Mend that, and resume." if isinstance(error, OSError) else error
            self.stop(str(reason))
            scope.interruptions.append(RunStopped(str(reason)))
            raise scope.interruptions[-1] from error

    def _configured(self) -> list[LLMSettings]:
        return [settings for settings in (self._default, *self._models.values()) if settings is not None]

    def _name(self, role: str) -> str:
        return f"models.{role}" if role in self._models else "llm"


def _with_note(messages: Messages, note: str) -> Messages:
    """Joined to the user's last turn where there is one, because some chat templates demand that turns alternate."""
    *earlier, last = messages
    if last["role"] == "user":
        return [*earlier, {**last, "content": f"{last['content']}\n\n{note}"}]
    return [*messages, {"role": "user", "content": note}]
