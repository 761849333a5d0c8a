"""The report in headless Chromium."""

import numpy as np
import pytest

from tests.reports.folders import UNRULY, constructed, daily, event, judged, record, records, write_run
from tfrbench.reports.compare import compare_runs, render_comparison
from tfrbench.reports.html import write_report
from tfrbench.runs.folder import AUDIT

pytestmark = pytest.mark.browser
expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect


@pytest.fixture
def page(chromium):
    """A page on which any error, blocked content or request to the network fails the test."""
    page, faults = chromium.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))
    yield page
    page.close()
    assert not faults


def claim(sentence, forecast=True, outcome=True, channel="value"):
    checks = {"forecast": forecast, "outcome": outcome}
    checked = {name: {"upheld": upheld, "evidence": f"the {name} says {upheld}"} for name, upheld in checks.items()}
    return {"sentence": sentence, "kind": "direction", "channel": channel} | checked


def column(page, number):
    return page.locator(f"#list tbody td:nth-child({number})").all_inner_texts()


def test_when_a_real_run_opens_then_its_first_window_has_a_plot_and_marked_claims(cli, page):
    run = cli.run("protocol=heldout", "limit=12")
    page.goto((run.path / "report.html").as_uri())
    first = min(run.records(), key=lambda window: window["cutoff"])
    expect(page.locator("#list tbody tr")).to_have_count(12)
    expect(page.locator("#window header")).to_contain_text(f"MASE {first['mase']:.3f}")
    marked = page.locator(".trace mark").all_inner_texts()
    assert marked
    assert all(any(one["sentence"] in text for text in marked) for one in first["judge"]["claims"])

    page.click("text=Zoom to the horizon")
    plot = page.locator(".plot svg")
    plot.hover(position={"x": plot.bounding_box()["width"] - 2, "y": 50})
    series = run.series()["us_births"]
    last = first["rows"][2] - 1
    forecast, outcome = first["forecast"][-1][0], series.values[last, 0]
    readout = f"{series.moment(last).date()} · forecast {forecast:,.6g} · outcome {outcome:,.0f}"
    expect(page.locator(".plot figcaption")).to_contain_text(readout)


