"""Run folders as format 1 stored them, less the report. They are never regenerated: every release must open them."""

import shutil
from pathlib import Path

import pytest

from tfrbench.runs import journal
from tfrbench.runs.folder import RunFolder

STORED = Path(__file__).with_name("format_1")
RUNS = ["analyst", "llm", "reference", "seasonal_naive"]


@pytest.fixture(autouse=True)
def _copies(cli):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("name", RUNS)
def test_its_report_is_rebuilt_and_its_digest_still_holds(cli, name):
    run = RunFolder.open(name)
    assert cli("report", name).code == 0
    page = Path(name, "report.html").read_text()
    assert all(text in page for text in (run.manifest()["protocol"], "us_births@1988-12-24"))
    assert journal.results_digest(map(journal.result_hash, run.records())) == run.manifest()["results_digest"]


def test_it_compares_with_a_run_of_today(cli):
    today = cli.run("protocol=heldout", "forecaster=naive", "dataset.context=28", "dataset.horizon=7", "dataset.last=3")
    result = cli("compare", "analyst", "llm", "seasonal_naive", today.path, "--format=csv")
    assert result.code == 0, result.err
    assert all(f",{name}," in result.out for name in ("analyst", "stand-in", "seasonal_naive", "naive"))


def test_a_baselines_rerun_is_identical(cli):
    result = cli("rerun", "seasonal_naive")
    assert (result.code, "identical: 3 windows" in result.out) == (0, True)


@pytest.mark.parametrize("name", ["analyst", "llm", "reference"])
def test_a_models_rerun_finishes_on_the_same_data(cli, name):
    """Its results may differ, once the analyst or a judge is improved."""
    cli("rerun", name, "--out=again")
    then, now = RunFolder.open(name).manifest(), RunFolder.open("again").manifest()
    assert (now["status"], now["data_fingerprint"]) == ("finished", then["data_fingerprint"])
