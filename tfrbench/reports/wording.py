"""A run in words: what the terminal and the report both say of it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..protocol import HELDOUT, REFERENCE
from ..runs.folder import WITHDRAWING
from ..runs.records import WindowRecord
from .intervals import FEWEST_UNITS, Estimate
from .metrics import stored
from .table import DIMENSIONS, STATUSES

NO_INTERVALS = f"No intervals: they need 20 series, or {FEWEST_UNITS} cutoffs whose horizons don't overlap."
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_MOST_CAUSES = 1000  # a fault that quotes its input would otherwise be kept once for each window


def number(value: float, digits: int = 3) -> str:
    return _minus(f"{value:z.{digits}f}" if abs(value) < 1e4 else f"{value:.2e}")


def score(value: float) -> str:
    return number(value, 2)


def percent(value: float) -> str:
    return f"{number(100 * value, 1)}%"


def signed_percent(value: float) -> str:
    return ("+" if round(100 * value, 1) > 0 else "") + percent(value)


def points(value: float) -> str:
    return signed_percent(value).replace("%", " pts")


def span(figure: Estimate, style: Callable[[float], str]) -> str:
    """The interval; empty if there is none."""
    if figure.low is None or figure.high is None:
        return ""
    return f"{style(figure.low).removesuffix(' pts')} to {style(figure.high)}"


def less_or_more(change: float) -> str:
    """A relative change in error, as in "12.0% less"."""
    return f"{percent(abs(change))} {'less' if change <= 0 else 'more'}"


def change_span(low: float, high: float) -> str:
    """The interval of a relative change, as in "3.0% to 9.0% less" or "3.0% more to 9.0% less"."""
    near, far = sorted((low, high), key=abs)
    return f"{percent(abs(near)) if near * far > 0 else less_or_more(near)} to {less_or_more(far)}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 or noun == 'series' else 's'}"


def one_line(text: object, most: int = 2000) -> str:
    """Someone else's text with nothing in it that a terminal would obey."""
    line = _UNPRINTABLE.sub("\ufffd", " ".join(str(text).split()))
    return line if len(line) <= most else f"{line[: most - 1]}…"


@dataclass(frozen=True)
class Line:
    """One figure, ready to show. `beside` is seasonal naive's."""

    key: str
    name: str
    value: str
    interval: str
    beside: str


_CONSTRUCTION = (
    ("acceptance_rate", "Accepted", percent),
    ("acceptance_by_round_1", "  in round 1", percent),
    ("acceptance_by_round_2", "  by round 2", percent),
    ("acceptance_by_round_3", "  by round 3", percent),
    ("first_try_rate", "First try (MASE < 1)", percent),
    ("chance_rate", "Chance (best of blind tilts)", percent),
    ("acceptance_lead_over_chance", "Acceptance's lead over chance", points),
)
_COMMON = (
    ("success_rate", "Success (MASE < 1)", percent),
    ("success_lead_over_chance", "Success's lead over chance", points),
    ("mase_mean", "MASE, mean", number),
    ("mase_median", "MASE, median", number),
    ("skill", "Skill over seasonal naive", signed_percent),
    ("wape", "WAPE", percent),
    ("bias", "Bias", signed_percent),
    ("s_mean", "S, mean", score),
    ("claims_upheld", "Claims upheld", percent),
    *((f"judge_{name}_mean", name.replace("_", " ").capitalize(), score) for name in DIMENSIONS),
)


