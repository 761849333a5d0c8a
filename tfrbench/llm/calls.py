"""`calls.jsonl`: every call of a run. It also answers those calls again, for a resumed run and a rerun."""

import json
import os
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict

from ..errors import UserError
from .replies import Reply
from .request import Request

Source: TypeAlias = Literal["model", "cache", "replay"]
CallId: TypeAlias = tuple[str | None, str, str]  # window, role and the request's key


class CallRecord(TypedDict):
    """`tokens_in`, `tokens_out` and `cost_usd` are what this run used: 0 unless `source` is the model."""

    role: str
    window: str | None
    round: int
    candidate: int
    repeat: int
    attempt: int  # 1, and then the repairs
    window_attempt: int
    key: str
    endpoint: str
    request: dict[str, Any]
    reply: dict[str, Any]
    fault: str | None  # why the reply could not be used
    source: Source
    retries: int
    seconds: float
    tokens_in: int
    tokens_out: int
    cost_usd: float | None  # None without prices


def call_record(
    window: str | None,
    role: str,
    request: Request,
    reply: Reply,
    *,
    fault: str | None,
    source: Source,
    retries: int,
    seconds: float,
) -> CallRecord:
    tokens_in, tokens_out = (reply.tokens_in, reply.tokens_out) if source == "model" else (0, 0)
    return {
        "role": role,
        "window": window,
        "round": request.draw.round,
        "candidate": request.draw.candidate,
        "repeat": request.draw.repeat,
        "attempt": request.draw.attempt,
        "window_attempt": request.draw.window_attempt,
        "key": request.key,
        "endpoint": request.endpoint,
        "request": request.body,
        "reply": asdict(reply),
        "fault": fault,
        "source": source,
        "retries": retries,
        "seconds": round(seconds, 3),
        "tokens_in": tokens_in,
        "tokens_out": tokens_out,
        "cost_usd": request.settings.cost(tokens_in, tokens_out),
    }


class CallLog:
    """The calls in `path`, and those added since. Without a path they are kept in memory alone."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._replies: dict[CallId, Reply] = {}
        self._window_attempts: dict[str | None, int] = {}
        self._sums: Counter[str] = Counter()
        self._costs: list[float | None] = []
        self._revisions: defaultdict[str, set[str]] = defaultdict(set)
        self._whole_bytes: int | None = None  # set while the file ends in a torn line
        for number, record in self._read():
            try:
                self._count(record)
            except (KeyError, TypeError, ValueError, AttributeError):
                raise self._damaged(number) from None

    def get(self, call: CallId) -> Reply | None:
        return self._replies.get(call)

    def last_attempt(self, window: str) -> int:
        return self._window_attempts.get(window, 0)

    def add(self, record: CallRecord) -> None:
        line = json.dumps(record)
        with self._lock:
            if self._path is not None:
                if self._whole_bytes is not None:
                    os.truncate(self._path, self._whole_bytes)
                # Opened each time, so that a reply which arrives after the run has stopped is still kept.
                with self._path.open("ab") as file:
                    self._whole_bytes = file.tell()  # a full disk may tear this line too
                    file.write(f"{line}\n".encode())
                self._whole_bytes = None
            self._count(record)

    def usage(self) -> dict[str, float]:
        with self._lock:
            sums, costs = self._sums.copy(), self._costs.copy()
        if not sums["asked"]:
            return {}
        usage = {f"llm_{name}": float(sums[name]) for name in _REPORTED}
        usage["llm_first_attempt_valid_rate"] = sums["valid_at_once"] / sums["asked"]
        if sums["uncounted"]:  # the tokens and the cost are then upper bounds
            usage["llm_estimated_calls"] = float(sums["uncounted"])
        if None not in costs:
            usage["llm_cost_usd"] = round(sum(filter(None, costs), 0.0), 10)
        return usage

    def revisions(self) -> dict[str, str]:
        with self._lock:
            return {model: ", ".join(sorted(names)) for model, names in sorted(self._revisions.items())}

    def _count(self, record: CallRecord) -> None:
        reply = Reply.load(record["reply"])
        self._replies[record["window"], record["role"], record["key"]] = reply
        window = record["window"]
        self._window_attempts[window] = max(self._window_attempts.get(window, 0), record["window_attempt"])
        first = record["attempt"] == 1
        self._sums["calls" if record["source"] == "model" else "cached_calls"] += 1
        self._sums["asked" if first else "repairs"] += 1
        self._sums["valid_at_once"] += first and record["fault"] is None
        self._sums["uncounted"] += reply.tokens_estimated and record["source"] == "model"
        self._sums["retries"] += record["retries"]
        self._sums["tokens_in"] += record["tokens_in"]
        self._sums["tokens_out"] += record["tokens_out"]
        self._costs.append(record["cost_usd"])
        if reply.model:
            self._revisions[record["request"]["model"]].add(reply.model)

    def _read(self) -> Iterator[tuple[int, CallRecord]]:
        if self._path is None or not self._path.exists():
            return
        size = 0
        with self._path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if not line.endswith(b"\n"):  # torn by a crash; cut off before the next line is added
                    self._whole_bytes = size
                    return
                size += len(line)
                try:
                    if line.strip():
                        yield number, json.loads(line)
                except ValueError:
                    raise self._damaged(number) from None

    def _damaged(self, number: int) -> UserError:
        return UserError(f"Line {number} of {self._path} is not a call. Restore the file, or delete that line.")


_REPORTED = ("calls", "cached_calls", "repairs", "retries", "tokens_in", "tokens_out")
