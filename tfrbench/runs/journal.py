"""Writing `windows.jsonl` so that it survives a crash, and the digest of what it holds."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from filelock import FileLock, Timeout

from ..errors import UserError
from .folder import RETRIED, WINDOWS, RunFolder
from .records import WindowRecord

# A fixed list, so that a field added later leaves earlier digests standing. An error's wording and an agent's own
# usage and tool trace are left out: they hold addresses and timings.
RESULT_FIELDS = (
    *("id", "status", "mase", "baseline_mase", "s", "forecast", "reasoning", "events", "judge"),
    *("accepted", "rounds", "candidates", "feedback", "summary", "summary_mase", "summary_s", "chance_mase"),
)


@contextmanager
def sole_writer(run: RunFolder) -> Iterator[None]:
    """Hold the run's lock. The system frees it when its holder dies, so a held lock means a living run."""
    lock = FileLock(run.path / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UserError(f"{run.path} is in use by a run that is still alive. Wait for it, or stop it first.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def appending(run: RunFolder) -> Iterator[Callable[[WindowRecord], None]]:
    """A function that adds a record, after whatever whole lines the file has."""
    with (run.path / WINDOWS).open("a+b") as file:
        file.seek(0)
        whole, tail = 0, b""
        for tail in file:
            whole += len(tail) if tail.endswith(b"\n") else 0
        if not tail.endswith(b"\n") and _is_json(tail):
            file.write(b"\n")
        else:
            file.truncate(whole)

        def append(record: WindowRecord) -> None:
            file.write(_line(record))
            file.flush()

        yield append
        file.flush()
        os.fsync(file.fileno())


def set_aside_failed(run: RunFolder) -> None:
    """Move the failed windows to `retried.jsonl`, so that they count as unfinished."""
    failed = [record for record in run.records() if record["status"] == "failed"]
    if failed:
        earlier = (run.path / RETRIED).read_bytes() if (run.path / RETRIED).exists() else b""
        with run.replacing(RETRIED) as draft:
            draft.write_bytes(earlier + b"".join(map(_line, failed)))
        with run.replacing(WINDOWS) as draft, draft.open("wb") as file:
            file.writelines(_line(record) for record in run.records() if record["status"] != "failed")


def attempts(run: RunFolder) -> Counter[str]:
    """How often each window has been set aside."""
    lines = (run.path / RETRIED).read_bytes().splitlines() if (run.path / RETRIED).exists() else []
    return Counter(json.loads(line)["id"] for line in lines)


def result_hash(record: Mapping[str, Any]) -> str:
    results = [record.get(name) for name in RESULT_FIELDS]
    return hashlib.sha256(json.dumps(results, sort_keys=True).encode()).hexdigest()


def results_digest(hashes: Iterable[str]) -> str:
    """One digest over the windows' `result_hash`es, in whatever order they finished."""
    return hashlib.sha256("".join(sorted(hashes)).encode()).hexdigest()


def _line(record: WindowRecord) -> bytes:
    return json.dumps(record, separators=(",", ":"), allow_nan=False).encode() + b"\n"


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True
