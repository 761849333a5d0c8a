"""`tfrbench compare`: a comparison in the terminal, or as HTML, CSV, Markdown or LaTeX."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..errors import UserError
from ..protocol import HELDOUT, MEANINGS
from ..runs.folder import RunFolder
from . import grids
from .charts import forest
from .comparison import Comparison, compare_runs
from .entries import Run, comparable_groups, window_keys
from .escaping import csv_text, latex, markdown, templates
from .grids import Column
from .ranking import Ranking, Row
from .terminal import print_label, say

__all__ = ["FORMATS", "Comparison", "compare_runs", "print_comparison", "print_sweep", "render_comparison"]

FORMATS = ("html", "csv", "md", "tex")
_NAME_WIDTH = 14
_SHORT = {
    "Win rate": "Wins",
    "Claims upheld": "Claims\nupheld",
    "Domain relevance": "Domain",
    "Forecasting correctness": "Correct",
    "Event relevance": "Events",
    "Consistency": "Logic",
    "Mean rank": "Mean\nrank",
}


def print_comparison(comparison: Comparison, console: Console) -> None:
    print_label(comparison.label, console)
    say(console, f"Scoring: {comparison.scoring}.", "dim")
    # A domain of one dataset would repeat that dataset's rows.
    rankings = [one for one in comparison.rankings if one.scope != "domain" or len(one.datasets) > 1]
    failures = any(row.figures["failed"].value for ranking in rankings for row in ranking.rows)
    accuracy = [column for column in grids.accuracy_columns(comparison) if column.key != "failed" or failures]
    _print_table(comparison, rankings, accuracy, console, main=True)
    if reasoning := grids.reasoning_columns(comparison):
        _print_table(comparison, rankings, reasoning, console, main=False)
    console.print()
    if verdict := grids.verdict(comparison):
        say(console, str(verdict), "bold")
    for note in grids.footnotes(comparison):
        say(console, note, "dim")


def print_sweep(runs: Sequence[RunFolder], console: Console) -> None:
    """End a sweep with a table for each group of comparable runs. What can't be compared is named, never raised."""
    finished, left_out = [], []
    for folder in runs:
        try:
            run, metrics = Run.read(folder), folder.metrics()
        except UserError as error:
            left_out.append(str(error))
            continue
        if run.manifest["status"] != "finished":
            left_out.append(
                f"{run} ({run.manifest['status']}): {run.manifest.get('stopped') or 'no cause was recorded'}"
            )
        elif not metrics.get("scored") and not metrics.get("failed"):
            left_out.append(f"{run}: no window was scored")
        else:
            finished.append(run)
    groups = comparable_groups(finished)
    for number, group in enumerate(groups, 1):
        if len(groups) > 1:
            console.print()
            say(console, f"Table {number} of {len(groups)}{_apart(group, finished)}; tables don't compare.", "bold")
        try:
            print_comparison(compare_runs([run.folder for run in group]), console)
        except UserError as error:
            left_out.append(str(error))
    for cause in left_out:
        say(console, f"Not compared: {cause}", "red")


def render_comparison(comparison: Comparison, format: str) -> str:
    """The text of a file in one of `FORMATS`."""
    if format == "html":
        page = templates().get_template("comparison.html.j2")
        label = comparison.label
        return page.render(
            comparison=comparison, meaning=MEANINGS[label], heldout=label == HELDOUT, grids=grids, forest=forest
        )
    if format == "csv":
        return csv_text(_csv_rows(comparison))
    if format in ("md", "tex"):
        return "\n".join((_markdown if format == "md" else _latex)(comparison)) + "\n"
    raise UserError(f"A comparison can't be written as {format!r}. Choose one of {', '.join(FORMATS)}.")


def _apart(group: Sequence[Run], runs: Sequence[Run]) -> str:
    first = group[0]
    keys = {key: None for other in runs if other.dataset == first.dataset for key in window_keys(first, other)}
    return "".join(f", {key}={first.settings.get(key)}" for key in keys)


def _print_table(
    comparison: Comparison, rankings: Sequence[Ranking], columns: Sequence[Column], console: Console, main: bool
) -> None:
    leading = grids.leading_column(comparison)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False, header_style="dim")
    table.add_column("", justify="right", no_wrap=True)
    table.add_column(grids.subject(comparison), overflow="fold")
    headings = [part for column in columns for part in (column.heading, "95% interval")[: 1 + (column == leading)]]
    for heading in [*headings, "≈"] if main else headings:
        table.add_column(_SHORT.get(heading, heading), justify="right", no_wrap=True)
    for ranking in rankings:
        rows = grids.rows_with(ranking, columns)
        if rows and len(rankings) > 1:
            if main:
                table.add_section()
            table.add_row("", Text(ranking.title, "bold cyan"))
        for row in rows:
            cells = [Text(grids.place(ranking, row)), Text(grids.marked_name(comparison, row))]
            for column in columns:
                cells.append(Text(column.value(row)))
                if coverage := column.coverage(row):
                    cells[-1].append(f" {coverage:>4}", "dim")
                if column == leading:
                    cells.append(Text(column.interval(row).replace("% to", " to")))
            table.add_row(*cells, *[Text(grids.noise(ranking, row))] * main)
    console.print()
    if main and len(rankings) == 1:
        say(console, grids.heading(rankings[0]), "bold cyan")
    # Where the figures leave the names no room, the table runs wider than the terminal: a cut figure would mislead.
    names = table.columns[1]
    names.min_width = min(_NAME_WIDTH, max(len(str(cell)) for cell in (names.header, *names.cells)))
    figures = sum(
        2 + max(len(str(cell)) for cell in (*str(c.header).split("\n"), *c.cells))
        for c in table.columns
        if c is not names
    )
    if figures + names.min_width > console.width:
        table.width = figures + names.min_width
    console.print(table, crop=False)


