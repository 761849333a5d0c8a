"""GIFT-Eval: a folder of Arrow files for each dataset, and the benchmark's rules for its short-term test windows."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import UserError
from .files import listed
from .frequency import Frequency
from .series import Series
from .settings import DatasetSettings
from .windows import Sizes

REPOSITORY = "Salesforce/GiftEval"


def gift_eval_files(settings: DatasetSettings, data_dir: Path) -> list[Path]:
    """From the copy at `dataset.path`; else from `data_dir/gift_eval`, which is filled from the hub."""
    name = settings.name or ""
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise UserError("dataset=gift_eval needs the name of one of its folders, as in dataset.name=solar/D.")
    root = Path(settings.path).expanduser() if settings.path else data_dir / "gift_eval"
    if not settings.path and not _is_whole(root / name):
        _download(name, root)
    if _is_whole(root / name):
        return sorted((root / name).glob("data-*.arrow"))
    known = sorted({file.parent.relative_to(root).as_posix() for file in root.glob("**/data-*.arrow")} - {name})
    near = [other for other in known if other.startswith(f"{name}/")] or known
    mend = f"Set dataset.name to one of: {listed(near, 12)}." if near else "Check dataset.name and dataset.path."
    raise UserError(f"{root / name} lacks the Arrow files of a GIFT-Eval dataset. {mend}")


def gift_eval_season(frequency: Frequency) -> int:
    """GluonTS' table, by which the benchmark scales its MASE. Daily and weekly data get no season."""
    if frequency.unit == "second":
        cycle = 86_400 if frequency.count % 60 == 0 else 3600
        return cycle // frequency.count if cycle % frequency.count == 0 else 1
    return frequency.season if frequency.unit == "month" or frequency.skips_days else 1


def gift_eval_sizes(series: Sequence[Series], frequency: Frequency, settings: DatasetSettings) -> Sizes:
    """The last tenth of the shortest series, in at most 20 windows; M4 has one window, and horizons of its own."""
    m4 = "m4" in str(settings.name)
    if frequency.unit == "second":
        usual = 60 if frequency.count % 60 else 48
    elif frequency.unit == "day":
        usual = (13 if m4 else 8) if frequency.count % 7 == 0 else (14 if m4 else 30)
    else:
        usual = {12: 6, 3: 8}.get(frequency.count, 18 if m4 else 12)
    horizon = settings.horizon or usual
    count = 1 if m4 else min(20, math.ceil(0.1 * min(len(one.times) for one in series) / horizon))
    context = None if settings.context == "auto" else settings.context
    return Sizes(context, horizon, settings.stride or horizon, settings.last or count)


def _is_whole(folder: Path) -> bool:
    """Shards are named data-00000-of-00003.arrow, so a download that was cut short shows."""
    shards = list(folder.glob("data-*-of-*.arrow"))
    return bool(shards) and shards[0].stem.rpartition("-")[2].lstrip("0") == str(len(shards))


def _download(name: str, root: Path) -> None:
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(REPOSITORY, repo_type="dataset", allow_patterns=[f"{name}/*"], local_dir=root)
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
        raise UserError(
            f"GIFT-Eval's {name} could not be downloaded to {root} ({type(error).__name__}). Copy the folder {name} "
            f"of the Hugging Face dataset {REPOSITORY} to {root / name}, or set dataset.path to a copy of that dataset."
        ) from None
