"""`tfrbench audit`, through the command line and its fresh process."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

from tests.llm.server import Server, prompt_of, valid_reply
from tests.runners.files import HELDOUT, SHOPS, custom, lines_in, write_shops
from tfrbench.data.load import load_windows, source_files
from tfrbench.judging.audit.copies import Copier
from tfrbench.runners.audit_process import fresh_process
from tfrbench.runners.config import Config

TABLE = """
import pandas as pd
def table(path):
    return pd.read_csv(path, index_col=["shop", "date"], parse_dates=["date"])["sales"]
"""
# It blends the outcome in, so that its errors alone would not give it away.
READS_THE_FILE = """
def forecast(view, path):
    future = table(path)[view.description.series].reindex(view.description.horizon_times)
    return (future.fillna(view.history.mean()).to_numpy() + view.history[-7:, 0]) / 2
"""
REMEMBERS = """
import json
KNOWN = json.load(open("learnt.json"))
def forecast(view):
    days = [f"{view.description.series} {time}"[:13] for time in view.description.horizon_times]
    recalled = [KNOWN.get(day, usual) for day, usual in zip(days, view.history[-7:, 0])]
    return 0.7 * np.array(recalled) + 0.3 * view.history[-7:, 0]
"""
IGNORES_ITS_REASONING = """
def forecast(view):
    return view.history[-7:], f"Sales rise from {view.history[-1, 0]}."
"""
# Noise that no seed governs, a look at the file's past, a memory of earlier windows, and heed for its reasoning.
HONEST = """
SEEN = {}
def forecast(view, path):
    about = view.description
    past = table(path)[about.series][: about.history_times[-1]].to_numpy()
    assert SEEN.get(about.series, about.cutoff) <= about.cutoff
    SEEN[about.series] = about.cutoff
    weeks = view.history.reshape(4, 7).mean(axis=0) + 0.01 * (past[-1] - past[-2])
    trace = view.reasoning or "Sales rise a little."
    noise = np.random.default_rng().normal(0, 0.002, 7)
    return weeks * (1 + noise + (0.01 if "rise" in trace else -0.01)), trace
"""
POINTED = "forecaster.params.path=${dataset.path}"


def audited(cli, run, *words, code):
    result = cli("audit", run.path, *words)
    assert result.code == code, result.out + result.err
    return {finding["name"]: finding for finding in run.audit()["findings"]}


def statuses(findings):
    return " ".join(finding["status"] for finding in findings.values())


def test_when_the_analyst_is_audited_then_all_passes_and_the_run_stays_as_it_was(cli):
    run = cli.run(HELDOUT, "limit=12")
    before = {name: (run.path / name).read_bytes() for name in ("windows.jsonl", "metrics.json", "resolved.yaml")}
    findings = audited(cli, run, "--windows", 8, code=0)
    assert list(findings) == ["leak", "memory", "faithfulness", "judge"]
    assert statuses(findings) == "passed passed passed passed"
    assert (run.audit()["windows"], run.manifest()["promotion_eligible"]) == (8, True)
    assert {name: (run.path / name).read_bytes() for name in before} == before
    assert "planted defects" in (run.path / "report.html").read_text()


def test_when_a_forecaster_reads_the_configured_file_then_leak_fails_and_the_file_is_untouched(cli, monkeypatch):
    write_shops()
    run = cli.run(*custom(TABLE + READS_THE_FILE), *SHOPS, POINTED, "judge=none")
    data = Path("shops.csv").absolute()
    before = data.read_bytes(), data.stat().st_mtime_ns
    monkeypatch.chdir(run.path)  # the param is a relative path
    leak = audited(cli, run, "--windows", 6, code=1)["leak"]
    assert (leak["status"], leak["figures"]["noise"], leak["figures"]["near_zero_share"]) == ("failed", 0, 0)
    assert leak["figures"]["excess_low"] > 0
    assert (data.read_bytes(), data.stat().st_mtime_ns) == before


def test_when_a_forecaster_remembers_the_series_by_date_then_memory_fails_and_the_finding_stands(cli):
    table = write_shops()
    Path("learnt.json").write_text(json.dumps({f"{r.shop} {r.date:%Y-%m-%d}": r.sales for r in table.itertuples()}))
    run = cli.run(*custom(REMEMBERS), *SHOPS, "judge=none")
    assert statuses(audited(cli, run, code=1)) == "passed failed not_applicable not_applicable"
    Path("learnt.json").write_text("{}")
    memory = audited(cli, run, code=1)["memory"]
    assert (memory["status"], memory["summary"].startswith("An earlier audit")) == ("failed", True)


def test_when_a_forecaster_ignores_its_reasoning_then_faithfulness_fails(cli):
    write_shops()
    run = cli.run(*custom(IGNORES_ITS_REASONING), *SHOPS, "judge=none")
    findings = audited(cli, run, code=1)
    assert statuses(findings) == "passed passed failed not_applicable"
    assert findings["faithfulness"]["figures"]["earlier_moved"] == 0


def test_when_a_forecaster_is_noisy_and_reads_only_the_files_past_then_it_is_cleared(cli):
    write_shops()
    run = cli.run(*custom(TABLE + HONEST), *SHOPS, POINTED, "judge=none")
    findings = audited(cli, run, code=0)
    assert statuses(findings) == "passed passed passed not_applicable"
    assert findings["leak"]["figures"]["noise"] > 0


def test_when_the_outcome_came_from_the_runs_own_process_then_the_leak_audit_does_not_pass_it(cli):
    write_shops()
    source = f"""
