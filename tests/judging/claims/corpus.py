"""Score a folder of model-labelled traces: `python -m tests.judging.claims.corpus FOLDER`.

It prints three rates and nothing of any trace, so that a held-out folder can be measured without being read.
"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np

from tfrbench.judging.claims import judge_claims
from tfrbench.protocol import Description, ForecastView

DEVELOPMENT = Path(__file__).parent / "development"


def load(folder):
    """Each trace's line, with its view and its forecast."""
    scenarios = json.loads(_text(folder / "scenarios.json"))
    for line in _text(folder / "traces.jsonl").splitlines():
        if not line.strip():
            continue
        trace = json.loads(line)
        scenario = scenarios[trace["scenario"]]
        forecast = np.array(scenario["forecasts"][trace["forecast"]], dtype=float)
        yield trace, view_of(scenario, trace["reasoning"]), forecast


def _text(path):
    """The file, or else its gzipped copy."""
    packed = path.with_name(f"{path.name}.gz")
    return (gzip.decompress(packed.read_bytes()) if packed.exists() else path.read_bytes()).decode("utf-8")


def view_of(scenario, reasoning):
    description = Description(
        text=scenario.get("description") or "",
        channels=scenario.get("channels") or (),
        season=scenario.get("season") or 1,
        history_times=_times(scenario.get("history_times")),
        horizon_times=_times(scenario.get("horizon_times")),
    )
    horizon = len(next(iter(scenario["forecasts"].values())))
    return ForecastView(scenario["history"], reasoning, horizon, description)


def _times(written):
    """Wall-clock times: an offset is cut off, not applied."""
    return None if not written or None in written else [time[:19].removesuffix("Z") for time in written]


def rates(folder):
    """Hits and totals. An unscored trace counts as a miss in all three."""
    scores = [(trace["consistent"], judge_claims(view, forecast, None)["s"]) for trace, view, forecast in load(folder)]
    hits = {
        "given an S": [s is not None for _, s in scores],
        "inconsistent with S <= 3": [s is not None and s <= 3 for consistent, s in scores if not consistent],
        "consistent with S >= 4": [s is not None and s >= 4 for consistent, s in scores if consistent],
    }
    return {name: (sum(found), len(found)) for name, found in hits.items()}


if __name__ == "__main__":
    for name, (count, total) in rates(Path(sys.argv[1])).items():
        print(f"{name}: {count}/{total} ({count / max(total, 1):.1%})")
