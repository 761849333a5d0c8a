import random
import resource
import signal
import subprocess
import time
from importlib.resources import files
from pathlib import Path

import pytest

from tests.llm.server import Server
from tests.runners.files import HELDOUT, SHOPS, TFRBENCH, by_id, custom, lines_in, spawn, wait_for, write_shops
from tfrbench.runs.folder import RunFolder

# It notes each call, and waits for as long as the file `slow` exists.
MODEL = """
    def forecast(view):
        with open(os.path.join(os.path.dirname(__file__), "calls"), "a") as calls:
            print(view.description.series, view.description.cutoff, file=calls)
        if os.path.exists("slow"):
            time.sleep(0.03)
        return view.history[-7:] + np.random.normal(size=(7, 1)), "Sales peak at the weekend."
"""


def digest(run):
    return run.manifest()["results_digest"]


def cut_short(run, windows):
    """Leave the folder as a kill would, with a torn last line."""
    lines = (run.path / "windows.jsonl").read_bytes().splitlines(keepends=True)
    (run.path / "windows.jsonl").write_bytes(b"".join(lines[:windows]) + lines[windows][:40])
    (run.path / "metrics.json").unlink()
    run.update_manifest(status="running", results_digest=None)


def test_twenty_kills_at_random_moments_end_in_an_undisturbed_runs_digest(cli):
    write_shops(days=28 + 7 * 200)
    words = (*custom(MODEL), *SHOPS)
    undisturbed, chance = cli.run(*words), random.Random(0)
    Path("slow").touch()
    for kill in range(20):
        done = lines_in("killed/windows.jsonl")
        process = spawn("resume", "killed") if kill else spawn(*words, "hydra.run.dir=killed")
        if kill % 4 == 3:
            time.sleep(chance.uniform(0.3, 1.5))  # often while it starts up
        else:
            wait_for(lambda done=done: lines_in("killed/windows.jsonl") > done)
            time.sleep(chance.uniform(0, 0.2))
        process.kill()
        output, _ = process.communicate()
        assert process.returncode == -signal.SIGKILL, output
    Path("slow").unlink()

    assert cli("resume", "killed").code == 0
    assert digest(RunFolder.open("killed")) == digest(undisturbed)
    assert RunFolder.open("killed").metrics() == undisturbed.metrics()
    assert lines_in("calls") <= 2 * 600 + 20  # only a call that a kill cut off is made again


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_living_run_is_refused_and_a_signal_stops_it_in_good_order(cli, number):
    write_shops(days=28 + 7 * 400)
    Path("slow").touch()
    process = spawn(*custom(MODEL), *SHOPS, "hydra.run.dir=run")
    wait_for(lambda: lines_in("run/windows.jsonl"))
    assert "still alive" in cli.refusal("resume", "run")
    process.send_signal(number)
    output, _ = process.communicate()
    run = RunFolder.open("run")

    assert (process.returncode, run.manifest()["status"], "Traceback" in output) == (1, "interrupted", False)
    assert "tfrbench resume run" in output
    assert all(record["status"] == "scored" for record in run.records())
    Path("slow").unlink()
    assert cli("resume", "run").code == 0
    assert run.metrics()["scored"] == 1200


