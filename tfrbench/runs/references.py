"""The accepted references of a construction run, for the windows of another run."""

from collections.abc import Sequence

from ..data.series import Window
from ..errors import UserError
from ..protocol import REFERENCE
from .folder import RunFolder
from .stored_data import same_values, stored_window


def accepted_references(folder: str | None, windows: Sequence[Window]) -> dict[str, str | None]:
    """By window id, the accepted summary or None. The run must have built them for these very windows."""
    if folder is None:
        return {}
    run = RunFolder.open(folder)
    manifest = run.manifest()
    if manifest["protocol"] != REFERENCE:
        raise UserError(f"references={folder} is a run of {manifest['protocol']}. Give a run of protocol=reference.")
    run.finished_manifest()
    wanted, series = {window.id: window for window in windows}, run.series()
    summaries: dict[str, str | None] = {}
    for record in run.records():
        window = wanted.get(record["id"])
        if window is None:
            continue
        if not same_values(window, stored_window(record, series)):
            raise UserError(
                f"window {window.id} has other values, or another context or horizon, in references={folder}. "
                "Use the same data and dataset keys as that run."
            )
        summaries[window.id] = record.get("summary") if record.get("accepted") else None
    if not summaries:
        raise UserError(f"references={folder} has none of this run's windows. Use the same dataset keys as that run.")
    return summaries