def _csv_rows(comparison: Comparison) -> Iterator[list[object]]:
    rows = [(ranking, row) for ranking in comparison.rankings for row in ranking.rows]
    keys = list(dict.fromkeys(key for _, row in rows for key in row.figures))
    plain = ("windows", "repeats", "failed", "cost_usd", "mean_rank")
    parts = [
        (key, part)
        for key in keys
        for part in (("value",) if key in plain or key.endswith("_coverage") else ("value", "low", "high"))
    ]
    lead = ["protocol", "scoring", "scope", "name", "datasets", "rank", "entry", "provenance_verified", "audit_failed"]
    yield [*lead, *(key if part == "value" else f"{key}_{part}" for key, part in parts), "within_noise_of"]
    for ranking, row in rows:
        verified = row.name not in comparison.unverified if comparison.label == HELDOUT else None
        yield [
            *(comparison.label, comparison.scoring, ranking.scope, ranking.title, "; ".join(ranking.datasets)),
            *(row.rank, row.name, verified, row.name in comparison.withdrawn),
            *(getattr(row.figures.get(key), part, None) for key, part in parts),
            "; ".join(row.noise),
        ]


def _tables(comparison: Comparison, wide: bool) -> Iterator[tuple[str, list[list[str]]]]:
    """Each table's caption and cells, headings first. A narrow table gives one figure's interval, a wide one all."""
    narrow = [grids.accuracy_columns(comparison), grids.reasoning_columns(comparison)]
    leading = grids.leading_column(comparison)

    def cell(column: Column, row: Row) -> str:
        interval = column.interval(row).replace("% to", " to") if wide or column == leading else ""
        aside = "; ".join(filter(None, [interval, column.coverage(row)]))
        return f"{column.value(row)} ({aside})" if aside else column.value(row)

    for ranking in comparison.rankings:
        for main, columns in zip((True, False), grids.wide_tables(comparison) if wide else narrow, strict=False):
            cells = [
                [grids.place(ranking, row), grids.marked_name(comparison, row)]
                + [cell(column, row) for column in columns]
                + [grids.noise(ranking, row)] * main
                for row in grids.rows_with(ranking, columns)
            ]
            headings = ["", grids.subject(comparison), *(column.heading for column in columns)] + ["≈"] * main
            if cells:
                yield grids.heading(ranking) + ("" if main else ": reasoning"), [headings, *cells]


def _markdown(comparison: Comparison) -> Iterator[str]:
    yield f"`{comparison.label}`: {MEANINGS[comparison.label]}"
    yield f"Scoring: {markdown(comparison.scoring)}. Ranges are 95% intervals."
    if verdict := grids.verdict(comparison):
        yield f"\n{markdown(str(verdict))}"
    for caption, (headings, *rows) in _tables(comparison, wide=True):
        yield f"\n### {markdown(caption)}\n"
        for cells in (headings, ["--:", ":--", *["--:"] * (len(headings) - 2)], *rows):
            yield f"| {' | '.join(map(markdown, cells))} |"
    yield ""
    for note in grids.footnotes(comparison):
        yield f"- {markdown(note)}"


def _latex(comparison: Comparison) -> Iterator[str]:
    yield r"% Needs \usepackage{booktabs}."
    # The label goes in every caption, as tables are copied one at a time.
    terms = f"Protocol: {comparison.label.replace('_', ' ')}; {comparison.scoring} scoring. Ranges are 95% intervals."
    for index, (caption, (headings, *rows)) in enumerate(_tables(comparison, wide=False)):
        marks = {mark for cells in rows for mark in "†‡" if mark in cells[1]}
        notes = [note for note in grids.footnotes(comparison) if index == 0 or note[0] in marks]
        yield r"\begin{table}[htbp]\centering\footnotesize\setlength{\tabcolsep}{3pt}"
        yield rf"\caption{{{latex(' '.join([f'{caption}.', terms, *notes]))}}}"
        yield rf"\begin{{tabular}}{{rl{'r' * (len(headings) - 2)}}}\toprule"
        yield " & ".join(latex(_SHORT.get(text, text).replace("\n", " ")) for text in headings) + r" \\ \midrule"
        for cells in rows:
            yield " & ".join(map(latex, cells)) + r" \\"
        yield r"\bottomrule\end{tabular}"
        yield r"\end{table}"
