"""`tfrbench audit`: experiments on a finished held-out run's forecaster and judge."""

import random
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import get_args

from rich.console import Console

from tfrbench.data.load import source_files
from tfrbench.errors import UserError
from tfrbench.judging.audit.copies import Copier, NoCopy
from tfrbench.judging.audit.defects import audit_judge
from tfrbench.judging.audit.faithfulness import audit_faithfulness
from tfrbench.judging.audit.findings import FEWEST, Case, Finding, Name, confirmed, too_few
from tfrbench.judging.audit.leak import compare_altered, unless_run_was_better, with_near_zero_errors
from tfrbench.judging.audit.memory import audit_memory
from tfrbench.llm.calls import CallLog
from tfrbench.protocol import HELDOUT, Array, Evaluation, ForecastView, Interruption
from tfrbench.reports.terminal import say
from tfrbench.runs import journal
from tfrbench.runs.folder import AUDIT, AUDIT_CALLS, WITHDRAWING, RunFolder
from tfrbench.runs.records import stored_event

from .audit_process import Answer, Subject, audit_session, fresh_process
from .checks import TAKES_REASONING, settled
from .config import Config
from .console import shown
from .job import publish
from .judges import make_grader
from .manifest import file_hash
from .plan import Plan, make_plan
from .stored import OPERATIONAL, same_inputs, stored_config

_PLANTED_WINDOWS = 12  # each takes six verdicts, and an LLM's are paid for
_STYLES = {"passed": "green", "failed": "bold red", "not_applicable": "dim"}


def audit(run: RunFolder, overrides: list[str], *, windows: int, console: Console) -> bool:
    """Audit the run on a sample of `windows`, and store the findings. True if all ran, and none failed."""
    if windows < FEWEST:
        raise UserError(f"--windows is {windows}, and an interval needs at least {FEWEST}.")
    with journal.sole_writer(run), tempfile.TemporaryDirectory(prefix="tfrbench-audit-") as folder:
        plan, scratch = _checked_plan(run, overrides), Path(folder).resolve()
        cases = _sample(run, plan, windows)
        say(console, f"Auditing {run.manifest()['name']} on {len(cases):,} window(s).", "bold")
        findings: dict[Name, Finding] = {}
        stopped = None
        try:
            with console.status("Experimenting"):
                for finding in _experiments(run, plan, cases, scratch):
                    finding = findings[finding.name] = _standing(run, finding)
                    _show(finding, console)
        except Interruption as error:
            stopped = str(error).replace("Resume with", "Audit again with")
        except BrokenExecutor:
            stopped = "The forecaster's process died."
        finally:
            _keep_calls(run, scratch, console)
            if findings:  # a failure is kept even if the user interrupts what follows
                _store(run, len(cases), findings, stopped or "It was interrupted.")
        if findings and (fault := publish(run)):
            say(console, f"The findings are not in MLflow ({fault}).", "yellow")
    failed = [name for name, finding in findings.items() if finding.status == "failed"]
    if set(failed) & set(WITHDRAWING):
        say(console, "This run is not promotion_eligible: its figures are no evidence of skill.", "bold red")
    if stopped:
        say(console, f"The audit did not finish. {stopped}", "red")
    if findings:
        say(console, f"Findings: {shown(run.path / AUDIT)}")
    return not failed and not stopped


def _checked_plan(run: RunFolder, overrides: Sequence[str]) -> Plan:
    manifest = run.manifest()
    if manifest["protocol"] != HELDOUT:
        raise UserError(
            f"this is a run of {manifest['protocol']}, which saw outcomes by design. Audit a run of protocol=heldout."
        )
    run.finished_manifest()
    allowed = [key for key in OPERATIONAL if key not in ("cache.*", "workers", "tracking.*")] + ["tracking.uri"]
    config = settled(stored_config(run, overrides, allowed)).changed({"cache.mode": "none"})
    for file, then in manifest["source_hashes"].items():
        if not Path(file).is_file() or file_hash(Path(file)) != then:
            raise UserError(
                f"{file} has changed or gone since this run, so an audit would test another forecaster. "
                "Restore it, or start a new run."
            )
    plan = make_plan(config)
    same_inputs(run, plan)
    return plan


def _sample(run: RunFolder, plan: Plan, count: int) -> list[Case]:
    """Scored windows, each series' in cutoff order, as the run showed them."""
    scored = sorted(record["id"] for record in run.records() if record["status"] == "scored")
    drawn = set(random.Random(plan.config.seed).sample(scored, min(count, len(scored))))
    records = {record["id"]: record for record in run.records() if record["id"] in drawn}
    cases = []
    for window in plan.dataset.windows:
        if record := records.get(window.id):
            view = window.view().with_events(tuple(map(stored_event, record["events"])))
            cases.append(Case(window, view, record["mase"] or 0.0, record["baseline_mase"] or 0.0, plan.config.scoring))
    return cases


def _experiments(run: RunFolder, plan: Plan, cases: list[Case], scratch: Path) -> Iterator[Finding]:
    config, windows = plan.config, {window.id: window for window in plan.dataset.windows}
    if config.forecaster.kind == "predictions" or not cases:
        why = "The forecasts come from a file, so they can't be made again." if cases else "No window is scored."
        yield with_near_zero_errors(Finding("leak", "not_applicable", why), run.records(), windows)
        yield Finding("memory", "not_applicable", why)
        yield Finding("faithfulness", "not_applicable", why)
    else:
        files = source_files(config.dataset, config.data_path())
        questions = [(case.window.id, case.view) for case in cases]
        with fresh_process(config, files, scratch) as subject:
            watched = subject.answers(questions)
            plain = [answer.evaluation for answer in watched]
            leak = unless_run_was_better(_leak(config, cases, subject, watched, scratch), cases, plain)
            yield with_near_zero_errors(leak, run.records(), windows)
            unused = [plain]  # a repeat of the experiment makes these calls anew too
            yield confirmed(
                lambda: audit_memory(cases, subject.ask, unused.pop() if unused else subject.ask(questions))
            )
            if config.forecaster.kind in TAKES_REASONING:
                yield audit_faithfulness(cases, subject.ask, plain, _earlier_traces(run, plan, cases))
            else:
                yield Finding("faithfulness", "not_applicable", "The forecaster takes no reasoning.")
    yield _judge(plan, cases, scratch)


