"""`report.html`: a run in one file that opens offline. `series.csv` is written with it."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from ..protocol import MEANINGS, REFERENCE
from ..runs.folder import CONFIG, DATA, REPORT, SERIES, RunFolder
from ..runs.records import WindowRecord
from . import answers
from .browser import embed
from .by_series import series_rows
from .charts import histogram
from .escaping import csv_text, templates
from .event_days import EventTally
from .metrics import CELLS, stored, table_metrics
from .table import read_table
from .wording import Causes, failed_audits, figure_lines

_MOST_SERIES = 200
_LONGEST_CONFIG = 50_000


def write_report(run: RunFolder) -> Path:
    """Build both files from the run folder alone, finished or not. Without `data.parquet` there are no plots."""
    manifest, config = run.manifest(), run.config()
    label, seed = manifest["protocol"], manifest["seed"]
    series = run.series() if (run.path / DATA).exists() else {}
    fill = config.get("dataset", {}).get("missing") == "fill"
    tally = EventTally(series, manifest["scoring"], fill, manifest.get("windows") or 0)
    causes, finished = Causes(), []

    def records() -> Iterator[WindowRecord]:  # one pass serves all: parsing is most of the cost
        for record in run.records():
            finished.append(record["id"])
            causes.add(record)
            tally.add(record)
            yield record

    table = read_table(records())
    metrics = run.metrics() or table_metrics(table, label, seed)

    rows = series_rows(table, label)
    worst = list(islice(rows, _MOST_SERIES))
    headings = list(worst[0]) if worst else ["series"]
    run.write(
        SERIES, csv_text(chain([["protocol", *headings]], ([label, *row.values()] for row in chain(worst, rows))))
    )

    scored, audit = table.having("scored"), run.audit()
    page = templates().get_template("report.html.j2")
    text = page.render(
        manifest=manifest,
        label=label,
        meaning=MEANINGS[label],
        construction=label == REFERENCE,
        withdrawn=failed_audits(audit),
        answer=answers.answer(metrics, manifest, audit),
        answers=answers,
        metrics=metrics,
        figure=lambda name: stored(metrics, name),
        lines={line.key: line for line in figure_lines(metrics, label)},
        histogram=histogram(table["mase"][scored], table["baseline_mase"][scored]),
        cells=CELLS,
        event_days=tally.result(seed),
        worst=worst,
        series_count=len(set(table.series)),
        causes=causes.commonest(5),
        audit=audit,
        pooled=len(worst) > 1 or any(len(one.channels) > 1 for one in series.values()),
        has_data=bool(series),
        embedded=embed(run, table, finished, series),
        config=(run.path / CONFIG).read_text(encoding="utf-8", errors="replace")[:_LONGEST_CONFIG],
        own_judge=config.get("forecaster", {}).get("kind") == "analyst" and "claims_per_window" in metrics,
    )
    run.write(REPORT, text)
    return run.path / REPORT
