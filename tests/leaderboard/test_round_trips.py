"""Out of tfrbench and back in, through the command line."""

import json
import shutil
import zipfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

from tests.leaderboard.official_files import entry, write_official
from tfrbench.data.official import OFFICIAL, every_dataset_command
from tfrbench.protocol import ASSISTED, REFERENCE
from tfrbench.runners.cli import main
from tfrbench.runs.folder import RunFolder

ABOUT = ["--name", "Mine", "--link", "https://model.example", "--description", "The last value, again."]


def heldout(folder, *keys):
    assert main(["protocol=heldout", "tracking.uri=none", f"hydra.run.dir={folder}", *keys]) == 0
    return RunFolder.open(folder)


def test_when_exported_windows_are_forecast_outside_then_json_and_a_spreadsheet_score_as_inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["export", "--out", "windows.json"]) == 0
    entries, rows = [], []
    for window in json.loads(Path("windows.json").read_text()):
        history, dates = window["historical_window"], window["future_window_timestamps"]
        forecast = [history["data"][step % 7 - 7] for step in range(len(dates))]
        entries.append({"id": window["id"], "Reasoning": "The weekly cycle repeats.", "Prediction": forecast})
        for date, (number,) in zip(dates, forecast, strict=True):
            rows.append({"Cutoff": pd.Timestamp(history["index"][-1]), "Date": pd.Timestamp(date), "Forecast": number})
    Path("mine.json").write_text(json.dumps(entries))
    pd.DataFrame(rows).to_excel("mine.xlsx", index=False)

    inside = heldout("inside", "forecaster=seasonal_naive")
    expected = {record["id"]: record["mase"] for record in inside.records()}
    assert len(set(expected.values())) == 75
    for file in ("mine.json", "mine.xlsx"):
        outside = heldout(f"from-{file}", "forecaster=predictions", f"forecaster.path={file}")
        assert {record["id"]: record["mase"] for record in outside.records()} == expected
        assert outside.manifest()["data_fingerprint"] == inside.manifest()["data_fingerprint"]
        assert outside.manifest()["reasoning_provenance_verified"] is False


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("official")
    for name, file in OFFICIAL.items():
        entries = [entry(f"{name}_{n}", values=[n, n, n], horizon=2) for n in range(file.windows)]
        write_official(folder / "files", name, entries)
    keys = ["dataset.path=files", "forecaster=naive", "tracking.uri=none", "hydra.sweep.dir=runs"]
    with chdir(folder):
        assert main([*every_dataset_command().split()[1:], *keys]) == 0
    return folder


@pytest.fixture
def runs(sweep, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return [*map(str, sorted(shutil.copytree(sweep / "runs", tmp_path / "runs").glob("[0-9]")))]


def test_when_all_ten_official_files_are_forecast_then_the_zip_is_what_the_validator_wants(runs, capsys):
    assert {record["status"] for run in runs for record in RunFolder.open(run).records()} == {"unscored"}
    assert main(["submit", *runs, *ABOUT]) == 0
    assert "5,379 forecasts have no reasoning" in capsys.readouterr().err
    with zipfile.ZipFile("submission.zip") as archive:
        files = {name: json.loads(archive.read(name)) for name in archive.namelist()}
    assert files.pop("metadata.json") == dict(zip(["model_name", "link", "description"], ABOUT[1::2], strict=True))
    assert {name: len(entries) for name, entries in files.items()} == {
        f"{name}.json": file.windows for name, file in OFFICIAL.items()
    }
    assert files["amazon.json"][10] == {"id": "amazon_10", "Reasoning": "", "Prediction": [[10], [10]]}


def refusal(runs, capsys):
    capsys.readouterr()
    assert main(["submit", *runs, *ABOUT]) == 2
    assert not Path("submission.zip").exists()
    return " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize("label", [REFERENCE, ASSISTED])
def test_when_a_run_is_not_heldout_then_it_is_not_submitted(runs, capsys, label):
    RunFolder.open(runs[3]).update_manifest(protocol=label)
    assert "not held-out" in refusal(runs, capsys)


def test_when_a_run_is_unfinished_then_it_is_not_submitted(runs, capsys):
    run = RunFolder.open(runs[3])
    run.update_manifest(status="interrupted")
    assert f"tfrbench resume {run.path}" in refusal(runs, capsys)


def test_when_a_dataset_is_missing_short_or_has_a_failed_window_then_each_fault_is_named(runs, sweep, capsys):
    official = ["dataset=official", f"dataset.path={sweep / 'files'}"]
    Path("mine.json").write_text(json.dumps([{"id": "amazon_0", "Prediction": [1, 1]}]))
    heldout("failed", *official, "dataset.name=amazon", "forecaster=predictions", "forecaster.path=mine.json")
    heldout("short", *official, "dataset.name=apple", "forecaster=naive", "limit=5")
    message = refusal([*runs[1:8], "failed", "short"], capsys)
    for words in ("no run on solar_daily", "no forecast for 327 of its windows", "has 5 windows of apple, not 509"):
        assert words in message


def test_when_a_run_is_on_our_own_windows_then_it_is_not_submitted(runs, capsys):
    heldout("ours", "forecaster=naive", "limit=1")
    assert "our own windows of us_births" in refusal([*runs, "ours"], capsys)
