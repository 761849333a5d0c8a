"""`resume`, `rerun` and `judge`: the verbs that work from a stored run."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tfrbench.errors import UserError
from tfrbench.protocol import REFERENCE
from tfrbench.runs import journal, tracking
from tfrbench.runs.folder import RunFolder, new_run_name

from .checks import ignored_overrides, settled
from .config import Config
from .console import complain, shown, tell
from .job import Job, print_ending, resume
from .overrides import key_of, parsed
from .stored import (
    MOVED_CODE,
    OPERATIONAL,
    by_file_name,
    plan_from_forecasts,
    stored_config,
    stored_plan,
)

_FOR_JUDGING = (
    *("judge", "judge.*", "llm@models.judge", "models.judge.*", "references", "prompts", "dry_run"),
    *("budget.*", "cache.*", "tracking.*"),
)
_NAMED_WINDOWS = 5


def resume_runs(runs: Sequence[RunFolder], overrides: Sequence[str], retry_failed: bool) -> int:
    codes = []
    for run in runs:
        try:
            config = settled(stored_config(run, overrides, OPERATIONAL + MOVED_CODE))
            codes.append(print_ending(resume(run, config, retry_failed=retry_failed)))
        except UserError as error:
            if len(runs) == 1:
                raise
            complain(f"{shown(run.path)}: {error}")
            codes.append(1)
    return max(codes)


def rerun(first: RunFolder, overrides: Sequence[str], out: Path | None) -> int:
    manifest = first.finished_manifest()
    config = _for_new_run(first, overrides, OPERATIONAL + MOVED_CODE)
    plan = stored_plan(first, config)
    plan.attempts.update(journal.attempts(first))
    job = Job(out or _new_folder(config), name=f"{manifest['name']} (rerun)", rerun_of=first)
    ending = job.start(config, plan)
    assert ending is not None
    second = ending.run.manifest()
    same = all(manifest[key] == second[key] for key in ("results_digest", "data_fingerprint", "input_hashes"))
    if same:
        tell(f"identical: {second['windows']:,} windows, results_digest {second['results_digest']}")
    else:
        tell(f"The rerun differs from {shown(first.path)}:")
        for line in _differing_results(first, ending.run):
            tell(f"  {line}")
    for line in _differing_software(manifest, second):
        tell(f"  {line}{' (with no effect on the results)' * same}")
    tell(f"Run folder: {shown(ending.run.path)}")
    return int(not same)


def judge_again(run: RunFolder, overrides: Sequence[str], out: Path | None) -> int:
    """The new verdicts go to a new run, so the earlier ones and their `results_digest` stand."""
    manifest = run.finished_manifest()
    if manifest["protocol"] == REFERENCE:
        raise UserError(
            "a construction run's S decided which traces it kept, so it can't be judged again. Give a held-out run."
        )
    config = _for_new_run(run, overrides, _FOR_JUDGING)
    if ignored := ignored_overrides(config, map(key_of, parsed(overrides))):
        raise UserError("\n".join(ignored))
    if config.judge.name == "none":
        raise UserError("this run has judge=none. Add judge=claims or judge=llm.")
    if not any(record["reasoning"] for record in run.records()):
        raise UserError(f"{manifest['model']} gave no reasoning in this run, so there is nothing to judge.")
    name = f"{manifest['name']} (judge={config.judge.name})"
    ending = Job(out or _new_folder(config), name=name).start(config, plan_from_forecasts(run, config))
    if ending is None:
        return 0
    code = print_ending(ending)
    tell(f"The earlier verdicts stay in {shown(run.path)}.")
    return code


def _for_new_run(run: RunFolder, overrides: Sequence[str], allowed: Sequence[str]) -> Config:
    config = stored_config(run, overrides, allowed)
    store = tracking.sqlite_path(config.tracking.uri or "")
    if store and not store.exists() and config.tracking == stored_config(run).tracking:
        config = config.changed({"tracking.uri": None})  # the run came from another machine
    return settled(config)


def _new_folder(config: Config) -> Path:
    return Path("outputs", config.protocol, new_run_name())


def _differing_results(first: RunFolder, second: RunFolder) -> Iterator[str]:
    then, now = first.manifest(), second.manifest()
    if then["data_fingerprint"] != now["data_fingerprint"]:
        yield f"data: its fingerprint was {then['data_fingerprint'][:12]}, and is {now['data_fingerprint'][:12]}"
    for key in then["input_hashes"] | now["input_hashes"]:
        if then["input_hashes"].get(key) != now["input_hashes"].get(key):
            yield f"data: what {key} holds has changed"
    if now["status"] != "finished":
        yield f"it stopped: {now['stopped']}"
        return
    old, new = ({one["id"]: journal.result_hash(one) for one in run.records()} for run in (first, second))
    groups = {
        "with other results": [id for id in old if id in new and old[id] != new[id]],
        "only in the first run": [id for id in old if id not in new],
        "only in the rerun": [id for id in new if id not in old],
    }
    for what, ids in groups.items():
        if ids:
            more = ", ..." * (len(ids) > _NAMED_WINDOWS)
            yield f"windows {what} ({len(ids):,}): {', '.join(sorted(ids)[:_NAMED_WINDOWS])}{more}"


def _differing_software(then: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    then, now = (one | {"source_hashes": by_file_name(one["source_hashes"])} for one in (then, now))
    for section, what in (("versions", "version"), ("model_revisions", "revision"), ("source_hashes", "source")):
        for name in then[section] | now[section]:
            old, new = then[section].get(name), now[section].get(name)
            if old != new:
                yield f"{what}: {name} was {str(old)[:16]}, and is {str(new)[:16]}"
