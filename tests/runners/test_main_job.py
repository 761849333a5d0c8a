import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tests.runners.files import HELDOUT, SHOPS, by_id, custom, write_shops
from tfrbench.runs.folder import RunFolder

CONSTRUCTION = "outcome_conditioned_benchmark_construction_not_heldout_evaluation"


def test_with_no_arguments_it_builds_references_for_us_births(cli):
    result = cli()
    (folder,) = Path("outputs/reference").iterdir()
    run = RunFolder.open(folder)
    manifest, metrics = run.manifest(), run.metrics()

    assert result.code == 0
    assert CONSTRUCTION in result.out
    assert result.out.rstrip().endswith("tfrbench protocol=heldout")
    assert (manifest["protocol"], manifest["status"], manifest["promotion_eligible"]) == (
        CONSTRUCTION,
        "finished",
        False,
    )
    assert (metrics["windows"], metrics["scored"], manifest["selection"]) == (75, 75, "mase_then_s")
    assert {"acceptance_rate", "first_try_rate", "chance_rate", "s_mean"} <= set(metrics)
    assert all(record["claims"] for record in run.records())
    endings = Counter((record["accepted"], record["rounds"] > 1) for record in run.records())
    assert all(endings[ending] for ending in [(True, False), (True, True), (False, True)]), endings
    assert all((folder / name).stat().st_size for name in ("resolved.yaml", "data.parquet", "report.html"))


def test_the_held_out_analyst_beats_seasonal_naive_on_us_births(cli):
    analyst, baseline = cli.run(HELDOUT), cli.run(HELDOUT, "forecaster=seasonal_naive")
    assert analyst.metrics()["scored"] == 75
    assert analyst.metrics()["mase_mean"] < baseline.metrics()["mase_mean"]
    assert analyst.manifest()["promotion_eligible"]
    assert "s_mean" not in baseline.metrics()
    assert all(record["mase"] == record["baseline_mase"] for record in baseline.records())


def test_naive_gives_the_figure_that_gift_eval_publishes(cli):
    windows = ["dataset.context=null", "dataset.horizon=30", "dataset.stride=30", "dataset.last=20"]
    run = cli.run(HELDOUT, "forecaster=naive", "scoring=paper", *windows)
    assert run.metrics()["mase_mean"] == 1.8648391912491094


def test_the_fixture_checks_the_equation_and_says_that_it_shows_no_ability(cli):
    result = cli("callbacks=fixture", "hydra.run.dir=run")
    assert "shows no forecasting ability" in " ".join(result.out.split())
    for record in RunFolder.open("run").records():
        assert [one["mase"] for one in record["candidates"]] == [0, 2.5]  # the flat one misses by 1, 2, 3 and 4 steps
        assert (record["accepted"], record["summary_mase"], record["summary_s"]) == (True, 0, 5)
    assert {len(one["candidates"]) for one in cli.run("callbacks=fixture", "candidates=1").records()} == {1}


@pytest.mark.parametrize("forecaster", ["analyst", "naive", "seasonal_naive"])
@pytest.mark.parametrize("reading", [(), ("dataset.missing=fill",)])
def test_changing_a_windows_future_leaves_its_forecast_identical(cli, forecaster, reading):
    table = write_shops()
    table.loc[(table["date"] == "2023-02-12") & (table["shop"] == "s0"), "sales"] = np.nan  # a gap at a cutoff
    table.to_csv("shops.csv", index=False)
    words = (HELDOUT, f"forecaster={forecaster}", *SHOPS, "dataset.country=US", *reading)
    before = by_id(cli.run(*words))
    table.loc[table["date"] > "2023-02-12", "sales"] *= 7
    table.to_csv("shops.csv", index=False)
    after = by_id(cli.run(*words))

    at_the_cutoff = [id for id, one in before.items() if one["cutoff"][:10] == "2023-02-12" and one["forecast"]]
    assert len(at_the_cutoff) == 2 + len(reading)
    for id in at_the_cutoff:
        assert before[id]["mase"] != after[id]["mase"]
        assert all(before[id][key] == after[id][key] for key in ("forecast", "reasoning", "s", "events"))


