"""Our policies for picking one of a round's candidates. The paper fixes none."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from .roles import Candidate

Policy: TypeAlias = Literal["mase_then_s", "gate_first", "s_then_mase", "weighted"]


def selection_policy(name: Policy, weight: float = 0.1) -> Callable[[Sequence[Candidate]], int]:
    """A `select` callback. Ties go to the earlier candidate, and a missing S ranks below an S of 1.

    `mase_then_s`: least MASE, then highest S. `gate_first`: the same, but a passing candidate beats a failing one.
    `s_then_mase`: highest S, then least MASE. `weighted`: least MASE + `weight` × (5 − S).
    """
    ranks: dict[str, Callable[[Candidate, int], tuple[float, ...]]] = {
        "mase_then_s": lambda candidate, s: (candidate.mase, -s),
        "gate_first": lambda candidate, s: (not candidate.passed, candidate.mase, -s),
        "s_then_mase": lambda candidate, s: (-s, candidate.mase),
        "weighted": lambda candidate, s: (candidate.mase + weight * (5 - s),),
    }
    if name not in ranks:
        raise ValueError(f"no selection policy is called {name!r}; choose one of {', '.join(ranks)}")

    def select(candidates: Sequence[Candidate]) -> int:
        return min(range(len(candidates)), key=lambda n: ranks[name](candidates[n], candidates[n].s or 0))

    select.__name__ = name
    return select
