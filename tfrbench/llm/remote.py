"""One request to an OpenAI-compatible server, and what each kind of error means for the run."""

import json
import logging
import os
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any

from ..protocol import RunStopped
from .replies import REJECTED, Reply
from .request import Request
from .settings import LLMSettings

log = logging.getLogger(__name__)

_LONGEST_WAIT = 600  # seconds; a server that asks for more has in effect a spent quota
_SHORTEST_SECRET = 8  # a shorter key is a dummy such as "x", and blanking it would garble replies
_SPENT = re.compile(r"insufficient_quota|billing_hard_limit|credit balance|PerDay|usage limits", re.I)
_BAD_KEY = re.compile(r"api[ _-]?key", re.I)
_BAD_MODEL = re.compile(r"model_not_found|(invalid|unknown) model|model\b.{0,80}(not found|not exist)", re.I)
_BAD_PROMPT = re.compile(r"context[ _](length|size|window)|too long|input token count|content_filter|invalid_prompt")


class Transient(Exception):
    """Worth another try. `maybe_billed`: the request may have been served, and only the answer lost."""

    def __init__(self, cause: str, wait: float = 0, maybe_billed: bool = False, unreachable: bool = False) -> None:
        super().__init__(cause)
        self.wait, self.maybe_billed, self.unreachable = wait, maybe_billed, unreachable


def api_key(settings: LLMSettings) -> str:
    return os.environ.get(settings.api_key_env, "").strip() if settings.api_key_env else ""


def without_key(content: Any, settings: LLMSettings) -> Any:
    """Text or JSON with the key blanked. In JSON only texts change: a key of digits may well occur in a number."""
    key = api_key(settings)

    def blanked(node: Any) -> Any:
        if isinstance(node, dict):
            return {blanked(name): blanked(child) for name, child in node.items()}
        if isinstance(node, list):
            return list(map(blanked, node))
        return node.replace(key, "[key]") if isinstance(node, str) else node

    return blanked(content) if len(key) >= _SHORTEST_SECRET else content


