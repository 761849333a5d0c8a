"""Replies on disk, one small JSON file each. A file appears whole, by a rename, or not at all."""

import json
import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from .concurrency import Stop
from .replies import Reply

FORMAT = 1
_POLL = 0.05  # seconds

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReplyCache:
    root: Path

    @property
    def folder(self) -> Path:
        """Each format has a folder of its own, so releases that differ can share `root`."""
        return self.root / f"replies-{FORMAT}"

    def get(self, key: str) -> Reply | None:
        path = self._path(key)
        try:
            return Reply.load(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return None
        except (ValueError, AttributeError):
            log.warning("%s is damaged, and counts as a miss.", path)
            return None

    def put(self, key: str, reply: Reply) -> None:
        path = self._path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{uuid.uuid4().hex}.tmp")
        try:
            draft.write_text(json.dumps(asdict(reply)) + "\n", encoding="ascii")
            draft.replace(path)
        except OSError:
            draft.unlink(missing_ok=True)
            raise

    @contextmanager
    def filling(self, key: str, patience: float, stop: Stop) -> Iterator[None]:
        """Wait for a job that is asking the same, so that parallel jobs pay once and go on from the same reply.

        Readers need no lock. After `patience` seconds we go on without it, since its holder may be suspended.
        """
        path = self._path(key).with_suffix(".lock")
        lock, deadline = FileLock(path, timeout=0), time.monotonic() + patience
        while not lock.is_locked and time.monotonic() < deadline:
            try:
                lock.acquire()
            except Timeout:
                stop.sleep(_POLL)
        try:
            yield
        finally:
            if lock.is_locked:
                with suppress(OSError):  # a race over the name costs at worst one more call
                    path.unlink()
                lock.release()

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"