def figure_lines(metrics: Mapping[str, float], label: str) -> list[Line]:
    """The headline figures that apply, in reading order."""
    lines = []
    for key, name, style in (*_CONSTRUCTION, *_COMMON):
        figure = stored(metrics, key)
        if figure is None or (key == "skill" and label != HELDOUT):  # nothing that has seen the outcome is skill
            continue
        if (coverage := metrics.get(key.replace("_mean", "_coverage"))) is not None and key.endswith("_mean"):
            name += f" ({coverage:.0%} judged)" if coverage == 1 or coverage < 0.995 else " (over 99% judged)"
        if key == "claims_upheld":
            name += f" ({metrics['claims_per_window']:.1f} a window)"
        baseline = metrics.get(f"baseline_{key}")
        value = style(figure.value)
        if key.startswith("judge_") and (deviation := metrics.get(key.removesuffix("_mean") + "_std")) is not None:
            value += f" ± {score(deviation)}"
        lines.append(Line(key, name, value, span(figure, style), "" if baseline is None else style(baseline)))
    return lines


def tally(metrics: Mapping[str, float], manifest: Mapping[str, Any]) -> str:
    """As in "75 windows: 73 scored, 2 failed"."""
    done, planned = metrics.get("windows", 0), manifest.get("windows") or 0
    windows = f"{done:,.0f} of {planned:,} windows" if done < planned else counted(done, "window")
    parts = [f"{metrics[status]:,.0f} {status}" for status in STATUSES if metrics.get(status)]
    return f"{windows}: {', '.join(parts)}" if parts else windows


def standing(manifest: Mapping[str, Any]) -> str:
    """Whether the run may rank or promote a model, and why."""
    if manifest["protocol"] != HELDOUT:
        picked = f" Selection: {manifest['selection']}." if manifest["protocol"] == REFERENCE else ""
        return f"Not promotion eligible: it may never rank or promote a model.{picked}"
    if manifest.get("promotion_eligible"):
        return "Promotion eligible; reasoning provenance verified."
    if manifest.get("reasoning_provenance_verified"):
        cause = "an audit failed" if manifest.get("status") == "finished" else "the run has not finished"
        return f"Not promotion eligible: {cause}. Reasoning provenance verified."
    return "Not promotion eligible: provenance is unverified, as tfrbench can't tell what else the forecaster read."


def failed_audits(audit: Mapping[str, Any], among: tuple[str, ...] = WITHDRAWING) -> list[str]:
    """Which of these audits failed; by default, of those that withdraw promotion."""
    findings = audit.get("findings", ())
    return [one["name"] for one in findings if one["status"] == "failed" and one["name"] in among]


def unfinished(manifest: Mapping[str, Any]) -> str | None:
    status = manifest.get("status")
    if status == "finished":
        return None
    state = {"interrupted": "was interrupted", "failed": "failed"}.get(str(status), "has not finished")
    cause = f": {str(manifest['stopped']).rstrip('.')}" if manifest.get("stopped") else ""
    return f"This run {state}{cause}. The figures cover only the windows that ended."


@dataclass(frozen=True)
class Cause:
    status: str
    count: int
    example: str


class Causes:
    """Counts why windows failed or were rejected. Reasons that differ only in their numbers are one cause."""

    def __init__(self, records: Iterable[WindowRecord] = ()) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}
        for record in records:
            self.add(record)

    def add(self, record: WindowRecord) -> None:
        if record["status"] not in ("failed", "rejected"):
            return
        reason = one_line(record["reason"] or "no cause was recorded", 300)
        key = (record["status"], _NUMBER.sub("0", reason)[:120])
        if key not in self._counts and len(self._counts) >= _MOST_CAUSES:
            key, reason = (record["status"], ""), "other causes"
        self._counts[key] += 1
        self._examples[key] = min(reason, self._examples.get(key, reason))

    def commonest(self, most: int) -> list[Cause]:
        """Up to `most` causes for each status, and one more line for the rest."""
        causes = []
        for status in ("failed", "rejected"):
            ranked = sorted((-count, key) for key, count in self._counts.items() if key[0] == status)
            causes += [Cause(status, -count, self._examples[key]) for count, key in ranked[:most]]
            if rest := ranked[most:]:
                causes.append(Cause(status, -sum(count for count, _ in rest), "other causes"))
        return causes


def _minus(text: str) -> str:
    return f"−{text[1:]}" if text.startswith("-") else text
