import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.runners.files import (
    HELDOUT,
    custom,
    free_port,
    is_listening,
    lines_in,
    logged_runs,
    mlflow_server,
    spawn,
    wait_for,
)
from tfrbench.runs import tracking
from tfrbench.runs.folder import RunFolder


@pytest.fixture
def store(cli, monkeypatch):
    """The default one, under a folder whose name means something else in an address."""
    Path("ü 100%20#1?").mkdir()
    monkeypatch.chdir("ü 100%20#1?")
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    return f"sqlite:///{Path('outputs/mlflow.db').absolute()}"


def artifacts(uri, run_id):
    return {file.path for file in tracking.connect(uri).list_artifacts(run_id)}


def test_each_protocol_has_its_experiment_with_config_label_figures_and_files(cli, store):
    built, held_out = cli.run("limit=4", "selection=gate_first"), cli.run(HELDOUT, "limit=4", "tracking.log_data=true")
    (first,), (second,) = logged_runs(store, "reference"), logged_runs(store, "heldout")

    for logged, run in ((first, built), (second, held_out)):
        manifest = run.manifest()
        assert (logged.info.run_id, logged.info.status) == (manifest["mlflow_run_id"], "FINISHED")
        assert (logged.info.run_name, logged.data.params["dataset.horizon"]) == ("analyst on us_births", "28")
        assert logged.data.metrics == run.metrics()
        assert logged.data.tags["label"] == manifest["protocol"]
        assert logged.data.tags["data_fingerprint"] == manifest["data_fingerprint"]
        assert {"resolved.yaml", "manifest.json", "windows.jsonl", "report.html"} <= artifacts(
            store, logged.info.run_id
        )
    assert first.data.tags["selection"] == "gate_first"
    assert "data.parquet" in artifacts(store, second.info.run_id) - artifacts(store, first.info.run_id)
    assert str(built.path.name) in cli("report", first.info.run_id).out
    assert "no tfrbench run" in cli.refusal("report", "0" * 32)


def test_eight_parallel_jobs_on_a_new_store_all_land(store):
    jobs = [spawn(HELDOUT, "forecaster=naive", "limit=2", f"seed={seed}") for seed in range(8)]
    outputs = [job.communicate()[0] for job in jobs]
    assert [job.returncode for job in jobs] == [0] * 8, outputs
    runs = logged_runs(store, "heldout")
    assert sorted((run.data.params["seed"], run.info.status) for run in runs) == [
        (str(n), "FINISHED") for n in range(8)
    ]


def test_a_killed_run_is_finished_in_the_same_mlflow_run(cli, store):
    words = custom("""
        def forecast(view):
            while view.description.cutoff.year > 1970 and os.path.exists("hold"):
                time.sleep(0.05)
            return np.zeros(28)
    """)
    Path("hold").touch()
    process = spawn(*words, "hydra.run.dir=run")
    wait_for(lambda: lines_in("run/windows.jsonl") and Path("outputs/mlflow.db").exists())
    wait_for(
        lambda: tracking.connect(store).get_experiment_by_name("tfrbench-heldout") and logged_runs(store, "heldout")
    )
    process.kill()
    process.communicate()
    (before,) = logged_runs(store, "heldout")
    Path("hold").unlink()

    assert cli("resume", before.info.run_id).code == 0
    (after,) = logged_runs(store, "heldout")
    assert (before.info.status, after.info.status, after.info.run_id) == ("RUNNING", "FINISHED", before.info.run_id)
    assert after.data.metrics["scored"] == 75


def test_an_unreachable_server_costs_no_results_and_resume_logs_them_later(cli, tmp_path, monkeypatch):
    port = free_port()
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    result = cli(HELDOUT, "limit=2", f"tracking.uri=http://127.0.0.1:{port}", "hydra.run.dir=run")
    run = RunFolder.open("run")
    assert (result.code, run.manifest()["status"], run.manifest()["mlflow_run_id"]) == (0, "finished", None)
    assert "Log it later with: tfrbench resume run" in result.err

    with mlflow_server(tmp_path, port) as uri:
        assert cli("resume", "run").code == 0
        (logged,) = logged_runs(uri, "heldout")
        assert (logged.info.run_id, logged.data.metrics) == (run.manifest()["mlflow_run_id"], run.metrics())
        assert "report.html" in artifacts(uri, logged.info.run_id)


@pytest.mark.browser
def test_in_a_browser_a_sweep_shows_mase_beside_s_and_a_run_opens_its_report(cli, store, chromium, tmp_path):
    assert cli("-m", HELDOUT, "forecaster=naive,analyst", "limit=12").code == 0
    runs = {run.info.run_name: run for run in logged_runs(store, "heldout")}
    assert len({run.data.tags["mlflow.parentRunId"] for run in runs.values()}) == 1
    port, page = free_port(), chromium.new_page(viewport={"width": 1800, "height": 900})
    page.route(re.compile(rf"https?://(?!127\.0\.0\.1:{port}/)"), lambda route: route.abort())
    ui = spawn("ui", "--port", port)
    try:
        link = next(line for line in ui.stdout if "Latest sweep" in line).split()[-1]
        page.goto(link)
        row = page.locator(".ag-center-cols-container .ag-row[row-index='0']")  # the least MASE
        for name in ("mase_mean", "s_mean"):
            shown = f"{runs['analyst'].data.metrics[name]:.12g}"[:4]
            expect(row.locator(f"[col-id*='{name}']")).to_contain_text(shown, timeout=90_000)
        page.screenshot(path=tmp_path / "sweep.png")

        page.get_by_role("link", name="analyst", exact=True).click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("report.html").click()
        report = page.frame_locator("iframe").locator("body")
        expect(report).to_contain_text("one_shot_heldout_prediction", timeout=60_000)
        page.screenshot(path=tmp_path / "report.png")
    finally:
        ui.terminate()
        ui.communicate()
    assert ui.returncode == 0
    wait_for(lambda: not is_listening(port))
