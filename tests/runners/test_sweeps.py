from pathlib import Path

import pytest

from tests.runners.files import HELDOUT, custom, spawn
from tfrbench.runners.locate import find_runs

SWEEP = ("-m", "hydra.sweep.dir=sweep", "limit=12")


def digests(folder):
    return {run.manifest()["name"]: run.manifest()["results_digest"] for run in find_runs(folder)}


def test_runs_are_named_by_what_varies_and_end_in_one_table(cli):
    result = cli(*SWEEP, HELDOUT, "forecaster=naive,analyst", "seed=0,1")
    assert result.code == 0
    assert list(digests("sweep")) == [f"{name} seed={seed}" for name in ("naive", "analyst") for seed in (0, 1)]
    assert "one_shot_heldout_prediction" in result.out


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_a_launcher_changes_no_result(cli, launcher):
    words = ("-m", HELDOUT, "limit=6", "forecaster=naive,analyst")
    assert cli(*words, "hydra.sweep.dir=plain").code == 0
    result = cli(*words, f"hydra/launcher={launcher}")
    assert result.code == 0, result.err
    assert digests("outputs/sweeps") == digests("plain")
    assert result.out.count("one_shot_heldout_prediction") == 1


def test_params_can_be_swept_and_a_failing_job_spoils_no_other(cli):
    words = custom(
        "def forecast(view, days):\n    return np.full(view.horizon, view.history[-days:].sum() / int(days))"
    )
    result = cli(*SWEEP, *words, "forecaster.params.days=7,many,28")
    assert result.code == 1
    assert "job 1 (days=many): no window got a forecast" in result.err
    assert [run.metrics()["scored"] for run in find_runs("sweep")] == [12, 0, 12]


def test_a_job_with_a_bad_config_is_named_and_the_rest_run(cli):
    result = cli(*SWEEP, "max_rounds=9,1")
    assert result.code == 1
    assert "job 0 (max_rounds=9)" in result.err
    assert list(digests("sweep")) == ["max_rounds=1"]


def test_a_mistake_that_every_job_shares_is_one_message(cli):
    assert cli.refusal(*SWEEP, "seed=0,1", "+seeed=1").count("seeed") == 1


def test_an_override_that_one_job_ignores_is_only_a_warning(cli):
    result = cli(*SWEEP, "protocol=reference,heldout", "max_rounds=1")
    assert result.code == 0
    assert "Warning: job 1: max_rounds has no effect" in result.err


def test_a_second_sweep_never_overwrites_the_first(cli):
    words = (*SWEEP, HELDOUT, "forecaster=naive,seasonal_naive")
    cli(*words)
    before = Path("sweep/0/manifest.json").read_bytes()
    assert "never overwrites" in cli.refusal(*words)
    assert Path("sweep/0/manifest.json").read_bytes() == before


def test_compare_writes_each_format_and_refuses_to_mix_protocols(cli):
    cli(*SWEEP, HELDOUT, "forecaster=naive,analyst")
    files = [f"tables/t.{suffix}" for suffix in ("html", "csv", "md", "tex")]
    assert cli("compare", "sweep", *(f"--out={file}" for file in files)).code == 0
    assert all("analyst" in Path(file).read_text() for file in files)
    assert cli("compare", "sweep", "--format", "csv").out.splitlines() == Path(files[1]).read_text().splitlines()
    assert "construction" in cli.refusal("compare", "sweep", cli.run("limit=12").path).lower()


def test_nothing_that_a_users_code_kept_reaches_the_next_job(cli):
    Path("kept.py").write_text("cutoffs = []")
    words = custom("""
        import kept
        def forecast(view, job):
            assert all(cutoff < view.description.cutoff for cutoff in kept.cutoffs)
            kept.cutoffs.append(view.description.cutoff)
            os.chdir("/")
            return np.zeros(28)
    """)
    assert cli(*SWEEP, *words, "forecaster.params.job=0,1").code == 0
    runs = find_runs("sweep")
    assert [run.metrics()["scored"] for run in runs] == [12, 12]
    assert {Path(file).name for file in runs[1].manifest()["source_hashes"]} == {"model.py", "kept.py"}


def test_each_job_imports_its_own_neighbours(cli):
    for folder, level in (("a", 1), ("b", 2)):
        Path(folder).mkdir()
        Path(folder, "helper.py").write_text(f"LEVEL = {level}")
        Path(folder, "model.py").write_text("from helper import LEVEL\nf = lambda view: [LEVEL] * 28")
    assert cli(*SWEEP, HELDOUT, "forecaster=custom", "forecaster.function=a/model.py:f,b/model.py:f").code == 0
    assert [next(run.records())["forecast"][0] for run in find_runs("sweep")] == [[1], [2]]


def test_workers_that_go_from_job_to_job_change_no_result(cli):
    words = ("-m", HELDOUT, "limit=40", "forecaster=naive,analyst", "dataset.horizon=7,28")
    assert [cli(*words, f"workers={count}", f"hydra.sweep.dir=by{count}").code for count in (1, 2)] == [0, 0]
    assert digests("by2") == digests("by1")
    assert len(set(digests("by2").values())) == 4


def test_a_parallel_sweep_goes_on_after_a_job_that_grew_large(cli):
    words = custom("""
        def forecast(view, size):
            np.weights = np.ones(size)
            time.sleep(1.1)
            return np.zeros(28)
    """)
    parallel = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "hydra.launcher.batch_size=1")
    sizes = "forecaster.params.size=1,2,45000000,45000001,3,4"
    sweep = spawn("-m", *words, sizes, *parallel, "limit=1", "tracking.uri=sqlite:///store.db")
    try:
        output, _ = sweep.communicate(timeout=240)
    finally:
        sweep.kill()
    assert (sweep.returncode, len(find_runs("outputs/sweeps"))) == (0, 6), output