def _leak(config: Config, cases: list[Case], subject: Subject, watched: list[Answer], scratch: Path) -> Finding:
    plain = [answer.evaluation for answer in watched]
    if (answered := sum(one.forecast is not None for one in plain)) < FEWEST:
        return too_few("leak", answered, plain)
    if not watched[-1].reads:
        summary = "The forecaster opened none of the data's files, so altering them after the cutoff can't move it."
        return Finding("leak", "passed", summary, {"windows": answered})

    copier = Copier(source_files(config.dataset, config.data_path()), config.dataset)

    def three_calls(case: Case) -> tuple[Evaluation, Evaluation, Evaluation]:
        # A pass for each call, because a forecaster that has read a file may keep what it read.
        question = [(case.window.id, case.view)]
        [first], [second] = subject.ask(question), subject.ask(question)
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            [altered] = subject.answers(question, copier.altered(case.window, Path(folder)))
        if altered.escaped:
            raise NoCopy("it opens them in a way that can't be pointed at a copy")
        return first, second, altered.evaluation

    try:
        return confirmed(lambda: compare_altered(cases, *zip(*map(three_calls, cases), strict=True)))
    except NoCopy as error:
        return Finding("leak", "not_applicable", f"The forecaster reads the data's files, but {error}. Check its code.")


def _earlier_traces(run: RunFolder, plan: Plan, cases: Sequence[Case]) -> dict[str, str]:
    """For each case, the latest other trace that rests on nothing after its cutoff: of its own series, if any."""
    cutoffs = {window.id: window.cutoff.timestamp() for window in plan.dataset.windows}
    best: dict[str, tuple[bool, float, str, str]] = {}
    for record in run.records():
        for case in cases if record["reasoning"] else ():
            id = case.window.id
            if record["id"] != id and cutoffs[record["id"]] <= cutoffs[id]:
                rank = (record["series"] == case.window.series.id, cutoffs[record["id"]], record["id"])
                best[id] = max(best.get(id, (False, -float("inf"), "", "")), (*rank, str(record["reasoning"])))
    return {id: ranked[-1] for id, ranked in best.items()}


def _judge(plan: Plan, cases: Sequence[Case], scratch: Path) -> Finding:
    config = plan.config
    with audit_session(config, "judge", scratch) as session:
        grader = make_grader(config, session)
        if grader is None:
            return Finding("judge", "not_applicable", "The run has no judge.")

        def grade(question: tuple[ForecastView, Array]) -> int | None:
            with session.window("planted defects") if session else nullcontext():
                return grader(*question)

        views = [case.window.view() for case in cases[:: max(1, len(cases) // _PLANTED_WINDOWS)]][:_PLANTED_WINDOWS]
        return audit_judge(views, lambda questions: list((session.map if session else map)(grade, questions)))


def _standing(run: RunFolder, finding: Finding) -> Finding:
    """A failure that withdrew the run stands, or auditing again and again would clear it."""
    earlier = _stored(run).get(finding.name)
    if earlier and earlier.status == "failed" and finding.name in WITHDRAWING and finding.status != "failed":
        note = "An earlier audit's finding, which stands."
        return replace(earlier, summary=f"{note} {earlier.summary.removeprefix(note).strip()}")
    return finding


def _stored(run: RunFolder) -> dict[str, Finding]:
    return {one["name"]: Finding(**one) for one in run.audit().get("findings", ())}


def _store(run: RunFolder, windows: int, findings: Mapping[Name, Finding], why_unfinished: str) -> None:
    earlier = _stored(run)
    every = [
        findings.get(name) or earlier.get(name) or Finding(name, "not_applicable", f"Not finished. {why_unfinished}")
        for name in get_args(Name)
    ]
    if any(finding.status == "failed" and finding.name in WITHDRAWING for finding in every):
        run.update_manifest(promotion_eligible=False)
    run.write_json(AUDIT, {"windows": windows, "findings": [asdict(finding) for finding in every]})


def _keep_calls(run: RunFolder, scratch: Path, console: Console) -> None:
    """Apart from `calls.jsonl`, which a rerun replays and the run's own usage is counted from."""
    logs = sorted(scratch.glob("*.jsonl"), key=lambda log: log.stat().st_mtime_ns)
    if not logs:
        return
    lines = [line for log in logs for line in log.read_bytes().splitlines(keepends=True) if line.endswith(b"\n")]
    with (run.path / AUDIT_CALLS).open("ab") as file:
        file.writelines(lines)
    usages = [CallLog(log).usage() for log in logs]
    priced = all("llm_cost_usd" in usage for usage in usages if usage)
    cost = f", ${sum(usage.get('llm_cost_usd', 0) for usage in usages):,.4f}" if priced else ""
    say(console, f"{len(lines):,} LLM call(s){cost}, kept in {AUDIT_CALLS}.")


def _show(finding: Finding, console: Console) -> None:
    say(console, f"{finding.name}: {finding.status.replace('_', ' ')}", _STYLES[finding.status])
    say(console, finding.summary)
