"""One run, from its config to its folder, its report and MLflow."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress

from tfrbench.errors import UserError
from tfrbench.llm.session import Session
from tfrbench.protocol import REFERENCE, RunStopped, WindowUnfinished
from tfrbench.reports.metrics import compute_metrics
from tfrbench.reports.terminal import print_run
from tfrbench.runs import journal
from tfrbench.runs.folder import AUDIT, CALLS, CONFIG, DATA, FILES, MANIFEST, METRICS, REPORT, RunFolder
from tfrbench.runs.records import WindowRecord
from tfrbench.runs.stored_data import series_of, write_series

from . import tracker
from .config import Config
from .console import complain, shown, tell, warn
from .dispatch import make_runner, open_session
from .manifest import new_manifest, provenance_verified, source_hashes
from .plan import Plan, make_plan
from .processes import interrupted_by_signals
from .runner import Runner
from .stored import changed_code, same_inputs, stored_config, stored_plan
from .sweep import Sweep
from .workers import execute

_LEDGER = ".spent.json"


@dataclass(frozen=True)
class Ending:
    run: RunFolder
    fault: str | None = None
    exit_code: int = 0
    tracking_fault: str | None = None


@dataclass(frozen=True)
class Job:
    """Where a new run goes. `rerun_of` is the run whose model calls it replays."""

    folder: Path
    name: str | None = None
    sweep: Sweep | None = None
    rerun_of: RunFolder | None = None
    progress: bool = True

    def start(self, config: Config, plan: Plan | None = None) -> Ending | None:
        """Run to the end, or until stopped. A dry run has no ending."""
        run, began = RunFolder(self.folder.resolve()), time.monotonic()
        if self._is_requeued(run):
            return resume(run, config, progress=self.progress)
        if not config.dry_run:
            _check_free(run, config)
            tracker.warm_up(config.tracking.uri)
        plan = plan or make_plan(config)
        if plan.dataset.summary and self.progress:
            tell(plan.dataset.summary)
        if config.dry_run:
            from .dry_run import rehearse

            rehearse(plan)
            return None
        home = self.sweep.folder.resolve() if self.sweep else run.path
        with _session(plan, run, home, self.rerun_of) as session:
            runner = make_runner(plan, session)
            manifest = new_manifest(plan, runner, session, self.name)
            if self.sweep:
                manifest |= {"sweep": self.sweep.name, "sweep_folder": os.path.relpath(home, run.path)}
            if self.rerun_of:
                manifest["rerun_of"] = str(self.rerun_of.path)
            if origin := self.rerun_of or plan.forecasts_from:
                manifest["promotion_eligible"] &= origin.manifest()["promotion_eligible"]  # a failed audit follows
            run.path.mkdir(parents=True, exist_ok=True)
            with journal.sole_writer(run):
                _check_free(run, config)  # again, now that no other run can come between
                run.write(CONFIG, config.as_yaml())
                run.write_json(MANIFEST, manifest)  # from here on, the run can be resumed
                if origin and (audit := origin.audit()):
                    of_the_forecaster = [finding for finding in audit["findings"] if finding["name"] != "judge"]
                    run.write_json(AUDIT, audit | {"findings": of_the_forecaster})
                return _carry_out(run, plan, runner, session, began, self.progress)

    def _is_requeued(self, run: RunFolder) -> bool:
        try:
            manifest = run.manifest()
        except UserError:
            return False
        return self.sweep is not None and (manifest["sweep"], manifest["name"]) == (self.sweep.name, self.name)


def resume(run: RunFolder, config: Config, *, retry_failed: bool = False, progress: bool = True) -> Ending:
    """Finish a run. One that is finished is only brought up to date in its report and MLflow."""
    began = time.monotonic()
    with journal.sole_writer(run):
        tracker.warm_up(config.tracking.uri)
        manifest = run.manifest()
        retry_failed = retry_failed and any(record["status"] == "failed" for record in run.records())
        if manifest["status"] == "finished" and not retry_failed:
            run.write(CONFIG, stored_config(run).changed({"tracking": config.tracking.model_dump()}).as_yaml())
            return _ending(run, publish(run))
        plan = stored_plan(run, config)
        same_inputs(run, plan)
        replayed = RunFolder.open(manifest["rerun_of"]) if manifest["rerun_of"] else None
        with _session(plan, run, run.sweep_folder() or run.path, replayed) as session:
            runner = make_runner(plan, session)
            changes = {} if plan.forecasts_from else _standing_now(run, config, runner, session)
            run.write(CONFIG, config.as_yaml())
            run.update_manifest(status="running", stopped=None, results_digest=None, **changes)
            (run.path / METRICS).unlink(missing_ok=True)
            if retry_failed:
                journal.set_aside_failed(run)
            plan.attempts.update(journal.attempts(replayed or run))
            return _carry_out(run, plan, runner, session, began, progress)


def publish(run: RunFolder) -> str | None:
    """Rebuild the run's two views: its report and MLflow's. Returns why MLflow has not got it, if it has not."""
    from tfrbench.reports.html import write_report

    write_report(run)
    return tracker.log(run, stored_config(run).tracking.uri)


def print_ending(ending: Ending, heldout_command: str | None = None) -> int:
    """The closing table and the next command to try. Returns the exit code."""
    run, folder = ending.run, shown(ending.run.path)
    manifest = run.manifest()
    if manifest["status"] != "finished":
        complain(f"{ending.fault}\nThe finished windows are kept. Go on with: tfrbench resume {folder}")
        return ending.exit_code
    print_run(run, Console())
    tell(f"\nRun folder: {folder}\nReport:     {shown(run.path / REPORT)}")
    held_out_next = manifest["protocol"] == REFERENCE and heldout_command
    tracked = "tfrbench ui" if manifest["mlflow_run_id"] else f"tfrbench rerun {folder}"
    tell(f"Next:       {heldout_command if held_out_next else tracked}")
    if ending.tracking_fault:
        warn(f"the run is not in MLflow ({ending.tracking_fault}). Log it later with: tfrbench resume {folder}")
    if ending.fault:
        complain(ending.fault)
    return ending.exit_code


def _standing_now(run: RunFolder, config: Config, runner: Runner, session: Session | None) -> dict[str, Any]:
    """Code and prompts may have been edited since the run stopped."""
    manifest, verified = run.manifest(), provenance_verified(config, session)
    flags = {key: manifest[key] and verified for key in ("promotion_eligible", "reasoning_provenance_verified")}
    notes = dict.fromkeys([*manifest["notes"], *changed_code(run, config, runner)])
    return flags | {"notes": list(notes), "source_hashes": source_hashes(config)}


def _check_free(run: RunFolder, config: Config) -> None:
    taken = [name for name in FILES if (run.path / name).exists()]
    if taken == [CONFIG] and (run.path / CONFIG).read_bytes() == config.as_yaml().encode():
        return  # this very run, killed before it had a manifest
    if taken:
        raise UserError(
            f"{shown(run.path)} already holds {taken[0]}, and a run never overwrites. "
            f"Choose another folder, or finish the run that is there with: tfrbench resume {shown(run.path)}"
        )


def _session(
    plan: Plan, run: RunFolder, home: Path, replayed: RunFolder | None
) -> AbstractContextManager[Session | None]:
    replay = replayed.path / CALLS if replayed else None
    return open_session(plan.config, plan.llm_roles(), run.path / CALLS, home / _LEDGER, replay)


def _carry_out(
    run: RunFolder, plan: Plan, runner: Runner, session: Session | None, began: float, progress: bool
) -> Ending:
    uri = plan.config.tracking.uri
    try:
        with interrupted_by_signals():
            if not (run.path / DATA).exists():
                with run.replacing(DATA) as draft:
                    write_series(draft, series_of(plan.dataset.windows))
            with tracker.showing_as_running(run, uri):
                ready = time.monotonic()
                _run_windows(run, plan, runner, session, progress)
                seconds = {"setup": round(ready - began, 3), "windows": round(time.monotonic() - ready, 3)}
                _conclude(run, runner, session, seconds)
    except BaseException as error:
        expected = isinstance(error, RunStopped | UserError | OSError)
        fault = (
            str(error) if expected else "stopped by a signal" if isinstance(error, KeyboardInterrupt) else repr(error)
        )
        status = "failed" if isinstance(error, Exception) and not expected else "interrupted"
        with suppress(OSError):  # on a full disk the manifest goes on saying `running`, and resume copes
            run.update_manifest(status=status, stopped=fault, usage=session.usage() if session else {})
        if not expected:
            tell(f"The finished windows are kept. Go on with: tfrbench resume {shown(run.path)}")
            tracker.log(run, uri)
            raise
        return Ending(run, fault, 2 if isinstance(error, UserError) else 1, tracker.log(run, uri))
    return _ending(run, publish(run))


def _run_windows(run: RunFolder, plan: Plan, runner: Runner, session: Session | None, progress: bool) -> None:
    windows, unfinished = plan.dataset.windows, None
    with journal.appending(run) as append:
        done = {record["id"] for record in run.records()}
        bar = _progress_bar(run.manifest()["name"], len(done), len(windows), progress)
        with bar as advance, closing(execute(plan, runner, session, done)) as results:
            for result in results:
                if isinstance(result, WindowUnfinished):
                    unfinished = result
                    continue
                append(result)
                done.add(result["id"])
                advance()
    if unfinished is not None:
        raise RunStopped(f"{len(windows) - len(done):,} of {len(windows):,} windows are unfinished. {unfinished}")


@contextmanager
def _progress_bar(name: str, done: int, total: int, visible: bool) -> Iterator[Callable[[], None]]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4, disable=not visible) as bar:
        task = bar.add_task(escape("".join(filter(str.isprintable, name))[:40]), total=total, completed=done)
        yield partial(bar.advance, task)


def _conclude(run: RunFolder, runner: Runner, session: Session | None, seconds: dict[str, float]) -> None:
    manifest, hashes = run.manifest(), []

    def hashed() -> Iterator[WindowRecord]:
        for record in run.records():
            hashes.append(journal.result_hash(record))
            yield record

    usage = session.usage() if session else {}
    metrics = compute_metrics(hashed(), manifest["protocol"], manifest["seed"]) | usage
    if retried := len(journal.attempts(run)):
        metrics["retried"] = retried
        manifest["notes"] = [note for note in manifest["notes"] if not note.startswith("Failed windows were retried")]
        manifest["notes"].append(f"Failed windows were retried: {retried:,}. retried.jsonl has their failures.")
    run.write_json(METRICS, metrics)
    run.update_manifest(
        status="finished",
        results_digest=journal.results_digest(hashes),
        model_revisions=runner.revisions | (session.revisions() if session else {}),
        notes=manifest["notes"],
        usage=usage,
        seconds=seconds,
    )


def _ending(run: RunFolder, tracking_fault: str | None) -> Ending:
    metrics = run.metrics()
    if metrics.get("scored") or metrics.get("unscored"):
        return Ending(run, tracking_fault=tracking_fault)
    first = min(run.records(), key=lambda record: record["status"] != "failed")
    return Ending(run, f"no window got a forecast. {first['id']}: {first['reason']}", 1, tracking_fault)