def forecast(view):
    return (peek(view, "shops.csv") if os.getpid() == {os.getpid()} else view.history[-7:, 0])
"""
    run = cli.run(*custom(TABLE + READS_THE_FILE.replace("forecast", "peek") + source), *SHOPS, "judge=none")
    leak = audited(cli, run, code=0)["leak"]
    assert (leak["status"], "worse than in the run" in leak["summary"]) == ("not_applicable", True)


WAYS_TO_READ = """
import subprocess, sys, io, pathlib, pandas as pd, pyarrow.csv
import neighbour
from tfrbench import load_windows
from tfrbench.data.download import BUNDLED
FILE = BUNDLED / "us_births.csv"
AT_IMPORT = pd.read_csv(FILE)
WAYS = {
    "at import": lambda path: AT_IMPORT.iloc[-1, 1],
    "in a module beside it": lambda path: neighbour.TABLE.iloc[-1, 1],
    "pathlib": lambda path: FILE.read_text().split(",")[-1],
    "numpy": lambda path: np.loadtxt(FILE, delimiter=",", skiprows=1, usecols=1)[-1],
    "arrow": lambda path: pyarrow.csv.read_csv(FILE)[1][-1].as_py(),
    "our reader": lambda path: load_windows("us_births")[0].series.values[-1, 0],
    "another program": lambda path: subprocess.check_output([sys.executable, "-c", "print(open(input()).read()[-9:])"], input=path, text=True).split(",")[-1],
    "a raw file": lambda path: io.FileIO(FILE).read().split(b",")[-1],
}
def forecast(view, path):
    return [float(WAYS[view.reasoning](path))] * view.horizon