@pytest.mark.parametrize("protocol", ["reference", "heldout"])
def test_the_same_seed_gives_the_same_digest_and_limit_keeps_each_result(cli, protocol):
    first, second, other = (cli.run(f"protocol={protocol}", "limit=8", f"seed={seed}") for seed in (1, 1, 2))
    assert first.manifest()["results_digest"] == second.manifest()["results_digest"]
    assert first.metrics() == second.metrics()
    assert set(by_id(first)) != set(by_id(other))
    assert by_id(first).items() <= by_id(cli.run(f"protocol={protocol}", "limit=12", "seed=1")).items()


def test_two_workers_give_the_digest_of_one(cli):
    one, two = (cli.run("limit=40", f"workers={workers}") for workers in (1, 2))
    assert one.manifest()["results_digest"] == two.manifest()["results_digest"]


def test_a_users_function_meets_all_series_in_cutoff_order_and_draws_from_the_seed(cli):
    write_shops(days=168)
    words = custom("""
        cutoffs = []
        def forecast(view):
            cutoffs.append(view.description.cutoff)
            assert cutoffs == sorted(cutoffs)
            return np.random.normal(100, 1, view.horizon) + random.random()
    """)
    runs = [cli.run(*words, *SHOPS, extra) for extra in ("workers=1", "workers=2", "seed=1")]
    one, two, reseeded = (run.manifest()["results_digest"] for run in runs)
    assert [run.metrics()["scored"] for run in runs] == [60] * 3
    assert one == two != reseeded


def test_a_forecaster_that_writes_to_its_history_spoils_no_baseline(cli):
    words = custom("""
        def forecast(view):
            numbers = np.tile(view.history[-7:], (4, 1))
            view.history.flags.writeable = True
            view.history[:] = 0
            return numbers, None
    """)
    assert all(one["mase"] == one["baseline_mase"] for one in cli.run(*words, "limit=3").records())


def test_a_worker_keeps_a_large_model_that_it_loads_late(cli):
    write_shops(days=168, shops=2)
    words = custom("""
        weights = []
        def forecast(view):
            if not weights:
                weights.append(np.ones(45_000_000))
                time.sleep(1.1)
            return view.history[-7:]
    """)
    assert cli.run(*words, *SHOPS, "workers=2").metrics()["scored"] == 40


def test_a_custom_forecaster_takes_params_and_is_marked_unverified(cli):
    words = custom("def forecast(view, lift=0):\n    return [lift] * view.horizon, 'Births stay flat.'")
    run = cli.run(*words, "forecaster.params.lift=9000", "limit=2")
    manifest = run.manifest()
    assert {value for record in run.records() for (value,) in record["forecast"]} == {9000}
    assert (manifest["reasoning_provenance_verified"], manifest["promotion_eligible"]) == (False, False)
    assert [Path(file).name for file in manifest["source_hashes"]] == ["model.py"]


def test_a_failing_window_is_recorded_and_counts_against_the_rate(cli):
    words = custom("""
        def forecast(view):
            if view.description.cutoff.year % 2:
                raise KeyError("odd year")
            return np.tile(view.history[-7:], (4, 1))
    """)
    run = cli.run(*words)
    metrics, records = run.metrics(), list(run.records())
    assert metrics["failed"] + metrics["scored"] == 75
    assert {one["reason"] for one in records if one["status"] == "failed"} == {"forecaster: KeyError: 'odd year'"}
    assert metrics["success_rate"] == sum(one["mase"] < 1 for one in records if one["mase"] is not None) / 75


def test_a_fault_in_the_claims_judge_costs_no_forecast(cli, monkeypatch):
    monkeypatch.setattr("tfrbench.runners.judges.judge_claims", lambda *arguments: 1 / 0)
    result = cli(HELDOUT, "limit=2", "hydra.run.dir=run")
    metrics = RunFolder.open("run").metrics()
    assert (result.code, metrics["scored"], metrics["s_coverage"]) == (0, 2, 0)
    assert "ZeroDivisionError" in result.err


def test_a_run_in_which_no_window_got_a_forecast_exits_one(cli):
    result = cli(*custom("def forecast(view):\n    return [1]"), "limit=2")
    assert result.code == 1
    assert "no window got a forecast" in result.err