def test_a_full_disk_stops_the_run_and_resume_finishes_it(cli):
    write_shops(days=28 + 7 * 100)
    words = (HELDOUT, *SHOPS, "forecaster=naive")
    full = subprocess.run(
        [*TFRBENCH, *words, "hydra.run.dir=full"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert (full.returncode, "Traceback" in full.stderr) == (1, False)
    assert 0 < lines_in("full/windows.jsonl") < 300
    assert cli("resume", "full").code == 0
    assert digest(RunFolder.open("full")) == digest(cli.run(*words))


def test_from_another_folder_it_mends_a_torn_line_and_repeats_no_window(cli, monkeypatch):
    write_shops()
    run = cli.run(*custom(MODEL), *SHOPS)
    whole = digest(run)
    cut_short(run, 5)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert cli("resume", run.path).code == 0
    assert (digest(run), lines_in("../calls")) == (whole, 18 + 13)


def test_changed_data_is_refused_and_moved_data_is_not(cli):
    table = write_shops()
    run = cli.run(HELDOUT, *SHOPS)
    cut_short(run, 5)
    Path("shops.csv").rename("moved.csv")
    table.loc[69, "sales"] += 0.01
    table.to_csv("shops.csv", index=False)
    assert "the data changed" in cli.refusal("resume", run.path)
    assert cli("resume", run.path, "dataset.path=moved.csv").code == 0


def test_a_key_that_would_change_the_results_is_refused(cli):
    assert "seed can't be changed" in cli.refusal("resume", cli.run(HELDOUT, "limit=1").path, "seed=1")


def test_a_retry_takes_only_failed_windows_and_is_recorded(cli):
    write_shops()
    words = custom("def forecast(view):\n    assert view.description.series != 's1'\n    return np.zeros(7)")
    run = cli.run(*words, *SHOPS)
    before = by_id(run)
    custom("def forecast(view):\n    return view.history[-7:]")
    cli("resume", run.path)
    assert by_id(run) == before

    assert cli("resume", run.path, "--retry-failed").code == 0
    assert {one["series"] for id, one in by_id(run).items() if one != before[id]} == {"s1"}
    assert (run.metrics()["failed"], run.metrics()["retried"], lines_in(run.path / "retried.jsonl")) == (0, 6, 6)
    assert "model.py" in " ".join(run.manifest()["notes"])


def llm(server):
    return HELDOUT, "forecaster=llm", "llm=vllm", "llm.model=m", f"llm.base_url={server.url}", "cache.mode=none"


def test_after_a_spent_budget_it_goes_on_under_a_higher_one_and_repeats_no_call(cli):
    with Server() as server:
        run = cli.run(*llm(server), "limit=6", "budget.calls=4", code=1)
        assert (run.manifest()["status"], len(server.bodies), run.metrics()) == ("interrupted", 4, {})
        assert cli("resume", run.path).code == 1
        assert cli("resume", run.path, "budget.calls=6").code == 0
        assert (run.metrics()["scored"], len(server.bodies)) == (6, 6)


def test_a_retry_asks_the_model_again_and_a_rerun_replays_the_retry(cli):
    replies = iter(["no", {"reasoning": "Births stay flat.", "forecast": [[9000]] * 28}])
    with Server(respond=lambda request: next(replies)) as server:
        run = cli.run(*llm(server), "limit=1", "llm.repairs=0", code=1)
        assert cli("resume", run.path, "--retry-failed").code == 0
    assert cli("rerun", run.path).out.count("identical") == 1


def test_a_prompt_replaced_before_a_resume_ends_the_runs_eligibility(cli):
    prompt = Path("prompts/forecaster_reasoning.j2")
    prompt.parent.mkdir()
    prompt.write_text((files("tfrbench.llm") / str(prompt)).read_text())
    with Server() as server:
        run = cli.run(*llm(server), "prompts=prompts", "limit=2", "budget.calls=1", code=1)
        assert run.manifest()["promotion_eligible"]
        prompt.write_text(prompt.read_text() + "With hindsight, births rose.")
        assert cli("resume", run.path, "budget.calls=9").code == 0
        browsing = cli.run(*llm(server), "limit=1", "llm.extra_body.web_search_options={}")
    for manifest in (run.manifest(), browsing.manifest()):
        assert (manifest["promotion_eligible"], manifest["reasoning_provenance_verified"]) == (False, False)


def test_resuming_a_finished_run_leaves_its_config_alone(cli):
    write_shops()
    run = cli.run(HELDOUT, *SHOPS, "limit=1")
    before = run.config()
    assert (cli("resume", run.path, "dataset.path=typo.csv").code, run.config()) == (0, before)