def test_when_windows_are_sorted_and_filtered_then_the_list_and_the_open_window_follow(tmp_path, page):
    scores = [(0.5, 5), (3.0, 2), (0.7, 1), (10.0, 5)]
    windows = [judged(n, *pair) | {"series": "ab"[n // 2]} for n, pair in enumerate(scores)]
    windows[2]["reasoning"] = "A Strike halts it."
    page.goto(write_report(write_run(tmp_path / "run", [*windows, record(9, status="failed")])).as_uri())

    page.click("#list th >> text=MASE")
    assert column(page, 2) == ["10.00", "3.00", "0.70", "0.50", "failed"]
    page.click("#list th >> text=MASE")
    assert column(page, 2) == ["0.50", "0.70", "3.00", "10.00", "failed"]
    page.click("#list tbody tr >> nth=1")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#window header")).to_contain_text("MASE 3.000")

    page.select_option("#show", "miss")
    assert column(page, 2) == ["3.00", "10.00"]
    page.click("[data-show=cell1]")
    assert column(page, 2) == ["0.70"]
    page.click("[data-series=b]")
    assert column(page, 2) == ["0.70", "10.00"]
    page.fill("#search", "strike")
    assert column(page, 2) == ["0.70"]
    page.fill("#search", "no such words")
    expect(page.locator("#window")).to_contain_text("No window on this page matches")


def test_when_channels_repeat_a_sentence_then_each_gets_its_own_verdict(tmp_path, page):
    claims = [claim("It rises.", channel="open"), claim("It rises.", outcome=False, channel="close")]
    claims += [claim("It peaks, then dips.", forecast=upheld, channel="close") for upheld in (True, False)]
    text = "Open: It rises.\nClose: It rises. It peaks, then dips. Unchecked."
    window = judged(0, 1, 3, claims=claims, claims_upheld=0.75) | {"reasoning": text}
    page.goto(write_report(write_run(tmp_path / "run", [window])).as_uri())
    assert page.locator(".trace").text_content() == (
        "Open: It rises.✓ forecast✓ outcome\n"
        "Close: It rises.✓ forecast✗ outcome It peaks, then dips.1/2 forecast✓ outcome Unchecked."
    )


def test_when_a_reference_took_rounds_then_each_shows_its_candidates_and_feedback(tmp_path, page):
    window = constructed(0, 1.5, 0.5, accepted=True, chance=1) | {"forecast": [[12.0]] * 4}
    window |= {"summary": "In short.", "summary_mase": 0.6, "summary_s": 5, "claims": [claim("Plan 2.", outcome=False)]}
    page.goto(write_report(write_run(tmp_path / "run", [window], protocol="reference")).as_uri())
    for text in (
        "Round 1",
        "Feedback: Plan 1 ran high.",
        "Round 2",
        "Plan 2.",
        "MASE 0.600",
        "In short.",
        "behind 1 claim",
    ):
        expect(page.locator("#window")).to_contain_text(text, use_inner_text=True)
    first_try = page.locator("path.other").get_attribute("d")
    page.click("#window summary >> nth=0")
    expect(page.locator("path.forecast")).to_have_attribute("d", first_try)


def test_when_every_text_is_unruly_then_it_is_shown_and_not_obeyed(tmp_path, page):
    text = UNRULY + "\ud800"
    dimensions = {"consistency": {"mean": 4, "scores": [4, None], "reasons": [text]}}
    happening = event("2020-01-10T00:00+00:00", text=text) | {"source_url": "javascript:document.title='obeyed'"}
    built = constructed(1, 2, 2, accepted=False, chance=1) | {"feedback": [text], "reason": text}
    built["candidates"][1] |= {"reasoning": text, "refusal": text}
    built["hypotheses"] = [{"text": text, "supported": None, "evidence": text}]
    windows = [
        judged(0, 1, 4, claims=[claim(text)], dimensions=dimensions, model=text)
        | {"reasoning": text, "events": [happening], "id": text},
        built,
        record(2, status="failed", reason=text),
    ]
    windows = [one | {"series": UNRULY} for one in windows] + [record()]
    series = [daily(UNRULY, 30, channels=(UNRULY,)), daily("a", 30)]
    named = {"model": UNRULY, "dataset": UNRULY, "notes": [text], "name": text}
    run = write_run(tmp_path / "run", windows, series=series, **named)
    run.write_json(AUDIT, {"findings": [{"name": text, "status": text, "summary": text, "figures": {text: 1}}]})

    page.goto(write_report(run).as_uri())
    page.click("[data-series] >> nth=0")
    for row in range(3):
        page.click(f"#list tbody tr >> nth={row}")
        expect(page.locator("#window")).to_contain_text(UNRULY[:80])
        assert page.locator("img, a").count() == 0
    expect(page.locator("h1")).to_contain_text("</script><img")
    assert page.locator("script").count() == 2


@pytest.mark.parametrize("values", [[0.0], [1e300, -1e300], [1e15, 1e15 + 0.125], [1e-200, 2e-200], [np.nan]])
def test_when_values_are_awkward_then_the_plot_still_draws(tmp_path, page, values):
    series = daily("a", 12, values=np.resize(values, (12, 1)), dated=False)
    page.goto(write_report(write_run(tmp_path / "run", [record(status="rejected")], series=[series])).as_uri())
    expect(page.locator(".plot svg")).to_contain_text("step 1")


def test_when_framed_as_in_mlflows_artifact_view_then_the_browser_works(tmp_path, page):
    text = write_report(write_run(tmp_path / "run", [judged(0, 0.5, 5), judged(1, 2, 5)])).read_text(encoding="utf-8")
    (tmp_path / "host.html").write_text('<iframe sandbox="allow-scripts" width="1000" height="600"></iframe>')
    page.goto((tmp_path / "host.html").as_uri())
    page.evaluate(
        "text => document.querySelector('iframe').src = URL.createObjectURL(new Blob([text], {type: 'text/html'}))",
        text,
    )
    frame = page.frame_locator("iframe")
    frame.locator("[data-show=cell2]").click()
    expect(frame.locator("#window header")).to_contain_text("MASE 2.000")
    expect(frame.locator("path.forecast")).to_be_attached()
    expect(frame.locator("#cells")).to_contain_text("S ≥ 4")


def test_when_the_screen_is_narrow_then_no_page_runs_over_its_edge(tmp_path, page):
    runs = [
        write_run(tmp_path / name, records([0.5] * 12, series=name * 300), model=name * 90, dataset=name)
        for name in "ab"
    ]
    (tmp_path / "comparison.html").write_text(render_comparison(compare_runs(runs), "html"), encoding="utf-8")
    page.set_viewport_size({"width": 360, "height": 700})
    for path in (write_report(runs[0]), tmp_path / "comparison.html"):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
