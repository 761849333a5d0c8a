import csv
import io
import re
import shutil
import subprocess

import numpy as np
import pytest
from rich.console import Console

from tests.reports.folders import UNRULY, constructed, judged, record, records, write_run
from tfrbench.errors import UserError
from tfrbench.protocol import HELDOUT, REFERENCE
from tfrbench.reports.compare import FORMATS, compare_runs, print_comparison, print_sweep, render_comparison
from tfrbench.reports.table import DIMENSIONS
from tfrbench.runs.folder import AUDIT, MANIFEST

NOISY = np.random.default_rng(0).lognormal(0, 0.3, 60)


@pytest.fixture
def run(tmp_path):
    def write(model, windows, **details):
        return write_run(tmp_path / str(len(list(tmp_path.iterdir()))), windows, model=model, **details)

    return write


def shown(show, what, width=100):
    console = Console(file=io.StringIO(), width=width)
    show(what, console)
    return " ".join(console.file.getvalue().split())


def values(ranking, key):
    return {row.name: row.figures[key].value for row in ranking.rows if key in row.figures}


def table(comparison):
    return list(csv.DictReader(io.StringIO(render_comparison(comparison, "csv"))))


def test_when_given_fevs_example_then_skill_and_win_rate_are_fevs(run):
    relative = [[1, 0.5, 2], [1, 1, 0.5], [1, 0.25, 1], [1, 2, 4]]
    runs = [
        run(model, records([error * (task + 1)] * (task + 2), baseline_mase=task + 1.0), dataset=f"task {task}")
        for task, errors in enumerate(relative)
        for model, error in zip("abc", errors, strict=True)
    ]
    overall = compare_runs(runs).rankings[0]
    assert values(overall, "win_rate") == pytest.approx({"a": 0.5, "b": 0.6875, "c": 0.3125})
    assert values(overall, "skill") == pytest.approx({"a": 0, "b": 0.292893, "c": -0.414214}, abs=1e-6)
    assert [(row.rank, row.name) for row in overall.rows] == [(1, "b"), (2, "a"), (3, "c")]


def test_when_errors_are_extreme_then_skill_is_clipped_and_the_order_is_kept(run):
    runs = [run(model, records([error] * 3)) for model, error in {"a": 500, "b": 200, "c": 0}.items()]
    (ranking,) = compare_runs(runs).rankings
    assert values(ranking, "skill") == pytest.approx({"c": 0.99, "b": -99, "a": -99})
    assert [(row.rank, row.name) for row in ranking.rows] == [(1, "c"), (2, "b"), (3, "a")]


def test_when_datasets_have_domains_then_there_is_a_ranking_for_each_scope(run):
    domains = {"apple": "Finance", "amazon": "Finance", "solar": "Energy"}
    runs = [run(model, records(NOISY), dataset=name, domain=domains[name]) for model in "ab" for name in domains]
    rankings = {(one.scope, one.title): one.datasets for one in compare_runs(runs).rankings}
    assert rankings["overall", "Overall"] == ("amazon", "apple", "solar")
    assert rankings["domain", "Finance"] == ("amazon", "apple")
    assert len(rankings) == 6


def test_when_an_entry_skips_a_dataset_then_the_overall_ranking_leaves_that_one_out_and_says_so(run):
    runs = [run(model, records([0.5] * 3), dataset="easy") for model in "ab"]
    comparison = compare_runs([*runs, run("a", records([9] * 3), dataset="hard")])
    assert values(comparison.rankings[0], "skill") == {"a": 0.5, "b": 0.5}
    assert "not every entry ran on hard" in shown(print_comparison, comparison)


def test_when_a_forecaster_fails_on_hard_windows_then_it_gains_nothing(run):
    easy = [record(n, 0.5) for n in range(3)]
    honest = run("honest", [*easy, record(3, 3.0, baseline_mase=4.0)])
    evasive = run("evasive", [*easy, record(3, status="failed", baseline_mase=4.0)])
    (ranking,) = compare_runs([evasive, honest]).rankings
    assert list(values(ranking, "mase").items()) == [("honest", 1.125), ("evasive", 1.375)]
    assert values(ranking, "failed") == {"honest": 0, "evasive": 1}
    assert values(ranking, "success_rate") == {"honest": 0.75, "evasive": 0.75}


