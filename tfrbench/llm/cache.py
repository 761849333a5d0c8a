"""Replies on disk, one small JSON file each. No lock is needed: a file appears whole, by a rename, or not at all."""

import json
import logging
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path

from .replies import Reply

FORMAT = 1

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

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"
