"""A run's figures series by series, worst first: the report's table and `series.csv`."""

from collections.abc import Iterator
from math import isfinite, nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..protocol import REFERENCE, Array
from .table import STATUSES, WindowTable


def series_rows(table: WindowTable, label: str) -> Iterator[dict[str, Any]]:
    """Highest mean MASE first, after any series whose every try failed. A figure that does not apply is None."""
    names = list(dict.fromkeys(table.series))
    codes = {name: code for code, name in enumerate(names)}
    owner = np.array([codes[name] for name in table.series], dtype=np.intp)

    def total(values: Array | NDArray[np.bool_]) -> Array:
        return np.bincount(owner, np.where(np.isnan(values), 0, values), len(names)).astype(np.float64)

    def mean(values: Array) -> Array:
        return total(values) / total(~np.isnan(values))

    counts = {"windows": total(np.ones(len(table)))} | {one: total(table.having(one)) for one in STATUSES}
    with np.errstate(all="ignore"):
        figures = {
            "mase_mean": mean(table["mase"]),
            "baseline_mase_mean": mean(np.where(table.having("scored"), table["baseline_mase"], nan)),
            "success_rate": mean(table.hits(table["mase"] < 1)),
            "wape": total(table["absolute_error"]) / total(table["absolute_outcome"]),
            "bias": total(table["error"]) / total(table["absolute_outcome"]),
            "s_mean": mean(table["s"]),
        }
        if label == REFERENCE:
            figures["acceptance_rate"] = mean(table.hits(table["accepted"] == 1))
    badness = np.where(counts["scored"] > 0, figures["mase_mean"], np.where(counts["failed"] > 0, np.inf, -np.inf))
    for code in np.argsort(-badness, kind="stable").tolist():
        yield (
            {"series": names[code]}
            | {name: int(column[code]) for name, column in counts.items()}
            | {name: float(column[code]) if isfinite(column[code]) else None for name, column in figures.items()}
        )
