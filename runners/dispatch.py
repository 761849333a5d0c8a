"""From a plan to the runner of its protocol, and to the language models that it calls."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from tfrbench.forecasters.custom import forget_own_code
from tfrbench.llm.session import Session

from .config import Config
from .plan import Plan
from .runner import Runner


def make_runner(plan: Plan, session: Session | None) -> Runner:
    forget_own_code()  # an earlier job of this sweep has seen these windows' futures
    if plan.forecasts_from is not None:
        from .rejudge import RejudgeRunner

        return RejudgeRunner(plan, plan.forecasts_from, session)
    if plan.config.protocol == "reference":
        from .reference import ReferenceRunner

        return ReferenceRunner(plan, session)
    from .heldout import HeldoutRunner

    return HeldoutRunner(plan, session)


def open_session(
    config: Config, roles: list[str], calls: Path | None, ledger: Path, replay: Path | None = None
) -> AbstractContextManager[Session | None]:
    """The client for `roles`, or None if there are none."""
    if not roles:
        return nullcontext()
    models, forecaster = dict(config.models), config.forecaster
    chosen = models.get("forecaster", config.llm)
    if "forecaster" in roles and forecaster.kind == "llm" and forecaster.model and chosen:
        models["forecaster"] = chosen.model_copy(update={"model": forecaster.model})
    session = Session(
        default=config.llm,
        models=models,
        cache=config.cache,
        budget=config.budget,
        seed=config.seed,
        device=config.device,
        calls_path=calls,
        ledger_path=ledger,
        prompts_dir=Path(config.prompts) if config.prompts else None,
        replay_path=replay,
        dry_run=config.dry_run,
    )
    session.check(roles)
    return session
