"""A run's windows as columns of numbers: all that the statistics need, in a few hundred bytes a window."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.typing import NDArray

from ..protocol import Array
from ..runs.records import WindowRecord
from .intervals import Bootstrap, bootstrap, timestamp

STATUSES = ("scored", "rejected", "failed", "unscored")
DIMENSIONS = ("domain_relevance", "forecasting_correctness", "event_relevance", "consistency")


@dataclass(frozen=True, eq=False)
class WindowTable:
    """A row for each window, by series and cutoff. `table[name]` is a column, NaN where it does not apply."""

    ids: list[str]
    series: list[str]
    columns: dict[str, Array]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name] if name in self.columns else np.full(len(self), nan)

    def having(self, *statuses: str) -> NDArray[np.bool_]:
        return np.isin(self["status"], [STATUSES.index(status) for status in statuses])

    def where(self, keep: NDArray[np.bool_]) -> "WindowTable":
        rows = np.flatnonzero(keep).tolist()
        columns = {name: column[keep] for name, column in self.columns.items()}
        return WindowTable([self.ids[row] for row in rows], [self.series[row] for row in rows], columns)

    def hits(self, passed: NDArray[np.bool_]) -> Array:
        """1 where a scored window `passed`, 0 in the other scored windows and the failed ones, NaN in the rest."""
        return np.where(self.having("scored", "failed"), passed & self.having("scored"), nan)

    def filled_mase(self) -> Array:
        """MASE, with seasonal naive's in a failed window."""
        return np.where(self.having("failed"), self["baseline_mase"], self["mase"])

    def bootstrap(self, seed: int) -> Bootstrap:
        rows = np.column_stack([self["start"], self["split"], self["stop"]])
        return bootstrap(self.series, self["cutoff"], rows, seed)


def read_table(records: Iterable[WindowRecord]) -> WindowTable:
    """One pass over the records, in any order."""
    ids: list[str] = []
    series: list[str] = []
    filled: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
    for row, record in enumerate(records):
        ids.append(record["id"])
        series.append(record["series"])
        for name, value in _numbers(record):
            if value is not None:
                column = filled[name]
                if len(column) < row:
                    column.extend([nan] * (row - len(column)))
                column.append(value)
    order = sorted(range(len(ids)), key=lambda row: (series[row], filled["cutoff"][row], ids[row]))
    index = np.array(order, dtype=np.intp)
    columns = {name: np.append(filled[name], [nan] * (len(ids) - len(filled[name])))[index] for name in sorted(filled)}
    return WindowTable([ids[row] for row in order], [series[row] for row in order], columns)


def _numbers(record: WindowRecord) -> Iterator[tuple[str, float | None]]:
    yield "status", STATUSES.index(record["status"])
    yield "cutoff", timestamp(record["cutoff"])
    yield from zip(("start", "split", "stop"), record["rows"], strict=True)
    yield "baseline_mase", record["baseline_mase"]
    yield "events_withheld", record.get("events_withheld")
    for name, amount in (record.get("usage") or {}).items():
        yield f"usage:{name}", amount
    if record["status"] in ("rejected", "failed"):
        return
    yield "mase", record["mase"]
    yield "s", record["s"]
    yield "reasoned", bool((record["reasoning"] or "").strip())
    if totals := record["totals"]:
        yield "error", totals["error"]
        yield "absolute_error", totals["absolute_error"]
        yield "absolute_outcome", totals["absolute_outcome"]
    if candidates := record.get("candidates"):
        yield "first_mase", candidates[0]["mase"]
        yield "chance_mase", record.get("chance_mase")
        yield "accepted", record.get("accepted")
        yield "rounds", record.get("rounds")
    if judge := record.get("judge"):
        yield "judged", True
        yield "claims", len(judge["claims"]) if "claims" in judge else None
        yield "claims_upheld", judge.get("claims_upheld")
        for name, dimension in judge.get("dimensions", {}).items():
            yield f"asked:{name}", True
            yield name, dimension["mean"]
            for repeat, score in enumerate(dimension["scores"]):
                yield f"{name}:{repeat}", score