def test_a_constant_history_is_rejected_before_any_call(cli):
    table = write_shops()
    table.loc[table["shop"] == "s1", "sales"] = 5
    table.to_csv("shops.csv", index=False)
    words = custom("def forecast(view):\n    assert view.description.series != 's1'\n    return view.history[-7:]")
    metrics = cli.run(*words, *SHOPS).metrics()
    assert (metrics["scored"], metrics["rejected"], metrics["failed"]) == (12, 6, 0)


def test_late_news_is_withheld_from_a_forecaster_and_found_in_construction(cli):
    write_shops(days=35, shops=1)
    Path("events.csv").write_text(
        "text,event_time,published_at\n"
        "A fair,2023-02-01,2023-01-10\nA strike,2023-02-02,2023-02-01\nA rumour,2023-02-03,\n"
    )
    words = (*SHOPS, "events=file", "events.file.path=events.csv")
    (held_out,), (reference,) = cli.run(HELDOUT, *words).records(), cli.run(*words).records()
    assert ([event["text"] for event in held_out["events"]], held_out["events_withheld"]) == (["A fair"], 2)
    assert len(reference["events"]) == 3


def test_one_role_can_be_the_users(cli):
    Path("roles.py").write_text(
        "def harsh(request):\n    return 3\n\ndef last(candidates):\n    return len(candidates) - 1\n"
    )
    run = cli.run("callbacks.consistency=roles.py:harsh", "callbacks.select=roles.py:last", "limit=2", "max_rounds=2")
    assert run.manifest()["selection"] == "roles.py:last"
    assert [(one["s"], one["rounds"], one["candidates"][-1]["selected"]) for one in run.records()] == [(3, 2, True)] * 2


class TestAssisted:
    def test_it_has_its_own_label_and_a_window_without_a_reference_is_a_miss(self, cli):
        references = cli.run("limit=20", "max_rounds=1")
        run = cli.run("protocol=assisted", f"references={references.path}", "limit=20")
        manifest, built = run.manifest(), by_id(references)
        assert manifest["protocol"] == "reference_assisted_forecast_not_heldout_evaluation"
        assert not manifest["promotion_eligible"]
        assert 0 < run.metrics()["success_rate"] == references.metrics()["acceptance_rate"] < 1
        assert all(one["mase"] == built[one["id"]]["summary_mase"] for one in run.records() if one["mase"])

    def test_windows_that_the_references_never_tried_are_noted(self, cli):
        run = cli.run("protocol=assisted", f"references={cli.run('limit=4').path}", "limit=10")
        assert "never tried 6 of these windows" in run.manifest()["notes"][0]

    def test_a_held_out_forecaster_is_refused_them(self, cli):
        references = cli.run("limit=1")
        assert "protocol=assisted" in cli.refusal(HELDOUT, f"references={references.path}")

    def test_unfinished_references_are_refused(self, cli):
        references = cli.run("limit=1")
        references.update_manifest(status="interrupted")
        assert f"tfrbench resume {references.path}" in cli.refusal("protocol=assisted", f"references={references.path}")

    def test_references_of_other_windows_or_of_another_protocol_are_refused(self, cli):
        references, held_out = cli.run("limit=1"), cli.run(HELDOUT, "limit=1")
        assert "another context" in cli.refusal(
            "protocol=assisted", f"references={references.path}", "dataset.horizon=7"
        )
        assert "Give a run of protocol=reference" in cli.refusal("protocol=assisted", f"references={held_out.path}")


def test_a_run_never_overwrites_anothers_folder(cli):
    run = cli.run(HELDOUT, "limit=1")
    before = {file.name: file.read_bytes() for file in run.path.iterdir()}
    assert "never overwrites" in cli.refusal(HELDOUT, "limit=2", f"hydra.run.dir={run.path}")
    assert {file.name: file.read_bytes() for file in run.path.iterdir()} == before


def test_every_json_file_of_a_run_is_strict_json(cli):
    run = cli.run(HELDOUT, "limit=1")
    for text in [*(run.path / "windows.jsonl").read_text().splitlines(), (run.path / "metrics.json").read_text()]:
        assert isinstance(json.loads(text, parse_constant=pytest.fail), dict)
