import io

import pytest
from rich.console import Console

from tests.reports.folders import constructed, judged, record, records, write_run
from tfrbench.protocol import LABELS, MEANINGS
from tfrbench.reports.terminal import print_run


def shown(run):
    console = Console(file=io.StringIO(), width=80)
    print_run(run, console)
    return console.file.getvalue()


def row(text, name):
    return next(line for line in text.splitlines() if line.startswith(name))


@pytest.mark.parametrize("protocol", LABELS)
def test_when_a_run_ends_then_its_label_and_meaning_come_first(tmp_path, protocol):
    text = shown(write_run(tmp_path / "run", records([0.5] * 3), protocol=protocol))
    assert " ".join(text.split()).startswith(f"{LABELS[protocol]} {MEANINGS[LABELS[protocol]]}")
    assert ("Not promotion eligible" in text) == (protocol != "heldout")
    assert ("Skill over" in text) == (protocol == "heldout")
    assert "No intervals" in text


def test_when_references_were_built_then_first_try_and_chance_stand_by_acceptance(tmp_path):
    windows = [constructed(n, *[1.5] * (n % 2), 0.5, accepted=n < 30, chance=0.5 + (n >= 24)) for n in range(40)]
    text = shown(write_run(tmp_path / "run", windows, protocol="reference"))
    for name, value in {"Accepted": 75, "  in round 1": 37.5, "First try": 50, "Chance": 60}.items():
        assert f" {value:.1f}% " in row(text, name)
    assert "+15.0 pts" in row(text, "Acceptance's lead over chance")
    assert "…" not in text


def test_when_a_judge_was_repeated_then_its_deviation_stands_beside_the_mean(tmp_path):
    verdicts = {"consistency": {"mean": 4, "scores": [3, 4, 5]}}
    assert "4.00 ± 1.00" in row(
        shown(write_run(tmp_path / "run", [judged(0, 1, 4, dimensions=verdicts)])), "Consistency"
    )


def test_when_few_windows_were_judged_then_coverage_stands_beside_the_mean(tmp_path):
    text = shown(write_run(tmp_path / "run", [judged(n, 1, None if n else 5) for n in range(4)]))
    assert "25% judged" in row(text, "S, mean")


def test_when_windows_fail_then_causes_are_grouped_and_their_text_is_not_obeyed(tmp_path):
    windows = [record(n, status="failed", reason=f"forecaster: [/red] :fire: \x1b[2J at step {n}") for n in range(12)]
    windows.append(record(20, status="rejected", reason="zero scale"))
    text = shown(write_run(tmp_path / "run", windows, notes=["[bold]2 rows were dropped"]))
    assert "12 failed: forecaster: [/red] :fire:" in text
    assert "1 rejected: zero scale" in text
    assert "[bold]2 rows were dropped" in text
    assert "\x1b" not in text


def test_when_a_run_was_interrupted_then_the_table_says_how_far_it_got(tmp_path):
    run = write_run(tmp_path / "run", records([0.5] * 3), status="interrupted", stopped="the budget is spent")
    run.update_manifest(windows=75)
    text = shown(run)
    assert "3 of 75 windows" in text
    assert "interrupted: the budget is spent" in text
