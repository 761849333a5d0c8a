"""How often the 95% intervals hold the truth, on windows that depend on each other in known ways.

`python -m tests.reports.simulation` prints the table, from more trials than the tests run.
"""

from dataclasses import dataclass

import numpy as np

from tfrbench.protocol import HELDOUT
from tfrbench.reports.intervals import bootstrap
from tfrbench.reports.ranking import Result, Task, rank_rows


@dataclass(frozen=True)
class Design:
    series: int
    cutoffs: int
    persistence: float = 0  # the correlation of one cutoff's noise with the next one's
    overlap: int = 1  # how many windows share a step of the horizon
    shared: float = 0  # the share of the variance that a series' windows have in common

    def noise(self, rng):
        """Standard normal, a number for each window."""
        steps = rng.standard_normal((self.cutoffs + self.overlap, self.series))
        for step in range(1, len(steps) if self.persistence else 0):
            steps[step] = self.persistence * steps[step - 1] + np.sqrt(1 - self.persistence**2) * steps[step]
        own = sum(steps[lag : lag + self.cutoffs] for lag in range(self.overlap)) / np.sqrt(self.overlap)
        return (np.sqrt(self.shared) * rng.standard_normal(self.series) + np.sqrt(1 - self.shared) * own).T.ravel()

    def resamples(self):
        steps = np.tile(np.arange(self.cutoffs), self.series)
        names = [str(name) for name in range(self.series) for _ in range(self.cutoffs)]
        return bootstrap(names, steps, np.column_stack([steps, steps + 8, steps + 8 + self.overlap]), seed=0)


DESIGNS = {
    "independent cutoffs": Design(1, 75),
    "persistent cutoffs": Design(1, 75, persistence=0.5),
    "overlapping horizons": Design(1, 200, overlap=7),
    "alike within a series": Design(40, 5, shared=0.5),
}
HARD_DESIGNS = {"few cutoffs": Design(1, 12, persistence=0.5), "slow drift": Design(1, 75, persistence=0.9)}


def compared_skill(design, resamples, rng, datasets):
    """As `compare` gives it, for a forecaster whose true skill is 0.2."""
    tasks = []
    for _ in range(datasets):
        baseline = np.exp(design.noise(rng) / 2)
        mase = 0.8 * baseline * np.exp(0.3 * design.noise(rng) - 0.045)
        result = Result({"success_rate": 1.0 * (mase < 1), "mase": mase}, {}, 1, 0, None)
        tasks.append(Task("", "", resamples, baseline, {"model": result}))
    (row,) = rank_rows(tasks, ["model"], HELDOUT, one_judge=False, withdrawn=set())
    return row.figures["skill"]


def coverage(design, trials):
    """By figure. `independent` is the textbook interval of the mean, which takes no dependence into account."""
    rng, resamples, held = np.random.default_rng(0), design.resamples(), []
    for _ in range(trials):
        noise = design.noise(rng)
        mase = np.exp(noise / 2)
        truths = {
            "mean": (resamples.mean(mase), np.exp(1 / 8)),
            "median": (resamples.median(mase), 1),
            "rate": (resamples.rate(1.0 * (noise < 0.5244)), 0.7),
            "skill": (compared_skill(design, resamples, rng, datasets=1), 0.2),
            "skill over 3 datasets": (compared_skill(design, resamples, rng, datasets=3), 0.2),
        }
        textbook = abs(mase.mean() - np.exp(1 / 8)) < 1.96 * mase.std(ddof=1) / np.sqrt(len(mase))
        held.append([*(figure.low <= truth <= figure.high for figure, truth in truths.values()), textbook])
    return dict(zip([*truths, "independent"], np.mean(held, axis=0), strict=True))


if __name__ == "__main__":
    for name, design in (DESIGNS | HARD_DESIGNS).items():
        print(f"{name:22}", *(f"{figure} {share:.1%}" for figure, share in coverage(design, 1000).items()), sep="  ")
