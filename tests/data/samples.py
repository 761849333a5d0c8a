from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tfrbench.data.load import load_series, load_windows
from tfrbench.data.settings import DatasetSettings
from tfrbench.errors import UserError

SHARED = Path(__file__).parents[3] / "shared"


def needs(folder):
    return pytest.mark.skipif(
        not (SHARED / folder).is_dir(), reason="needs real data files, which are not in the repository"
    )


def sales(days=60, stores=("Zürich", "Bern"), frequency="D", start="2023-01-01"):
    """A long table: date, store, sales."""
    dates, rng = pd.date_range(start, periods=days, freq=frequency), np.random.default_rng(0)
    parts = (
        pd.DataFrame({"date": dates, "store": store, "sales": rng.gamma(9, 150, days).round(2)}) for store in stores
    )
    return pd.concat(parts, ignore_index=True)


def saved(folder, content, name="sales.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(path, **keys):
    return load_series(DatasetSettings(path=str(path), **keys))


def contents(collection):
    """id → (times, values), as plain lists."""
    return {one.id: (one.times.tolist(), one.values.tolist()) for one in collection.series}


def expected(table):
    """What `contents` should give for a table like `sales()`."""
    groups = table.groupby("store")
    return {store: (rows["date"].tolist(), rows[["sales"]].to_numpy().tolist()) for store, rows in groups}


def refusal(source, **keys):
    with pytest.raises(UserError) as raised:
        load_windows(source, **keys)
    return str(raised.value)
