"""Revisions of Wikipedia pages: asked for one at a time within the rate limit, and kept on disk."""

import hashlib
import json
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from filelock import FileLock

from ..errors import UserError
from ..protocol import RunStopped, WindowUnfinished
from .settings import WikipediaSettings

ANONYMOUS_GAP = 6.0  # seconds between requests: the service allows 10 a minute to a client that names no contact
GAP = 0.5
_TRIES = 3
_TIMEOUT = 30
_LONGEST_WAIT = 120  # rather than wait longer, leave the window to be resumed
_PASSING_FAULTS = ("ratelimited", "maxlag", "readonly", "internal_api_error")


@dataclass(frozen=True)
class Revision:
    id: int
    saved_at: datetime
    wikitext: str


class _TryAgain(Exception):
    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class Revisions:
    """Threads and processes that share `cache_dir` share its pages and its turn to ask."""

    def __init__(self, settings: WikipediaSettings, cache_dir: Path, offline: bool) -> None:
        contact = (settings.contact or "").strip()
        if contact and not (contact.isascii() and contact.isprintable() and ("@" in contact or "://" in contact)):
            raise UserError(f"events.wikipedia.contact is {contact!r}. Give an e-mail or web address, in ASCII.")
        if not settings.url.startswith(("https://", "http://")):
            raise UserError(f"events.wikipedia.url is {settings.url!r}. Give the https address of a wiki's api.php.")
        self._url, self._offline = settings.url, offline
        self._agent = f"tfrbench/{version('tfrbench')}" + (f" ({contact})" if contact else "")
        self._gap = GAP if contact else ANONYMOUS_GAP
        self._folder = cache_dir / "wikipedia"
        self._next_turn = self._folder / "next-request"
        if not offline:
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise UserError(f"{self._folder} can't be made ({error.strerror}). Set another cache.dir.") from error

    def get(self, title: str, as_of: datetime | None) -> Revision | None:
        """The page as it stood at `as_of` (None: when first asked for), or None if there was no such page."""
        query = {"action": "query", "prop": "revisions", "titles": title, "rvlimit": 1, "rvslots": "main"}
        query |= {"rvprop": "ids|timestamp|content", "rvdir": "older", "format": "json", "formatversion": 2}
        if as_of is not None:
            query["rvstart"] = f"{as_of.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        url = f"{self._url}?{urlencode(query)}"
        kept = self._folder / f"{hashlib.sha256(url.encode()).hexdigest()}.json"
        if reply := _kept_reply(kept):
            return _revision(reply)
        if self._offline:
            raise RunStopped(
                f"Wikipedia's page {title!r} is not in the cache at {self._folder}, and this run may not go online. "
                "Run once without cache.mode=only."
            )
        with FileLock(self._folder / "lock"):
            reply = _kept_reply(kept)  # whoever held the lock may have fetched it
            if reply is None:
                reply = self._fetch(url, title)
                if as_of is None or as_of.timestamp() < time.time():  # otherwise the answer can still change
                    draft = kept.with_suffix(".tmp")
                    draft.write_text(json.dumps(reply), encoding="utf-8")
                    draft.replace(kept)
        return _revision(reply)

    def _fetch(self, url: str, title: str) -> Any:
        cause = ""
        for attempt in range(_TRIES):
            wait = self._seconds_to_turn()
            if wait > _LONGEST_WAIT:
                cause = f"it asked for a pause, of which {wait:.0f} s are left"
                break
            time.sleep(wait)
            pause = self._gap
            try:
                return self._request(url)
            except _TryAgain as fault:
                cause, pause = str(fault), max(fault.wait, self._gap * 2 ** (attempt + 1))
            finally:
                self._next_turn.write_text(str(time.time() + pause))
        raise WindowUnfinished(f"Wikipedia's page {title!r} could not be read from {self._url}: {cause}")

    def _seconds_to_turn(self) -> float:
        try:
            return max(0.0, float(self._next_turn.read_text()) - time.time())
        except (OSError, ValueError):
            return 0.0

    def _request(self, url: str) -> Any:
        try:
            with urlopen(Request(url, headers={"User-Agent": self._agent}), timeout=_TIMEOUT) as response:
                reply, wait = json.load(response), _retry_after(response.headers.get("Retry-After"))
            if "error" in reply:
                code = str(reply["error"]["code"])
                raise _TryAgain(code, wait) if code.startswith(_PASSING_FAULTS) else self._refused(code)
            _revision(reply)  # what can't be read must not be kept
        except HTTPError as error:
            error.close()
            if error.code in (408, 429) or error.code >= 500:
                raise _TryAgain(f"HTTP {error.code}", _retry_after(error.headers.get("Retry-After"))) from error
            raise self._refused(f"HTTP {error.code}") from error
        except (OSError, HTTPException) as error:
            raise _TryAgain(str(error)) from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise _TryAgain("the reply is not the API's JSON") from error
        return reply

    def _refused(self, cause: str) -> RunStopped:
        return RunStopped(
            f"{self._url} refused the request ({cause}). Check events.wikipedia.url and events.wikipedia.contact."
        )


def _kept_reply(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def _revision(reply: Any) -> Revision | None:
    revisions = reply["query"]["pages"][0].get("revisions")
    if not revisions:
        return None
    found = revisions[0]
    saved_at = datetime.strptime(found["timestamp"], "%Y-%m-%dT%H:%M:%S%z")
    return Revision(int(found["revid"]), saved_at, str(found["slots"]["main"].get("content", "")))  # text can be hidden


def _retry_after(header: str | None) -> float:
    if not header:
        return 0.0
    try:
        return float(header) if header.isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
    except ValueError:
        return 0.0
