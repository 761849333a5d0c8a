import csv
import html
import json
import random
import re

import numpy as np
import pytest

from tests.reports.folders import UNRULY, constructed, event, judged, record, records, write_run
from tfrbench.protocol import LABELS, MEANINGS
from tfrbench.reports.html import write_report
from tfrbench.runs.folder import AUDIT, DATA, SERIES, WINDOWS

NOISY = np.random.default_rng(0).lognormal(0, 0.3, 60)


def words(run):
    """What the page says with no script run."""
    page = write_report(run).read_text(encoding="utf-8")
    body = re.sub(r"<script.*?</script>|<[^>]*>", " ", page.partition("<body>")[2], flags=re.DOTALL)
    return " ".join(html.unescape(body).split())


def embedded(run):
    page = write_report(run).read_text(encoding="utf-8")
    return json.loads(re.search(r'id="windows">(.*?)</script>', page)[1])


def series_csv(run):
    write_report(run)
    with (run.path / SERIES).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("protocol", LABELS)
def test_when_a_report_opens_then_the_label_comes_first_and_only_a_heldout_run_claims_skill(tmp_path, protocol):
    windows = [constructed(n, mase / 2, accepted=True, chance=2) for n, mase in enumerate(NOISY.tolist())]
    text = words(write_run(tmp_path / "run", windows, protocol=protocol))
    assert text.startswith(f"{LABELS[protocol]} {MEANINGS[LABELS[protocol]]}")
    assert ("beats seasonal naive" in text) == ("Skill over" in text) == (protocol == "heldout")
    assert ("Acceptance by round" in text) == (protocol == "reference")


@pytest.mark.parametrize(
    ("mases", "answer"),
    [
        (NOISY / 2, "analyst beats seasonal naive on these 60 windows."),
        (NOISY * 2, "analyst is worse than seasonal naive"),
        (NOISY / NOISY.mean() * 0.99, "analyst can't be told from seasonal naive"),
        ([1] * 60, "analyst ties with seasonal naive"),
        ([0.5] * 3, "50.0% less error than seasonal naive on these 3 windows. They are too few"),
    ],
)
def test_when_a_heldout_run_ends_then_the_answer_follows_the_interval(tmp_path, mases, answer):
    assert answer in words(write_run(tmp_path / "run", records(mases)))


@pytest.mark.parametrize(("error", "answer"), [(-2, "run 5.0% low"), (2, "run 5.0% high"), (0.1, "no clear bias")])
def test_when_forecasts_lean_one_way_then_the_answer_says_which(tmp_path, error, answer):
    errors = error + (NOISY - NOISY.mean()) * 5
    totals = [{"error": one, "absolute_error": abs(one), "absolute_outcome": 40} for one in errors]
    assert answer in words(write_run(tmp_path / "run", [record(n, totals=one) for n, one in enumerate(totals)]))


@pytest.mark.parametrize(
    ("scores", "answer"),
    [
        ([5, 4], "Its numbers follow its reasoning: S ≥ 4 in 100.0% of its traces"),
        ([5, 3], "often depart from its reasoning: S ≥ 4 in 50.0% of its traces"),
        ([5, None, None, None], "100.0% of the 25.0% of its traces that could be scored"),
        ([None], "could score none of its reasoning"),
    ],
)
def test_when_reasoning_is_judged_then_the_answer_says_whether_it_holds_and_how_much_was_scored(
    tmp_path, scores, answer
):
    assert answer in words(write_run(tmp_path / "run", [judged(n, 1, s) for n, s in enumerate(scores)]))


@pytest.mark.parametrize(("name", "withdrawn"), [("leak", True), ("memory", True), ("faithfulness", False)])
def test_when_an_audit_fails_then_its_finding_shows_and_a_leak_overrules_the_answer(tmp_path, name, withdrawn):
    run = write_run(tmp_path / "run", records(NOISY / 50))
    finding = {"name": name, "status": "failed", "summary": "It moved.", "figures": {"moved_low": 0.25, "calls": 40}}
    run.write_json(AUDIT, {"windows": 20, "findings": [finding]})
    text = words(run)
    assert f"{name.capitalize()} failed It moved. Figures moved low 0.250 calls 40" in text
    assert ("beats seasonal naive" not in text) == withdrawn
    assert f"failed the {name} audit" in text


