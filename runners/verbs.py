"""The verbs' arguments. Each verb imports what it needs only when it runs."""

import difflib
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from tfrbench.errors import UserError

from .console import shown, tell, warn

if TYPE_CHECKING:
    from tfrbench.leaderboard.written import Written
    from tfrbench.runs.folder import RunFolder

Verb: TypeAlias = Callable[[ArgumentParser, Sequence[str]], int]

_SUFFIXES = {".html": "html", ".csv": "csv", ".md": "md", ".tex": "tex"}


def ui(parser: ArgumentParser, words: Sequence[str]) -> int:
    """Serve MLflow on 127.0.0.1, and print the links that show the runs."""
    parser.add_argument("--port", type=int, help="default: 5000, or any free one")
    given = _parse(parser, words)
    from .ui import serve

    return serve(given.uri, given.port)


def compare(parser: ArgumentParser, words: Sequence[str]) -> int:
    """Rank the forecasters of runs or sweeps, by dataset, by domain and overall."""
    parser.add_argument(
        "--out",
        "-o",
        type=Path,
        action="append",
        default=[],
        help="also write a .html, .csv, .md or .tex file; may be repeated",
    )
    parser.add_argument("--format", choices=list(_SUFFIXES.values()), help="print this format instead of the table")
    given = _parse(parser, words, runs="several")
    for out in given.out:
        if out.suffix.lower() not in _SUFFIXES:
            raise UserError(f"--out {out} names no format. End it in {', '.join(_SUFFIXES)}.")
    from rich.console import Console

    from tfrbench.reports.compare import compare_runs, print_comparison, render_comparison

    comparison = compare_runs(given.runs)
    for out in given.out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(render_comparison(comparison, _SUFFIXES[out.suffix.lower()]), encoding="utf-8", newline="")
    if given.format:
        print(render_comparison(comparison, given.format), end="")
        return 0
    print_comparison(comparison, Console())
    for out in given.out:
        tell(f"Wrote {out}")
    return 0


def report(parser: ArgumentParser, words: Sequence[str]) -> int:
    """Rebuild report.html from a run's folder."""
    given = _parse(parser, words, runs="several")
    from tfrbench.reports.html import write_report

    for run in given.runs:
        tell(f"Report: {shown(write_report(run))}")
    return 0


def resume(parser: ArgumentParser, words: Sequence[str]) -> int:
    """Finish runs that stopped, or log finished ones that MLflow missed."""
    parser.add_argument("--retry-failed", action="store_true", help="run failed windows again; this is recorded")
    given = _parse(parser, words, runs="several", keys="budget.usd=20 or workers=2")
    from .again import resume_runs

    return resume_runs(given.runs, given.overrides, given.retry_failed)


def rerun(parser: ArgumentParser, words: Sequence[str]) -> int:
    """Repeat a run from its config, replaying its LLM calls, and say whether the results are identical."""
    parser.add_argument("--out", "-o", type=Path, help="the new run's folder")
    given = _parse(parser, words, runs="one", keys="dataset.path=FILE, if the data has moved")
    from . import again

    return again.rerun(given.runs[0], given.overrides, given.out)


def judge(parser: ArgumentParser, words: Sequence[str]) -> int:
    """Judge a finished run's reasoning again. The verdicts go to a new run, and no forecast is made."""
    parser.add_argument("--out", "-o", type=Path, help="the new run's folder")
    given = _parse(parser, words, runs="one", keys="judge=llm llm@models.judge=openai models.judge.model=NAME")
    from .again import judge_again

    return judge_again(given.runs[0], given.overrides, given.out)


def audit(parser: ArgumentParser, words: Sequence[str]) -> int:
    """Test a held-out run's forecaster for leaks, memory and faithfulness, and its judge with planted defects."""
    parser.add_argument("--windows", type=int, default=40, help="how many to sample (default: %(default)s)")
    given = _parse(parser, words, runs="one", keys="budget.calls=500")
    from rich.console import Console

    from .audit import audit as run_audit

    return int(not run_audit(given.runs[0], given.overrides, windows=given.windows, console=Console()))


