"""The leaderboard's zip, from one held-out run on each official file."""

import json
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..data.official import OFFICIAL, every_dataset_command
from ..errors import UserError
from ..protocol import HELDOUT
from ..runs.folder import RunFolder
from ..runs.records import WindowRecord
from .written import Written, new_file


def write_submission(runs: Sequence[RunFolder], *, name: str, link: str, description: str, out: Path) -> Written:
    """Write the zip to `out`, unless a run is not held-out or the leaderboard's validator would refuse it."""
    if not name.strip():
        raise UserError("The model's name is empty. Give it with --name.")
    by_dataset = _by_dataset(runs)
    records = {dataset: sorted(run.records(), key=_id_order) for dataset, run in by_dataset.items()}
    if faults := list(_faults(by_dataset, records)):
        raise UserError("The leaderboard would refuse these runs:\n" + "\n".join(f"- {fault}" for fault in faults))

    files: dict[str, Any] = {"metadata": {"model_name": name, "link": link, "description": description}}
    for dataset in OFFICIAL:
        files[dataset] = [
            {"id": record["id"], "Reasoning": record["reasoning"] or "", "Prediction": record["forecast"]}
            for record in records[dataset]
        ]
    with new_file(out) as file, zipfile.ZipFile(file, "w") as archive:
        for stem, content in files.items():
            member = zipfile.ZipInfo(f"{stem}.json")  # undated, so the same runs give the same bytes
            member.external_attr = 0o644 << 16
            archive.writestr(member, json.dumps(content, allow_nan=False), zipfile.ZIP_DEFLATED)
    every = [record for dataset in records.values() for record in dataset]
    summary = f"Wrote {len(every):,} forecasts of {name} to {out}. Hand it in at https://tfrbench.github.io."
    return Written(out, summary, tuple(_doubts(runs, every)))


def _by_dataset(runs: Sequence[RunFolder]) -> dict[str, RunFolder]:
    by_dataset: dict[str, RunFolder] = {}
    for run in runs:
        manifest = run.manifest()
        if manifest.get("protocol") != HELDOUT:
            raise UserError(
                f"{run.path} is labelled {manifest.get('protocol')}, so its forecasts are not held-out. "
                "Only runs of protocol=heldout can be submitted."
            )
        run.finished_manifest()
        dataset = manifest.get("dataset")
        if run.config().get("dataset", {}).get("source") != "official" or dataset not in OFFICIAL:
            raise UserError(
                f"{run.path} forecast our own windows of {dataset}, which the leaderboard does not know. "
                f"Forecast the official files: {every_dataset_command()}"
            )
        if by_dataset.setdefault(dataset, run) != run:
            raise UserError(f"{by_dataset[dataset].path} and {run.path} are both runs on {dataset}. Give one.")
    return by_dataset


def _faults(runs: Mapping[str, RunFolder], records: Mapping[str, list[WindowRecord]]) -> Iterator[str]:
    """The validator wants all ten files, each with its exact count of entries, and an array as every prediction."""
    if missing := [dataset for dataset in OFFICIAL if dataset not in runs]:
        yield f"there is no run on {', '.join(missing)}. It takes all ten: {every_dataset_command()}"
    for dataset, run in runs.items():
        found, wanted = records[dataset], OFFICIAL[dataset].windows
        if len(found) != wanted:
            yield f"{run.path} has {len(found)} windows of {dataset}, not {wanted}. Run the whole file, with no limit."
        if failed := [record for record in found if record["forecast"] is None]:
            yield (
                f"{run.path} has no forecast for {len(failed)} of its windows, "
                f"such as {failed[0]['id']} ({failed[0]['reason']}). Mend that, and run it again."
            )


def _doubts(runs: Sequence[RunFolder], records: Sequence[WindowRecord]) -> Iterator[str]:
    if silent := sum(not record["reasoning"] for record in records):
        yield f"{silent:,} forecasts have no reasoning, and the leaderboard ranks by its judge's scores of reasoning."
    forecasters = [run.config().get("forecaster", {}) | {"path": None} for run in runs]
    if any(forecaster != forecasters[0] for forecaster in forecasters):
        yield "The runs differ in their forecaster's settings, but are submitted under one name."
    if unproved := sum(not run.manifest().get("promotion_eligible") for run in runs):
        yield (
            f"{unproved} of the runs have no verified provenance, or failed an audit: "
            "it is for you to make sure that their forecaster saw nothing from after each cutoff."
        )


def _id_order(record: WindowRecord) -> list[str | int]:
    """amazon_2 before amazon_10, whatever the order in which windows finished."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", record["id"]))]