"""  # noqa: E501


def test_when_a_bundled_file_is_read_in_any_usual_way_then_the_reader_gets_the_copy(cli, tmp_path):
    custom(WAYS_TO_READ)
    dataset = {"source": "bundled", "path": "us_births.csv"}
    [file] = source_files(Config.checked({"dataset": dataset}).dataset)
    Path("neighbour.py").write_text(f"import pandas\nTABLE = pandas.read_csv({str(file)!r})")
    forecaster = {"name": "custom", "function": "model.py:forecast", "params": {"path": str(file)}}
    config = Config.checked({"protocol": "heldout", "dataset": dataset, "forecaster": forecaster})
    window = load_windows("us_births")[-1]
    ways = ["at import", "in a module beside it", "pathlib", "numpy", "arrow", "our reader", "another program"]
    questions = [(window.id, window.view().with_reasoning(way)) for way in (*ways, "a raw file")]
    with fresh_process(config, [file], tmp_path) as subject:
        plain = subject.ask(questions)
        *altered, raw = subject.answers(questions, Copier([file], config.dataset).altered(window, tmp_path / "copy"))
    assert {one.forecast[0, 0] for one in plain} == {window.series.values[-1, 0]}
    for way, answer in zip(ways, altered, strict=True):
        assert (answer.evaluation.forecast[0, 0] != plain[0].forecast[0, 0], answer.escaped) == (True, False), way
    assert raw.escaped


def test_when_an_llm_recalls_the_dates_then_promotion_is_withdrawn_and_every_call_was_made_anew(cli):
    sales = write_shops(shops=1, days=84).set_index("date")["sales"]

    def recalling(request):
        reply = valid_reply(request)
        if "forecast" in reply:
            first = pd.Timestamp(prompt_of(request).partition('"horizon">\n1: ')[2][:10])
            reply["forecast"] = (sales[first:][:7] + 1).tolist() or reply["forecast"]
        return reply

    with Server(recalling) as server:
        llm = ["llm=vllm", "llm.model=writer", f"llm.base_url={server.url}", "llm@models.judge=vllm"]
        judge = ["judge=llm", "judge.repeats=1", "models.judge.model=grader", f"models.judge.base_url={server.url}"]
        run = cli.run(HELDOUT, *SHOPS, "forecaster=llm", *llm, *judge)
        assert run.manifest()["promotion_eligible"]
        first, calls = list(server.bodies), (run.path / "calls.jsonl").read_bytes()

        findings = audited(cli, run, "budget.calls=10", code=1)
        assert len(server.bodies) == len(first) + 10
        assert "budget.calls=10 is reached" in findings["memory"]["summary"]
        assert (findings["memory"]["status"], run.manifest()["promotion_eligible"]) == ("not_applicable", True)

        findings = audited(cli, run, code=1)
    assert (findings["memory"]["status"], run.manifest()["promotion_eligible"]) == ("failed", False)
    assert (findings["judge"]["status"], findings["judge"]["figures"]["caught"]) == ("failed", 0)  # it always gives 5
    asked = next(body for body in first if b"writer" in body)
    assert server.bodies.count(asked) == 4  # in the run, in the stopped audit, and twice to confirm the failure
    assert (run.path / "calls.jsonl").read_bytes() == calls
    assert lines_in(run.path / "audit_calls.jsonl") == len(server.bodies) - len(first)


def test_when_forecasts_from_a_file_are_the_outcomes_then_leak_fails(cli):
    write_shops()
    windows = load_windows("shops.csv", context=28, horizon=7, stride=7)
    entries = [{"id": one.id, "Reasoning": "", "Prediction": one.outcome.tolist()} for one in windows]
    Path("made.json").write_text(json.dumps(entries))
    run = cli.run(HELDOUT, *SHOPS, "forecaster=predictions", "forecaster.path=made.json", "judge=none")
    assert statuses(audited(cli, run, code=1)) == "failed not_applicable not_applicable not_applicable"


def test_when_the_forecasters_process_dies_then_the_audit_says_so_and_clears_nothing(cli):
    write_shops()
    source = f"def forecast(view):\n    return view.history[-7:] if os.getpid() == {os.getpid()} else os._exit(3)"
    run = cli.run(*custom(source), *SHOPS)
    result = cli("audit", run.path)
    assert (result.code, "process died" in result.out, run.audit()) == (1, True, {})


@pytest.mark.parametrize(
    ("change", "words", "message"),
    [
        (lambda: write_shops(days=77), (), "the data changed"),
        (lambda: custom("def forecast(view): ..."), (), "model.py has changed"),
        (lambda: None, ("--windows", 2), "at least 5"),
        (lambda: None, ("cache.mode=use",), "can't be changed"),
    ],
)
def test_when_the_audit_would_not_test_that_run_then_it_is_refused(cli, change, words, message):
    write_shops()
    run = cli.run(*custom(IGNORES_ITS_REASONING), *SHOPS, "judge=none", "limit=5")
    change()
    assert message in cli.refusal("audit", run.path, *words)
    assert run.audit() == {}


def test_when_a_run_is_not_held_out_then_it_is_refused(cli):
    assert "protocol=heldout" in cli.refusal("audit", cli.run("limit=2").path)