def test_when_a_difference_is_noise_then_it_says_so_and_a_small_steady_one_is_not(run):
    first, steady = run("first", records(NOISY)), run("steady", records(NOISY * 1.01))
    lucky = run("lucky", records(np.random.default_rng(1).permutation(NOISY) * 1.01))
    clear, unclear = (shown(print_comparison, compare_runs([first, other])) for other in (steady, lucky))
    assert "first beats steady. It has 1.0% less error, which is more than noise" in clear
    assert "first can't be told from lucky. It has 1.0% less error, which is within noise" in unclear
    assert re.search(r"interval: [\d.]+% (more to [\d.]+% less|less to [\d.]+% more)", unclear)
    assert [row["within_noise_of"] for row in table(compare_runs([first, lucky]))] == ["lucky", "first"]


def test_when_one_entry_is_within_noise_of_another_then_the_other_says_the_same(run):
    shuffled = np.random.default_rng(1).permutation(NOISY[:15])
    runs = [run(f"{factor:.2f}", records(shuffled * factor)) for factor in np.arange(1.05, 1.5, 0.02)]
    (ranking,) = compare_runs([run("first", records(NOISY[:15])), *runs]).rankings
    noise = {row.name: row.noise for row in ranking.rows}
    assert 0 < len(noise["first"]) < len(runs)
    assert noise["first"] == [name for name in sorted(noise) if "first" in noise[name]]


def test_when_windows_are_too_few_then_no_difference_is_claimed(run):
    text = shown(print_comparison, compare_runs([run("a", records([0.5] * 5)), run("b", records([2] * 5))]))
    assert "too few to tell that from noise" in text


def test_when_one_run_is_compared_then_its_figures_are_those_of_its_report(run):
    one = run("a", records(NOISY), dataset="second")
    row = table(compare_runs([run("a", records(NOISY), dataset="first"), one]))[-1]
    for key in ("skill", "skill_low", "success_rate", "success_rate_high"):
        assert float(row[key]) == pytest.approx(one.metrics()[key])


@pytest.mark.parametrize(
    ("other", "why"),
    [
        ({"protocol": "reference"}, "different protocol labels"),
        ({"protocol": "assisted"}, "different protocol labels"),
        ({"scoring": "paper"}, "different scoring rules"),
        ({"data_fingerprint": "other", "config": {"limit": 3}}, r"different windows of sales.*limit \(None and 3\)"),
        ({"data_fingerprint": "other"}, "the data's values or times"),
        ({"status": "interrupted"}, "tfrbench resume"),
    ],
)
def test_when_runs_do_not_compare_then_compare_refuses_and_a_sweep_goes_on(run, other, why):
    runs = [run("first", records(NOISY)), run("second", records(NOISY), **other)]
    with pytest.raises(UserError, match=why):
        compare_runs(runs)
    text = shown(print_sweep, runs)
    assert "1 first" in text
    assert "Not compared" in text if "status" in other else "Table 2 of 2" in text


def test_when_a_run_lost_lines_then_it_is_refused(run):
    with pytest.raises(UserError, match="score other windows"):
        compare_runs([run("a", records(NOISY)), run("b", records(NOISY[:-1]))])


def test_when_a_sweeps_runs_are_damaged_or_empty_then_each_is_named(run):
    runs = [run("a", records(NOISY)), run("b", records([1], status="rejected")), run("c", []), run("d", records(NOISY))]
    (runs[2].path / MANIFEST).write_text("{")
    (runs[3].path / "metrics.json").write_text("{")
    text = shown(print_sweep, runs, width=1000).replace(" ", "")
    assert text.count("Notcompared") == 3
    assert all(str(one.path) in text for one in runs[1:])


def test_when_seeds_repeat_an_entry_then_they_are_averaged_and_other_settings_set_entries_apart(run):
    def tuned(alpha, seed, mase):
        return run("mine", records([mase] * 3), seed=seed, config={"forecaster": {"params": {"alpha": alpha}}})

    (ranking,) = compare_runs([tuned(1, 0, 0.5), tuned(1, 1, 1.5), tuned(2, 0, 2.0)]).rankings
    assert values(ranking, "mase") == {"mine (alpha=1)": 1.0, "mine (alpha=2)": 2.0}
    assert values(ranking, "success_rate")["mine (alpha=1)"] == 0.5


def test_when_provenance_is_unverified_then_every_format_marks_it(run):
    comparison = compare_runs([run("mine", records(NOISY), reasoning_provenance_verified=False)])
    assert table(comparison)[0]["provenance_verified"] == "False"
    for text in (shown(print_comparison, comparison), *(render_comparison(comparison, to) for to in ("html", "md"))):
        assert "mine †" in text
        assert "Provenance is unverified" in text
    assert r"mine \dag" in render_comparison(comparison, "tex")


