"""One model behind the limit on concurrency, the budget and the one retry policy."""

import logging
import random
import threading
from typing import TYPE_CHECKING

from ..protocol import RunStopped, WindowUnfinished
from .budget import Ledger, Spend
from .concurrency import Stop
from .remote import RemoteModel, Transient, api_key
from .replies import Reply
from .request import Request
from .settings import LLMSettings

if TYPE_CHECKING:
    from .local import LocalModel

log = logging.getLogger(__name__)

_LONGEST_BACKOFF = 30  # seconds
_TRIES_TO_CONNECT = 4  # a server that never answered is most likely not running: say so soon
_GIVE_UPS = 20  # this many calls in a row out of retries is an outage, and the other windows needn't wait for it


def missing_key(settings: LLMSettings, name: str) -> str | None:
    """What is wrong with the model's key, if anything."""
    variable, key = settings.api_key_env, api_key(settings)
    if variable and not key:
        return f"{variable} is not set. Export the key in it, or set {name}.api_key_env=null if the server needs none."
    if not (key.isascii() and key.isprintable()):
        return f"{variable} holds characters that no key has. Export the key again."
    return None


class Client:
    """`slots` is shared by the models of one endpoint."""

    def __init__(
        self, settings: LLMSettings, name: str, device: str, slots: threading.Semaphore, ledger: Ledger, stop: Stop
    ) -> None:
        self._settings, self._name, self._device = settings, name, device
        self._slots, self._ledger, self._stop = slots, ledger, stop
        self._lock = threading.Lock()
        self._model: RemoteModel | LocalModel | None = None
        self._reached = self._warned = False
        self._give_ups = 0

    def cache_key(self, request: Request) -> str:
        # A remote model isn't opened for this: a run that the cache answers never imports the SDK.
        return self._opened().cache_key(request) if self._settings.in_process else request.key

    def complete(self, request: Request) -> tuple[Reply, int]:
        """The reply, and how many retries it took. The slot is held while waiting, which slows us when asked to."""
        settings = self._settings
        with self._stop.holding(self._slots):
            if settings.context_tokens:
                self._check_fits(request.likely_tokens_in)
            retries = 0
            while True:
                try:
                    reply = self._send(request)
                except Transient as failure:
                    self._check_worth_retrying(failure, retries)
                    backoff = min(settings.backoff * 2 ** min(retries, 20), _LONGEST_BACKOFF)
                    self._stop.sleep(failure.wait + backoff * random.SystemRandom().uniform(0.5, 1))
                    retries += 1
                else:
                    self._reached, self._give_ups = True, 0
                    self._check_fits(0 if reply.tokens_estimated else reply.tokens_in + reply.tokens_out)
                    return reply, retries

    def close(self) -> None:
        with self._lock:
            if self._model is not None:
                self._model.close()

    def _send(self, request: Request) -> Reply:
        model = self._opened()
        most = self._spend(request.most_tokens_in, self._settings.max_tokens)
        self._ledger.reserve(most)
        used = most  # unless we learn better: a request whose answer was lost may have been billed in full
        try:
            reply = model.complete(request)
            used = self._spend(reply.tokens_in, reply.tokens_out)
            return reply
        except (Transient, RunStopped) as error:
            if not (isinstance(error, Transient) and error.maybe_billed):
                used = Spend()
            raise
        finally:
            self._ledger.settle(most, used)

    def _spend(self, tokens_in: int, tokens_out: int) -> Spend:
        return Spend(1, tokens_in + tokens_out, self._settings.cost(tokens_in, tokens_out) or 0)

    def _check_fits(self, tokens: int) -> None:
        limit = self._settings.context_tokens
        if limit is not None and tokens >= limit:
            raise RunStopped(
                f"A call takes about {tokens} tokens, and the server cuts what exceeds its context without a word. "
                f"Raise the server's context and {self._name}.context_tokens={limit}, or lower dataset.context."
            )

    def _check_worth_retrying(self, failure: Transient, retries: int) -> None:
        url = self._settings.base_url
        self._reached = self._reached or not failure.unreachable
        if not self._reached and retries + 1 >= _TRIES_TO_CONNECT:
            raise RunStopped(
                f"Nothing answers at {url} ({failure}). Start the server, or check {self._name}.base_url."
            ) from None
        if retries >= self._settings.retries:
            self._give_ups += 1
            if self._give_ups >= _GIVE_UPS:
                raise RunStopped(f"{url} keeps failing ({failure}). Resume when it is back.") from None
            raise WindowUnfinished(f"{url} gave no reply in {retries + 1} tries ({failure})") from None
        if self._reached and not self._warned:
            self._warned = True
            log.warning("A request to %s failed (%s). Such requests are retried.", url, failure)

    def _opened(self) -> "RemoteModel | LocalModel":
        with self._lock:
            if self._model is None and self._settings.in_process:
                from .local import LocalModel

                self._model = LocalModel(self._settings, self._name, self._device, self._stop)
            elif self._model is None:
                if fault := missing_key(self._settings, self._name):
                    raise RunStopped(fault)
                self._model = RemoteModel(self._settings, self._name)
            return self._model
