"""Runs → rankings by dataset, by domain and overall, with all that a reader must know of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import Literal

from ..errors import UserError
from ..protocol import ASSISTED, HELDOUT
from ..runs.folder import WINDOWS, RunFolder
from ..runs.records import WindowRecord
from .entries import Run, check_comparable, entries, grouped
from .ranking import Ranking, Task, average_repeats, rank_rows
from .table import WindowTable, read_table
from .wording import counted, failed_audits, one_line


@dataclass(frozen=True)
class Comparison:
    """`rankings` run from the widest scope to the narrowest. `unverified` and `withdrawn` hold entry names."""

    label: str
    scoring: str
    rankings: tuple[Ranking, ...]
    unverified: frozenset[str]
    withdrawn: frozenset[str]  # by a failed audit
    notes: tuple[str, ...]


def compare_runs(runs: Sequence[RunFolder], seed: int = 0) -> Comparison:
    """Raises UserError, saying why, for runs that are unfinished or differ in label, scoring rule or windows."""
    read = [Run.read(folder) for folder in sorted(set(runs), key=lambda folder: folder.path)]
    check_comparable(read)
    label, scoring = read[0].manifest["protocol"], read[0].manifest["scoring"]
    named = entries(read)
    distinct = {name: _distinct(repeats) for name, repeats in named.items()}
    judges: set[str] = set()
    datasets = sorted({run.dataset for run in read})
    tasks = [_task(dataset, distinct, label, seed, judges) for dataset in datasets]

    heldout = [(name, run) for name, repeats in named.items() for run in repeats if label == HELDOUT]
    unverified = frozenset(name for name, run in heldout if not run.manifest["reasoning_provenance_verified"])
    withdrawn = frozenset(name for name, run in heldout if failed_audits(run.folder.audit()))

    rankings, notes = [], []
    for scope, title, among in _scopes(tasks):
        names = [name for name in named if any(name in task.results for task in among)]
        shared = [task for task in among if all(name in task.results for name in names)]
        if lacking := ", ".join(task.dataset for task in among if task not in shared):
            verdict = f"covers only {', '.join(task.dataset for task in shared)}" if shared else "is left out"
            notes.append(f"{title} {verdict}: not every entry ran on {lacking}.")
        if shared:
            rows = rank_rows(shared, names, label, one_judge=len(judges) == 1, withdrawn=withdrawn)
            rankings.append(Ranking(scope, title, tuple(task.dataset for task in shared), rows))

    if copies := len(read) - sum(map(len, distinct.values())):
        notes.append(f"Left out: {counted(copies, 'run')} with the same config, seed and results as another.")
    if len(judges) > 1:
        notes.append(f"Different judges gave these scores ({', '.join(sorted(judges))}), so S does not compare.")
    if any(result.failed for task in tasks for result in task.results.values()):
        missing = ", as is one with no accepted reference" if label == ASSISTED else ""
        notes.append(f"A failed window is a miss{missing}, and takes seasonal naive's MASE.")
    unpriced = {name for task in tasks for name, result in task.results.items() if isnan(result.cost or 0)}
    if unpriced:
        notes.append(
            f"No cost for {', '.join(sorted(unpriced))}: a model that was called has no price_in or price_out."
        )
    if (most := max(result.repeats for task in tasks for result in task.results.values())) > 1:
        notes.append(f"Repeats (up to {most}) are averaged window by window; failures and cost are per repeat.")

    return Comparison(label, scoring, tuple(rankings), unverified, withdrawn, tuple(map(one_line, notes)))


def _distinct(repeats: Sequence[Run]) -> list[Run]:
    def identity(run: Run) -> tuple[object, ...]:
        return run.dataset, run.manifest["seed"], run.manifest.get("results_digest") or run.folder.path

    return [same[0] for same in grouped(repeats, identity).values()]


def _scopes(tasks: Sequence[Task]) -> Iterator[tuple[Literal["overall", "domain", "dataset"], str, Sequence[Task]]]:
    if len(tasks) > 1:
        yield "overall", "Overall", tasks
    domains = grouped(tasks, lambda task: task.domain)
    for domain in sorted(domains) if len(domains) > 1 else ():
        if domain:
            yield "domain", domain, domains[domain]
    for task in tasks:
        yield "dataset", task.dataset, [task]


def _task(dataset: str, named: dict[str, list[Run]], label: str, seed: int, judges: set[str]) -> Task:
    """Adds the judges that it meets to `judges`."""
    on_dataset = {name: [run for run in runs if run.dataset == dataset] for name, runs in named.items()}
    first = next(run for runs in on_dataset.values() for run in runs)
    windows = _counted_windows(first, judges)
    if not len(windows):
        raise UserError(f"{first} has no scored or failed window, so there is nothing to compare. Leave it out.")
    results = {}
    for name, runs in on_dataset.items():
        tables = [windows if run is first else _counted_windows(run, judges) for run in runs]
        for run, table in zip(runs, tables, strict=True):
            if table.ids != windows.ids:
                raise UserError(
                    f"Runs on different windows can't be ranked together: {first} and {run} have the same data, but "
                    f"their {WINDOWS} score other windows ({len(windows)} and {len(table)}). Run the damaged one again."
                )
        if runs:
            results[name] = average_repeats(tables, [_cost(run) for run in runs], label)
    return Task(
        one_line(dataset),
        one_line(first.manifest.get("domain") or ""),
        windows.bootstrap(seed),
        windows["baseline_mase"],
        results,
    )


def _cost(run: Run) -> float | None:
    """None with no model call, and NaN where a call has no price."""
    metrics = run.folder.metrics()
    return metrics.get("llm_cost_usd", nan if metrics.get("llm_calls") else None)


def _counted_windows(run: Run, judges: set[str]) -> WindowTable:
    def records() -> Iterator[WindowRecord]:
        for record in run.folder.records():
            if judge := record.get("judge"):
                judges.add(f"{judge['name']} {judge.get('model') or ''}".strip())
            yield record

    table = read_table(records())
    return table.where(table.having("scored", "failed"))
