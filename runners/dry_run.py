"""`dry_run=true`: show the prompts and bound the bill, with no call and no run folder."""

from pathlib import Path

from .console import tell
from .dispatch import make_runner, open_session
from .plan import Plan


def rehearse(plan: Plan) -> None:
    windows = plan.dataset.windows
    with open_session(plan.config, plan.llm_roles(), None, Path()) as session:
        runner = make_runner(plan, session)
        if session is None:
            tell(f"Dry run: {len(windows):,} windows for {runner.name}. This config calls no language model.")
            return
        failures = [record for window in windows for record in runner.run([window]) if record["status"] == "failed"]
        estimate = session.estimate()
    for role, prompt in estimate.prompts.items():
        tell(f"===== The first prompt of the {role} role =====\n{prompt}\n")
    cost = "unknown; set llm.price_in and llm.price_out" if estimate.cost_usd is None else f"${estimate.cost_usd:,.2f}"
    tell(
        f"Dry run of {len(windows):,} windows; no call was made. At most:\n"
        f"  calls:  {estimate.calls:,} ({estimate.calls_without_repairs:,} if no reply needs a repair)\n"
        f"  tokens: {estimate.tokens_in:,} in, {estimate.tokens_out:,} out\n"
        f"  cost:   {cost}\n"
        "These bounds take every reply to fill max_tokens, and leave out retries. budget.* sets hard stops."
    )
    if plan.config.user_functions():
        tell("Your own function was given placeholder replies, so with real ones it may make other calls.")
    if failures and plan.config.protocol != "assisted":
        tell(f"{len(failures):,} windows ended early, and may need more: {failures[0]['reason']}")
