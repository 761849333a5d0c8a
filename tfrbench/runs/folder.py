"""The run folder: the truth, from which MLflow's view and the report can be rebuilt."""

import json
import os
import secrets
import shlex
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ..data.series import Series
from ..errors import UserError
from .records import WindowRecord

FORMAT = 1

CONFIG = "resolved.yaml"
MANIFEST = "manifest.json"
DATA = "data.parquet"
WINDOWS = "windows.jsonl"
METRICS = "metrics.json"
CALLS = "calls.jsonl"
REPORT = "report.html"
SERIES = "series.csv"
AUDIT = "audit.json"
AUDIT_CALLS = "audit_calls.jsonl"
RETRIED = "retried.jsonl"
FILES = (CONFIG, MANIFEST, DATA, WINDOWS, METRICS, CALLS, REPORT, SERIES, AUDIT, AUDIT_CALLS, RETRIED)

WITHDRAWING = ("leak", "memory")  # the audits whose failure ends `promotion_eligible`


def new_run_name() -> str:
    """A folder name that sorts by time, and that runs started in the same second don't share."""
    return f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{secrets.token_hex(3)}"


@dataclass(frozen=True)
class RunFolder:
    """Reads and writes one run's files. Nothing is cached: another process may be adding to them."""

    path: Path

    @classmethod
    def open(cls, path: str | Path) -> "RunFolder":
        """The run at `path`, if it is one that this version can read."""
        run = cls(Path(path).expanduser().resolve())
        if not (run.path / MANIFEST).is_file():
            raise UserError(f"{path} is not a run folder: it has no {MANIFEST}. Give the folder that a run printed.")
        found = run.manifest().get("format")
        if found != FORMAT:
            raise UserError(f"{path} is a run of format {found}; this tfrbench reads format {FORMAT}. Upgrade it.")
        return run

    def manifest(self) -> dict[str, Any]:
        return self._read_object(MANIFEST)

    def finished_manifest(self) -> dict[str, Any]:
        """The manifest, for work that needs all of the run's windows."""
        manifest = self.manifest()
        if (status := manifest.get("status")) != "finished":
            mend = f"tfrbench resume {shlex.quote(str(self.path))}"
            raise UserError(f"{self.path} is {status}, not finished. Finish it first: {mend}")
        return manifest

    def sweep_folder(self) -> Path | None:
        relative = self.manifest().get("sweep_folder")
        return (self.path / relative).resolve() if relative else None

    def config(self) -> dict[str, Any]:
        try:
            config = yaml.load((self.path / CONFIG).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        except (OSError, yaml.YAMLError) as error:
            raise self._damaged(CONFIG, error) from error
        if not isinstance(config, dict):
            raise self._damaged(CONFIG, "it holds no config")
        return config

    def metrics(self) -> dict[str, float]:
        """Empty until the run has ended."""
        return self._read_object(METRICS) if (self.path / METRICS).exists() else {}

    def audit(self) -> dict[str, Any]:
        """Empty unless the run was audited."""
        return self._read_object(AUDIT) if (self.path / AUDIT).exists() else {}

    def records(self) -> Iterator[WindowRecord]:
        """Each finished window, in the order of finishing. A last line that a crash tore is not a finished window."""
        if not (self.path / WINDOWS).exists():
            return
        with (self.path / WINDOWS).open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                try:
                    yield json.loads(line)
                except ValueError as error:
                    if line.endswith(b"\n"):
                        raise self._damaged(WINDOWS, f"line {number} is not JSON") from error

    def series(self) -> dict[str, Series]:
        """The data as the run used it, by series id. A record's `rows` index into these."""
        from .stored_data import read_series

        try:
            return read_series(self.path / DATA)
        except (OSError, ValueError) as error:
            raise self._damaged(DATA, error) from error

    @contextmanager
    def replacing(self, name: str) -> Iterator[Path]:
        """A draft that replaces a file in one step, so that a crash leaves the old one or the new one."""
        draft = self.path / f".{name}.{os.getpid()}.tmp"
        try:
            yield draft
            draft.replace(self.path / name)
        finally:
            draft.unlink(missing_ok=True)

    def write(self, name: str, text: str) -> None:
        with self.replacing(name) as draft:
            draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")

    def write_json(self, name: str, content: Mapping[str, Any]) -> None:
        self.write(name, json.dumps(content, indent=2, allow_nan=False) + "\n")

    def update_manifest(self, **changes: Any) -> None:
        self.write_json(MANIFEST, self.manifest() | changes)

    def _read_object(self, name: str) -> dict[str, Any]:
        try:
            content = json.loads((self.path / name).read_bytes())
        except (OSError, ValueError) as error:
            raise self._damaged(name, error) from error
        if not isinstance(content, dict):
            raise self._damaged(name, "it holds no JSON object")
        return content

    def _damaged(self, name: str, cause: object) -> UserError:
        return UserError(f"{self.path / name} can't be read ({cause}). Restore it from a copy, such as MLflow's.")