def export(parser: ArgumentParser, words: Sequence[str]) -> int:
    """Write a dataset's windows in the official input layout, for a forecaster that runs elsewhere."""
    parser.add_argument("--out", "-o", type=Path, help="default: DATASET_public.json")
    given = _parse(parser, words, keys="dataset=apple limit=100")
    from tfrbench.leaderboard.export import export_windows

    from .config import Config
    from .overrides import composed
    from .plan import make_plan

    dataset = make_plan(Config.checked(composed(given.overrides))).dataset
    return _announce(export_windows(dataset, given.out or Path(f"{dataset.name.replace('/', '_')}_public.json")))


def submit(parser: ArgumentParser, words: Sequence[str]) -> int:
    """Write the leaderboard's zip from held-out runs on the ten official files."""
    parser.add_argument("--name", required=True, help="the model's name")
    parser.add_argument("--link", required=True, help="its paper or code")
    parser.add_argument("--description", required=True)
    parser.add_argument("--out", "-o", type=Path, default=Path("submission.zip"), help="default: %(default)s")
    given = _parse(parser, words, runs="several")
    from tfrbench.leaderboard.submit import write_submission

    return _announce(
        write_submission(given.runs, name=given.name, link=given.link, description=given.description, out=given.out)
    )


VERBS: dict[str, Verb] = {
    verb.__name__: verb for verb in (ui, compare, report, resume, rerun, judge, audit, export, submit)
}


def run_verb(words: Sequence[str]) -> int:
    name, *rest = words
    if name not in VERBS:
        near = difflib.get_close_matches(name, VERBS, n=1)
        mend = f"Did you mean {near[0]}?" if near else f"The verbs are {', '.join(VERBS)}; a setting is KEY=VALUE."
        raise UserError(f"{name} is not a verb. {mend}")
    try:
        return VERBS[name](ArgumentParser(f"tfrbench {name}", description=VERBS[name].__doc__), rest)
    except SystemExit as stop:  # argparse has printed its help or its complaint
        return int(stop.code or 0)


def _parse(parser: ArgumentParser, words: Sequence[str], runs: str | None = None, keys: str | None = None) -> Namespace:
    """Adds `runs` and `overrides`, and `uri`: every verb takes tracking.uri, to find a run by its MLflow id."""
    what = {"one": "RUN", "several": "RUN|SWEEP", None: ""}[runs]
    example = f"KEY=VALUE, such as {keys or 'tracking.uri=URI'}"
    about = f"a run's folder or MLflow id{', or a sweep of them' * (runs == 'several')}; and " * bool(runs)
    parser.add_argument("words", nargs="*", metavar=f"{what} KEY=VALUE".strip(), help=about + example)
    given = parser.parse_intermixed_args(words)
    given.overrides = [word for word in given.words if "=" in word and not Path(word).is_dir()]
    names = [word for word in given.words if word not in given.overrides]
    uris = [word.partition("=")[2] for word in given.overrides if word.startswith("tracking.uri=")]
    given.uri = uris[-1].strip("'\"") if uris else None
    stray = names * (runs is None) + given.overrides * (keys is None and len(uris) < len(given.overrides))
    if stray:
        raise UserError(f"{parser.prog} does not take {' '.join(stray)}. See `{parser.prog} --help`.")
    if runs and (not names or (runs == "one" and len(names) > 1)):
        raise UserError(f"{parser.prog} takes {'one' if runs == 'one' else 'at least one'} RUN: a folder or MLflow id.")
    given.runs = _located(names, given.uri, several=runs == "several")
    return given


def _located(names: Sequence[str], uri: str | None, several: bool) -> list["RunFolder"]:
    from .locate import find_run, find_runs

    found = [run for name in names for run in (find_runs(name, uri) if several else [find_run(name, uri)])]
    return list(dict.fromkeys(found))


def _announce(written: "Written") -> int:
    tell(written.summary)
    for warning in written.warnings:
        warn(warning)
    return 0