def test_when_a_leak_audit_failed_then_the_run_takes_no_rank_and_no_win(run):
    cheat = run("cheat", records(NOISY / 50))
    cheat.write_json(AUDIT, {"windows": 20, "findings": [{"name": "leak", "status": "failed"}]})
    comparison = compare_runs([cheat, run("good", records(NOISY / 2)), run("poor", records(NOISY))])
    (ranking,) = comparison.rankings
    assert [(row.rank, row.name) for row in ranking.rows] == [(1, "good"), (2, "poor"), (None, "cheat")]
    assert values(ranking, "win_rate") == {"good": 1, "poor": 0}
    assert "good beats poor" in shown(print_comparison, comparison)


def graded(run, model, scores, judge="big"):
    dimensions = {name: {"mean": score, "scores": [score]} for name, score in zip(DIMENSIONS, scores, strict=True)}
    windows = [judged(n, 1, scores[3], name="llm", model=judge, dimensions=dimensions) for n in range(3)]
    return run(model, windows, metrics={"llm_cost_usd": 0.25})


def test_when_one_judge_graded_all_then_dimensions_have_a_mean_rank(run):
    runs = [graded(run, "a", [5, 5, 3, 4]), graded(run, "b", [4, 4, 4, 4]), run("silent", records([1] * 3))]
    (ranking,) = compare_runs(runs).rankings
    assert values(ranking, "mean_rank") == {"a": (1 + 1 + 2 + 1.5) / 4, "b": (2 + 2 + 1 + 1.5) / 4}
    assert values(ranking, "cost_usd") == {"a": 0.25, "b": 0.25}


def test_when_one_datasets_calls_have_no_price_then_there_is_no_overall_cost(run):
    priced = run("a", records([1]), metrics={"llm_calls": 1, "llm_cost_usd": 2}, config={"llm": {"price_in": 1}})
    comparison = compare_runs([priced, run("a", records([1]), metrics={"llm_calls": 1}, dataset="other")])
    assert [values(ranking, "cost_usd") for ranking in comparison.rankings] == [{}, {}, {"a": 2}]
    assert "No cost for a" in shown(print_comparison, comparison)


def test_when_judges_differ_then_there_is_no_mean_rank_and_a_note_says_why(run):
    comparison = compare_runs([graded(run, "a", [5] * 4), graded(run, "b", [4] * 4, judge="small")])
    assert not values(comparison.rankings[0], "mean_rank")
    assert "Different judges" in shown(print_comparison, comparison)


@pytest.mark.parametrize("format", FORMATS)
def test_when_references_are_compared_then_chance_stands_there_and_no_rank_or_skill(run, format):
    windows = [constructed(n, 1.5, 0.5, accepted=n % 2 == 0, chance=0.5 + (n % 4 > 0)) for n in range(40)]
    comparison = compare_runs([run(model, windows, protocol="reference") for model in "ab"])
    text = render_comparison(comparison, format).replace("_", " ")
    assert REFERENCE.replace("_", " ") in text
    assert "Skill" not in text
    assert values(comparison.rankings[0], "lead_over_chance") == {"a": 0.25, "b": 0.25}
    assert [row.rank for row in comparison.rankings[0].rows] == [None, None]


@pytest.fixture
def unruly(run):
    return compare_runs([run(model, records(NOISY), dataset=UNRULY) for model in (UNRULY, "plain")])


def test_when_names_are_unruly_then_they_stay_text(unruly):
    row = table(unruly)[0]
    assert (row["entry"][:5], row["name"][:5], row["protocol"]) == ("'=1+1", "'=1+1", HELDOUT)
    assert float(row["skill_low"]) < 0  # a negative number is no formula
    assert "<img" not in render_comparison(unruly, "html")
    assert r"\input" not in render_comparison(unruly, "tex")
    rows = [line for line in render_comparison(unruly, "md").splitlines() if line.startswith("|")]
    assert len({line.replace(r"\|", "").count("|") for line in rows}) == 1
    terminal = shown(print_comparison, unruly, width=400)
    assert "[red]*a*" in terminal
    assert "\x1b" not in terminal


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_when_latex_is_written_then_it_compiles(unruly, run, tmp_path):
    judged_runs = [graded(run, "a", [5, 5, 3, 4]), graded(run, "b", [4] * 4)]
    tables = render_comparison(unruly, "tex") + render_comparison(compare_runs(judged_runs), "tex")
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + f"\n{tables}" + r"\end{document}"
    (tmp_path / "paper.tex").write_text(paper, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:]


def test_when_the_terminal_is_narrow_then_no_figure_is_cut(run):
    comparison = compare_runs([run("a" * 90, records(NOISY)), run("b", records(NOISY * 1000))])
    text = shown(print_comparison, comparison, width=40)
    assert "…" not in text
    assert "−9900.0%" in text