class RemoteModel:
    """`name` is the model's place in the config, such as `llm` or `models.judge`, for messages."""

    def __init__(self, settings: LLMSettings, name: str) -> None:
        import openai

        logging.getLogger("httpx2").setLevel(logging.WARNING)  # or it prints a line for each request
        self._settings, self._name = settings, name
        self._refuses_temperature = False
        self._client = openai.OpenAI(
            base_url=settings.base_url,
            api_key=api_key(settings) or "none",  # given None, the SDK would send OPENAI_API_KEY to any server
            timeout=openai.Timeout(settings.timeout, connect=min(settings.timeout, 10)),
            max_retries=0,
        )
        if settings.api_key_env != "OPENAI_API_KEY":
            self._client.organization = self._client.project = self._client.admin_api_key = None

    def cache_key(self, request: Request) -> str:
        return request.key

    def close(self) -> None:
        self._client.close()

    def complete(self, request: Request) -> Reply:
        """Raises Transient or RunStopped. No error is chained to the SDK's, which may quote the key."""
        body = request.body
        refused = self._refuses_temperature and "temperature" in body
        if refused:
            body = {field: value for field, value in body.items() if field != "temperature"}
        status, headers, text = self._post(body)
        try:
            content = without_key(json.loads(text), self._settings)  # parsed first: escapes would hide an echoed key
            text = json.dumps(content, ensure_ascii=False)
        except ValueError:
            content, text = None, without_key(text, self._settings)
        if status == 200 and isinstance(content, dict) and not content.get("error"):
            reply = _read_completion(content, request)
            return replace(reply, temperature_refused=True) if refused else reply
        if status == 400 and "temperature" in body and re.search("temperature.*(support|deprecated)", text, re.I):
            if not self._refuses_temperature:
                self._refuses_temperature = True
                log.warning("%s takes no temperature, so its forecasts may vary between calls.", self._settings.model)
            return self.complete(request)
        return self._read_error(status, headers, text, content)

    def _post(self, body: Mapping[str, Any]) -> tuple[int, Mapping[str, str], str]:
        import openai

        try:
            # The typed `chat.completions.create` spends most of a call's CPU time on converting types.
            answer = self._client.post("/chat/completions", cast_to=bytes, content=json.dumps(body).encode())
            return 200, {}, answer.decode(errors="replace")
        except openai.APIStatusError as error:
            return error.status_code, error.response.headers, error.response.text
        except openai.APIConnectionError as error:
            kind = type(error.__cause__ or error).__name__
            cause = without_key(f"{kind}: {error.__cause__ or error}", self._settings)
        unreachable = kind.startswith(("Connect", "Proxy"))
        raise Transient(cause, maybe_billed=not unreachable, unreachable=unreachable)

    def _read_error(self, status: int, headers: Mapping[str, str], text: str, content: Any) -> Reply:
        settings, name = self._settings, self._name
        said = f"HTTP {status}: {_message(content, text)}"
        wait = _retry_after(headers, text)
        if status == 402 or (status in (400, 403, 429) and _SPENT.search(text)) or wait > _LONGEST_WAIT:
            mend = "The quota is spent: add credit or wait, and then resume"
        elif status in (400, 413, 422, 500) and (status == 413 or _BAD_PROMPT.search(text)):
            return Reply(finish_reason=REJECTED, refusal=said)
        elif status in (200, 408, 409, 425, 429) or status >= 500:
            raise Transient(said, wait, maybe_billed=status in (200, 504))
        elif status in (401, 403) or _BAD_KEY.search(text):
            variable = settings.api_key_env
            mend = f"Check the key in {variable}" if variable else f"Name the key's variable in {name}.api_key_env"
        elif status == 404 or _BAD_MODEL.search(text):
            mend = f"Check {name}.model={settings.model}, and {name}.base_url, which mostly ends in /v1"
        elif re.search("response_format|json_schema|json_object", text):
            mend = f"Try {name}.response_format=none"
        elif re.search("max_tokens|max_completion_tokens", text):
            mend = f"Check {name}.max_tokens={settings.max_tokens} and {name}.max_tokens_field"
        elif "seed" in text:
            mend = f"Try {name}.send_seed=false"
        elif "temperature" in text:
            mend = f"Try {name}.temperature=null"
        else:
            mend = f"Check the {name}.* keys against what this server takes"
        raise RunStopped(f"{settings.base_url} refused the request ({said}). {mend}.")


def _read_completion(content: Mapping[str, Any], request: Request) -> Reply:
    try:
        choice = (content["choices"] or [{}])[0]
        message = choice.get("message") or {}  # Gemini's filtered choice has none
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part.get("text", "") for part in text)
        usage = content.get("usage") or {}
        tokens_in = int(usage.get("prompt_tokens") or 0)
        # Gemini bills thinking, but counts it in the total alone.
        tokens_out = max(int(usage.get("completion_tokens") or 0), int(usage.get("total_tokens") or 0) - tokens_in)
    except (LookupError, AttributeError, TypeError, ValueError):
        raise Transient("HTTP 200, but not a chat completion", maybe_billed=True) from None
    counted = tokens_in > 0
    return Reply(
        text=text if isinstance(text, str) else json.dumps(text),
        thinking=str(message.get("reasoning_content") or message.get("reasoning") or ""),
        refusal=str(message.get("refusal") or ""),
        finish_reason=str(choice.get("finish_reason") or ""),
        model=str(content.get("model") or ""),
        tokens_in=tokens_in if counted else request.most_tokens_in,
        tokens_out=tokens_out if counted else request.settings.max_tokens,
        tokens_estimated=not counted,
    )


def _message(content: Any, text: str) -> str:
    """The server's own words, on one line and with no control characters."""
    if isinstance(content, list) and content:  # Gemini's errors come in an array
        content = content[0]
    for field in ("error", "detail", "message"):
        if isinstance(content, dict) and field in content:
            content = content[field]
    words = " ".join((content if isinstance(content, str) else text).split())
    return "".join(filter(str.isprintable, words))[:300]


def _retry_after(headers: Mapping[str, str], text: str) -> float:
    """The seconds that the server asks us to wait; 0 if it doesn't say."""
    in_body = re.search(r'"retryDelay": "([\d.]+)s"', text)
    value = headers.get("retry-after") or (in_body[1] if in_body else "0")
    try:
        return max(0.0, float(value))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
        except ValueError:
            return 0