@pytest.mark.parametrize("protocol", LABELS)
@pytest.mark.parametrize("status", [None, "failed", "rejected", "unscored"])
def test_when_no_window_was_scored_then_there_is_still_a_report(tmp_path, protocol, status):
    windows = records([1] * 12, status=status, reason="the cause") if status else []
    text = words(write_run(tmp_path / "run", windows, protocol=protocol))
    assert ("no outcome yet" if status == "unscored" else "No window was scored") in text
    assert (f"12 {status} the cause" in text) == (status in ("failed", "rejected"))


def test_when_a_run_was_killed_mid_line_then_the_report_covers_what_ended_and_says_so(tmp_path):
    run = write_run(tmp_path / "run", records([0.5] * 3), status="running")
    run.update_manifest(windows=75)
    run.write(WINDOWS, "\n" + (run.path / WINDOWS).read_text() + '{"id": "a@')
    assert "3 of 75 windows" in words(run)
    assert "This run has not finished" in words(run)
    assert [window["id"] for window in embedded(run)] == [window["id"] for window in run.records()]


def test_when_the_folder_lacks_its_data_then_the_report_does_without_plots(tmp_path):
    run = write_run(tmp_path / "run", records(NOISY, events=[event("2020-01-10T00:00+00:00")]))
    (run.path / DATA).unlink()
    assert "There are no plots" in words(run)
    assert len(embedded(run)) == 60


def test_when_there_are_several_series_then_the_csv_has_them_worst_first_and_no_formula(tmp_path):
    windows = [
        *records([0.5, 0.7], series="good"),
        record(0, status="rejected", series="flat"),
        *records([3, 0.5], series=UNRULY),
        record(0, status="failed", series="broken"),
    ]
    rows = series_csv(write_run(tmp_path / "run", windows))
    assert [row["series"] for row in rows] == ["broken", f"'{UNRULY}", "good", "flat"]
    assert [(row["mase_mean"], row["success_rate"]) for row in rows[:2]] == [("", "0.0"), ("1.75", "0.5")]


def test_when_windows_end_in_another_order_then_the_report_is_the_same(tmp_path):
    fair = [event("2020-01-01T00:00+00:00", "2020-04-10T00:00+00:00")]
    windows = [one for name in "abcdefghij" for one in records(NOISY, series=name, events=fair)]
    orders = (windows, random.Random(0).sample(windows, len(windows)))
    first, second = (write_report(write_run(tmp_path / str(n), order)).read_bytes() for n, order in enumerate(orders))
    assert first == second


def test_when_a_run_is_large_then_the_page_holds_a_stated_selection_with_the_extremes(tmp_path):
    rng = np.random.default_rng(0)
    windows = [one for name in range(2500) for one in records(rng.lognormal(size=4), series=str(name))]
    windows[777] = record(1, status="failed", series="194")
    run = write_run(tmp_path / "run", windows)
    held, mases = embedded(run), sorted(window["mase"] for window in windows if window["mase"])
    assert {mases[0], *mases[-100:], None} <= {window["mase"] for window in held}
    assert f"holds {len(held)} of the 10,000 windows: 100 with the highest MASE" in words(run)
    assert len(series_csv(run)) == 2500


def test_when_traces_are_long_then_the_page_stays_under_ten_megabytes(tmp_path):
    windows = [record(n, 1 + n, reasoning="<é" * 15_000) for n in range(120)]
    run = write_run(tmp_path / "run", windows)
    held = embedded(run)
    assert (run.path / "report.html").stat().st_size < 10_000_000
    assert {1, 120} <= {window["mase"] for window in held}
    assert held[0]["reasoning"].endswith("[10,000 more characters]")
    assert f"holds {len(held)} of the 120 windows" in words(run)
