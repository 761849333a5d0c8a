"""The windows that a report embeds: which, and what of each. Its size does not grow with the run."""

import base64
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..data.series import Series
from ..runs.folder import WINDOWS, RunFolder
from ..runs.records import WindowRecord
from .event_days import event_steps
from .metrics import cells
from .table import WindowTable
from .wording import counted

MOST_WINDOWS = 300
MOST_BYTES = 7_000_000
_MOST_BYTES_EACH = 1_000_000
_MOST_CHANNELS = 8
_MOST_EVENTS = 100
_MOST_ITEMS = 200  # of claims, or of hypotheses
_LEAST_HISTORY = 240  # steps shown, or three horizons if that is more
_LONGEST_TEXT = 20_000

_KINDS = {
    "worst": "with the highest MASE",
    "best": "with the lowest",
    "failed": "that failed",
    "random": "drawn at random",
}


@dataclass(frozen=True)
class Embedded:
    """`payload` is JSON that is safe inside a script element. `statement` tells the reader which windows it holds."""

    payload: str
    statement: str
    series: frozenset[str]


def embed(run: RunFolder, table: WindowTable, finished: Sequence[str], series: Mapping[str, Series]) -> Embedded:
    """`finished` holds the windows' ids in the order of their lines."""
    chosen = _choose(table)
    offsets = _offsets(run, finished, {table.ids[row] for row in chosen})
    cell, texts, room = cells(table), {}, MOST_BYTES
    for row, record in zip(chosen, _read(run, [offsets[table.ids[row]] for row in chosen]), strict=True):
        details = _details(record, series.get(record["series"]))
        details["cell"] = None if np.isnan(cell[row]) else int(cell[row])
        text = json.dumps(details, separators=(",", ":")).replace("<", "\\u003c")
        if len(text) > _MOST_BYTES_EACH:
            continue
        if (room := room - len(text)) < 0:
            break
        texts[row] = text
    statement = _statement([chosen[row] for row in texts], len(table))
    payload = f"[{','.join(texts[row] for row in sorted(texts))}]"
    return Embedded(payload, statement, frozenset(table.series[row] for row in texts))


def _choose(table: WindowTable) -> dict[int, str]:
    """Rows, and why each was taken. The kinds take turns, so that a cut for size spares some of each."""
    draws = np.array([zlib.crc32(id.encode(errors="backslashreplace")) for id in table.ids])
    shuffled, scored = np.argsort(draws, kind="stable"), table.having("scored")
    by_mase = np.argsort(table["mase"], kind="stable")[: scored.sum()]
    queues = {
        "worst": by_mase[::-1][: MOST_WINDOWS // 3],
        "best": by_mase[: MOST_WINDOWS // 10],
        "failed": shuffled[table.having("failed")[shuffled]][: MOST_WINDOWS // 10],
        "random": shuffled[:MOST_WINDOWS],
    }
    chosen: dict[int, str] = {}
    for turn in zip_longest(*(queue.tolist() for queue in queues.values())):
        for kind, row in zip(queues, turn, strict=True):
            if row is not None and len(chosen) < MOST_WINDOWS:
                chosen.setdefault(row, kind)
    return chosen


def _statement(kinds: Sequence[str], windows: int) -> str:
    if len(kinds) == windows:
        return f"All {counted(windows, 'window')}." if windows > 1 else ""
    parts = ", ".join(f"{kinds.count(kind):,} {said}" for kind, said in _KINDS.items() if kind in kinds)
    return (
        f"To stay small, this page holds {len(kinds):,} of the {windows:,} windows{': ' if parts else ''}{parts}. "
        f"The figures above cover all, and {WINDOWS} holds them all."
    )


def _offsets(run: RunFolder, finished: Sequence[str], wanted: set[str]) -> dict[str, int]:
    """Where these windows' lines start. Parsing only those again costs far less than keeping every record."""
    offsets, offset, ids = {}, 0, iter(finished)
    if wanted:
        with (run.path / WINDOWS).open("rb", buffering=1 << 20) as lines:
            for line in lines:
                if not line.isspace() and (id := next(ids, None)) in wanted:
                    offsets[str(id)] = offset
                offset += len(line)
    return offsets


def _read(run: RunFolder, offsets: Sequence[int]) -> Iterator[WindowRecord]:
    if offsets:
        with (run.path / WINDOWS).open("rb") as lines:
            for offset in offsets:
                lines.seek(offset)
                yield json.loads(lines.readline())


def _details(record: WindowRecord, series: Series | None) -> dict[str, Any]:
    shown: Mapping[str, Any] = record
    details: dict[str, Any] = {
        key: shown.get(key) for key in ("status", "mase", "baseline_mase", "s", "accepted", "rounds")
    }
    details |= {key: _cut(shown.get(key)) for key in ("id", "series", "cutoff", "reason", "reasoning")}
    details["forecast"] = _packed(record["forecast"])
    details["events"] = [
        {"text": _cut(event["text"], 300), "time": event["event_time"], "source": _cut(event["source_url"], 300)}
        for event in record["events"][:_MOST_EVENTS]
    ]
    details["more_events"] = max(0, len(record["events"]) - _MOST_EVENTS)
    if series is not None:
        start, split, stop = record["rows"]
        first = max(start, split - max(_LEAST_HISTORY, 3 * (stop - split), min(series.season, 2000)))
        details["plot"] = {
            "channels": series.channels[:_MOST_CHANNELS],
            "more_channels": max(0, len(series.channels) - _MOST_CHANNELS),
            "season": series.season if split - start >= series.season else 1,
            "history": split - first,
            "earlier": first - start,
            "times": _packed(series.local_times[first:stop, None].astype("datetime64[s]")) if series.dated else None,
            "values": _packed(series.values[first:stop]),
        }
        if events := record["events"][:_MOST_EVENTS]:
            for event, steps in zip(details["events"], event_steps(events, series, first, stop), strict=True):
                event["steps"] = steps
    if judge := record.get("judge"):
        claims = judge.get("claims", [])
        details["judge"] = dict(judge) | {"claims": claims[:_MOST_ITEMS], "claim_count": len(claims)}
    if candidates := record.get("candidates"):
        details["candidates"] = [
            dict(one) | {"reasoning": _cut(one["reasoning"]), "forecast": _packed(one["forecast"])}
            for one in candidates
        ]
        details["claims"] = record.get("claims", [])[:_MOST_ITEMS]
        details["feedback"] = [_cut(text) for text in record.get("feedback", [])]
        details["hypotheses"] = record.get("hypotheses", [])[:_MOST_ITEMS]
        if summary := record.get("summary"):
            details["summary"] = {"text": _cut(summary), "mase": record["summary_mase"], "s": record["summary_s"]}
    return details


def _packed(values: ArrayLike | None) -> str | None:
    """Time × channel numbers as base64 of float64, channel after channel: exact, and smaller and quicker than text."""
    if values is None:
        return None
    return base64.b64encode(np.asarray(values)[:, :_MOST_CHANNELS].T.astype("<f8").tobytes()).decode()


def _cut(text: str | None, most: int = _LONGEST_TEXT) -> str | None:
    return text if text is None or len(text) <= most else f"{text[:most]}… [{len(text) - most:,} more characters]"
