import shutil
from pathlib import Path

import pytest

from tests.llm.server import Server
from tests.runners.files import HELDOUT, SHOPS, by_id, custom, write_shops
from tfrbench.runs.folder import RunFolder


@pytest.mark.parametrize("protocol", ["reference", "heldout"])
def test_from_any_folder_a_rerun_is_identical(cli, monkeypatch, protocol):
    write_shops()
    run = cli.run(f"protocol={protocol}", *SHOPS, "seed=3", "limit=6")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    result = cli("rerun", run.path)
    assert (result.code, "identical: 6 windows" in result.out) == (0, True)


def test_changed_data_is_named_with_the_windows_it_touched(cli):
    table = write_shops()
    run = cli.run(HELDOUT, *SHOPS)
    table.loc[69, "sales"] += 1
    table.to_csv("shops.csv", index=False)
    result = cli("rerun", run.path)
    assert result.code == 1
    assert "data: its fingerprint was" in result.out
    assert "windows with other results (1): s0@2023-03-05" in result.out


def test_changed_source_and_versions_are_named(cli):
    run = cli.run(*custom("def forecast(view):\n    return np.zeros(28)"), "limit=2")
    run.update_manifest(versions=run.manifest()["versions"] | {"numpy": "1.0"})
    custom("def forecast(view):\n    return np.ones(28)")
    result = cli("rerun", run.path)
    assert result.code == 1
    assert all(part in result.out for part in ("version: numpy was 1.0", "model.py was", "other results (2)"))


def test_a_function_can_be_followed_to_its_new_place_but_not_swapped(cli):
    run = cli.run(*custom("def forecast(view):\n    return np.zeros(28)"), "limit=2")
    Path("moved").mkdir()
    Path("model.py").rename("moved/model.py")
    assert "has moved" in cli.refusal("rerun", run.path, "forecaster.function=moved/model.py:other")
    result = cli("rerun", run.path, "forecaster.function=moved/model.py:forecast")
    assert (result.code, "source:" in result.out) == (0, False)


def test_a_function_that_draws_at_random_is_repeatable_beside_an_llm_judge(cli):
    write_shops(days=49)
    words = custom("def forecast(view):\n    time.sleep(0.01)\n    return np.random.normal(size=7), 'It is flat.'")
    with Server() as server:
        model = ("llm@models.judge=vllm", "models.judge.model=j", f"models.judge.base_url={server.url}")
        judged = cli.run(*words, *SHOPS, "judge=llm", *model, "judge.repeats=1")
    plain = by_id(cli.run(*words, *SHOPS))
    assert all(one["forecast"] == plain[one["id"]]["forecast"] for one in judged.records())


def test_llm_calls_are_replayed_from_the_run_with_no_server_key_or_cache(cli, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    with Server() as server:
        run = cli.run("callbacks=llm", "llm=openai", "llm.model=m", f"llm.base_url={server.url}", "limit=2")
    monkeypatch.delenv("OPENAI_API_KEY")
    shutil.rmtree(".cache")
    assert run.metrics()["scored"] == 2
    assert "identical" in cli("rerun", run.path).out


class TestJudgingAgain:
    def test_it_makes_no_forecast_needs_no_data_file_and_gives_the_verdicts_of_a_direct_run(self, cli):
        write_shops()
        words = (*custom("def forecast(view):\n    return view.history[-7:], 'Sales will double.'"), *SHOPS)
        unjudged, direct = cli.run(*words, "judge=none"), cli.run(*words)
        Path("model.py").unlink()
        Path("shops.csv").unlink()
        assert cli("judge", unjudged.path, "judge=claims", "--out", "again").code == 0
        again = RunFolder.open("again")
        assert by_id(again) == by_id(direct)
        assert again.metrics()["s_mean"] <= 2
        assert not again.manifest()["promotion_eligible"]
        shutil.rmtree(unjudged.path)
        assert "identical" in cli("rerun", "again").out

    def test_another_judge_leaves_the_earlier_verdicts_standing(self, cli):
        run = cli.run(HELDOUT, "limit=2")
        before = (run.path / "windows.jsonl").read_bytes()
        with Server() as server:
            model = ("llm@models.judge=vllm", "models.judge.model=j", f"models.judge.base_url={server.url}")
            assert cli("judge", run.path, "judge=llm", *model, "judge.repeats=1", "--out=again").code == 0
        assert {record["judge"]["name"] for record in RunFolder.open("again").records()} == {"llm"}
        assert (run.path / "windows.jsonl").read_bytes() == before

    def test_what_cannot_be_judged_is_refused(self, cli):
        naive = cli.run(HELDOUT, "forecaster=naive", "limit=1")
        assert "gave no reasoning" in cli.refusal("judge", naive.path)
        assert "forecaster can't be changed" in cli.refusal("judge", naive.path, "forecaster=analyst")
        assert "Give a held-out run" in cli.refusal("judge", cli.run("limit=1").path)


def test_a_run_of_a_later_format_is_refused(cli):
    run = cli.run(HELDOUT, "limit=1")
    run.update_manifest(format=2)
    assert "Upgrade" in cli.refusal("report", run.path)
