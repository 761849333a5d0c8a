"""Copies of the data's files in which one series is altered after a cutoff. The originals are only read."""

import gzip
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ...data.cells import are_periods, clean
from ...data.files import COMPANIONS, read_bytes
from ...data.load import read_file
from ...data.raw import RawSeries, Reading, combine
from ...data.series import Window
from ...data.settings import DatasetSettings
from ...data.times import parse_times
from ...errors import UserError
from .rewriting import Cells, rewritten


class NoCopy(Exception):
    """No copy can take the data's place. The message says why, as a clause."""


class Copier:
    """The reader knows the row that each value came from, and it checks each copy by reading it back."""

    def __init__(self, files: Sequence[Path], settings: DatasetSettings) -> None:
        self._files = [file for file in files if file.name not in COMPANIONS]
        self._settings = settings
        self._readings = [read_file(read_bytes(file), file, settings) for file in self._files]
        self._series = {one.id: one for one in combine(self._readings).series}

    def altered(self, window: Window, folder: Path) -> dict[Path, Path]:
        """Write the copies under `folder`. Returns the copy of each altered file, and of each folder above one."""
        series = self._series.get(window.series.id) or self._series[""]
        since = window.series.times[window.split]  # a resampled row is labelled by its start
        later = series.take(series.times >= since)
        owners = np.zeros(len(later.rows), int) if later.files is None else later.files
        root = Path(os.path.commonpath([file.resolve().parent for file in self._files]))
        copies = {}
        for number in np.unique(owners).tolist():
            file = self._files[number].resolve()
            copy = copies[file] = folder / root.name / file.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(self._content(number, later.take(owners == number), since))
        above = {parent for file in copies for parent in file.parents if parent.is_relative_to(root)}
        copies |= {parent: folder / root.name / parent.relative_to(root) for parent in above}
        for parent in above:  # so that a forecaster finds beside a copy what lies beside the original
            for entry in parent.iterdir():
                with suppress(OSError):
                    (copies[parent] / entry.name).symlink_to(entry)
        return copies

    def _content(self, number: int, later: RawSeries, since: np.datetime64) -> bytes:
        file, reading = self._files[number], self._readings[number]
        # Series of one name in several files are told apart as FILE/SERIES, and their column is SERIES.
        ids = [one.id for one in reading.series if later.id == one.id or later.id.endswith(f"/{one.id}")]
        cells = Cells(Counter(later.rows.tolist()), partial(self._columns, [*reading.channels, *ids], reading, since))
        try:
            content = rewritten(read_bytes(file), file, cells)
            sound = _differs_only_later(reading, read_file(content, file, self._settings), since)
        except (UserError, ValueError, OverflowError, IndexError, pa.ArrowException) as error:
            raise NoCopy(f"no altered copy of {file.name} could be written ({error})") from error
        if not sound:
            raise NoCopy(f"a copy of {file.name} could not be altered after the cutoff and only there")
        with file.open("rb") as original:
            return gzip.compress(content, 1) if original.read(2) == b"\x1f\x8b" else content

    def _columns(self, wanted: list[str], reading: Reading, since: np.datetime64, names: Sequence[str]) -> list[int]:
        """The series' own; or else a list of its values, or the later dates of a table that has them across."""
        names = [clean(name) for name in names]
        if reading.layout.startswith("dates across"):
            periods = [at for at, dated in enumerate(are_periods(names)) if dated]
            written = pd.Series([names[at] for at in periods], name="date", dtype="str")
            times = parse_times(written, reading.sources[0], self._settings.date_format, self._settings.timezone)
            return [at for at, time in zip(periods, times, strict=True) if time >= since]
        own = [at for at, name in enumerate(names) if name in wanted]
        return own or [at for at, name in enumerate(names) if name.lower() == "target"]


def _differs_only_later(original: Reading, copy: Reading, since: np.datetime64) -> bool:
    if [one.id for one in original.series] != [one.id for one in copy.series]:
        return False
    changed = False
    for one, other in zip(original.series, copy.series, strict=True):
        if one.values.shape != other.values.shape or not np.array_equal(one.times, other.times):
            return False
        same = ((one.values == other.values) | (np.isnan(one.values) & np.isnan(other.values))).all(axis=1)
        if not same[one.times < since].all():
            return False
        changed = changed or not same.all()
    return changed
