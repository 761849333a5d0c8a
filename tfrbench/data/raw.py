"""Series as a file holds them: in any order, with gaps and repeats, and perhaps spread over several files."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..protocol import Array, Times
from .files import listed, stem
from .frequency import Frequency
from .series import Clock


@dataclass(frozen=True, eq=False, slots=True)
class RawSeries:
    """`flags` (time × event column) index `Reading.flag_texts`. `rows` and `files` say where each row stood."""

    id: str  # empty where the file names none
    times: Times
    values: Array
    flags: NDArray[np.int32]
    rows: NDArray[np.int32]
    files: NDArray[np.int32] | None = None  # None: the reading's first

    def take(self, picked: NDArray[Any]) -> Self:
        """The rows at some places, or where a mask is true."""
        at = np.flatnonzero(picked) if picked.dtype == bool else picked
        times, values, flags = self.times.take(at), self.values.take(at, axis=0), self.flags.take(at, axis=0)
        return type(self)(self.id, times, values, flags, self.rows[at], None if self.files is None else self.files[at])


@dataclass(frozen=True, eq=False)
class Reading:
    """`layout` words what was inferred about the columns. `frequency` and `horizon` are what the file states."""

    sources: tuple[str, ...]
    series: Sequence[RawSeries]
    channels: tuple[str, ...]
    layout: str
    zone: str = "UTC"
    dated: bool = True
    frequency: Frequency | None = None
    horizon: int | None = None
    ids: tuple[str, ...] = ()  # the columns that name its series
    flag_texts: tuple[str, ...] = ("",)
    notes: tuple[str, ...] = ()
    clock: Clock = "wall"

    def where(self, series: RawSeries, at: int) -> str:
        return f"{self.sources[0 if series.files is None else series.files[at]]}, row {series.rows[at]}"


def no_flags(rows: int) -> NDArray[np.int32]:
    return np.empty((rows, 0), np.int32)


def combine(readings: Sequence[Reading]) -> Reading:
    """One file's reading each. A series goes on from file to file, unless the files cover the same times."""
    first = readings[0]
    if len(readings) == 1:
        return first
    sources = tuple(reading.sources[0] for reading in readings)
    texts = tuple(dict.fromkeys(text for reading in readings for text in reading.flag_texts))
    pieces: dict[str, list[tuple[int, RawSeries]]] = defaultdict(list)
    for file, reading in enumerate(readings):
        order = _channel_order(reading, first)
        recoded = np.array([texts.index(text) for text in reading.flag_texts], np.int32)
        for one in reading.series:
            files = np.full(len(one.times), file, np.int32)
            piece = RawSeries(one.id, one.times, one.values[:, order], recoded[one.flags], one.rows, files)
            pieces[one.id].append((file, piece))

    labels, series, apart = _labels(sources), [], []
    for name, found in pieces.items():
        if len(found) == 1 or _continue_each_other([piece for _, piece in found]):
            series.append(_joined([piece for _, piece in found]))
        else:
            series += [replace(piece, id=f"{labels[file]}/{name}" if name else labels[file]) for file, piece in found]
            apart += [name] if name else []
    notes = [note for reading in readings for note in reading.notes]
    if apart:
        notes.append(
            f"Series {listed(apart)} cover the same times in several files, and are kept apart as FILE/SERIES."
        )
    layout = f"{len(readings)} files, {first.layout}"
    if any(reading.clock == "offsets" for reading in readings):
        first = replace(first, clock="offsets")
    return replace(first, sources=sources, series=series, layout=layout, flag_texts=texts, notes=tuple(notes))


def _channel_order(reading: Reading, first: Reading) -> list[int]:
    """Where the first file's channels stand in this one, once the two are seen to be of one kind."""
    these, those = ([name.lower() for name in one.channels] for one in (reading, first))
    differences = {
        f"channels ({listed(reading.channels)} against {listed(first.channels)})": sorted(these) != sorted(those),
        "kind of times": (reading.zone, reading.dated) != (first.zone, first.dated),
        "frequency": reading.frequency != first.frequency,
    }
    if (reading.clock == "wall") != (first.clock == "wall") and reading.dated == first.dated:
        raise UserError(
            f"Of {first.sources[0]} and {reading.sources[0]}, only one has times with UTC offsets. "
            "Set dataset.timezone to the other's zone, as in dataset.timezone=Europe/Berlin."
        )
    for what, differs in differences.items():
        if differs:
            raise UserError(
                f"{reading.sources[0]} differs from {first.sources[0]} in its {what}. "
                "Narrow dataset.path to files of one kind, or name the columns they share in dataset.channels."
            )
    return list(range(len(these))) if these == those else [these.index(name) for name in those]


def _continue_each_other(pieces: Sequence[RawSeries]) -> bool:
    """Exports often overlap a little; the repeated rows are then refused by name, like any others."""
    if pieces[0].id:  # partitions may interleave, so only equal times tell two series of one name apart
        distinct = [np.unique(piece.times) for piece in pieces]
        shared = sum(map(len, distinct)) - len(np.unique(np.concatenate(distinct)))
        return 2 * shared <= min(map(len, distinct))
    spans = sorted((piece.times.min(), piece.times.max()) for piece in pieces)
    return all(4 * (end - later) <= min(end - start, last - later) for (start, end), (later, last) in pairwise(spans))


def _joined(pieces: Sequence[RawSeries]) -> RawSeries:
    width = max(piece.flags.shape[1] for piece in pieces)
    flags = np.concatenate([np.pad(piece.flags, ((0, 0), (0, width - piece.flags.shape[1]))) for piece in pieces])
    times, values, rows, files = (
        np.concatenate([getattr(piece, name) for piece in pieces]) for name in ("times", "values", "rows", "files")
    )
    return RawSeries(pieces[0].id, times, values, flags, rows, files)


def _labels(sources: Sequence[str]) -> Sequence[str]:
    """The shortest names that tell the files apart."""
    paths = [Path(source) for source in sources]
    for labels in (
        [stem(path) for path in paths],
        [f"{path.parent.name}/{stem(path)}" for path in paths],
        [path.name for path in paths],
    ):
        if len(set(labels)) == len(labels):
            return labels
    return sources
