"""A comparison as headings, cells and sentences: what every format shows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..protocol import HELDOUT, REFERENCE
from .answers import Answer
from .comparison import Comparison
from .ranking import Ranking, Row
from .table import DIMENSIONS
from .wording import (
    NO_INTERVALS,
    change_span,
    counted,
    less_or_more,
    number,
    percent,
    points,
    score,
    signed_percent,
    span,
)


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    style: Callable[[float], str]

    def value(self, row: Row) -> str:
        return self.style(row.figures[self.key].value) if self.key in row.figures else "–"

    def interval(self, row: Row) -> str:
        figure = row.figures.get(self.key)
        return span(figure, self.style) if figure and figure.low != figure.high else ""

    def coverage(self, row: Row) -> str:
        share = row.figures.get(f"{self.key}_coverage")
        return "" if share is None else f"{min(share.value, 0.99) if share.value < 1 else 1:.0%}"


def _count(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def _dollars(value: float) -> str:
    return f"${value:,.2f}" if value >= 0.1 or value == 0 else f"${value:.4f}"


_FORECASTS = (
    Column("success_rate", "Success", percent),
    Column("mase", "MASE", number),
    Column("skill", "Skill", signed_percent),
    Column("win_rate", "Win rate", percent),
)
_CONSTRUCTION = (
    Column("acceptance_rate", "Accepted", percent),
    Column("first_try_rate", "First try", percent),
    Column("chance_rate", "Chance", percent),
    Column("lead_over_chance", "Lead", points),
)
_PRICE = (Column("failed", "Failed", _count), Column("cost_usd", "Cost", _dollars))
_REASONING = (
    Column("s", "S", score),
    Column("claims_upheld", "Claims upheld", percent),
    *(Column(name, name.replace("_", " ").capitalize(), score) for name in DIMENSIONS),
    Column("mean_rank", "Mean rank", score),
)


def accuracy_columns(comparison: Comparison) -> list[Column]:
    return _in_use((*(_CONSTRUCTION if comparison.label == REFERENCE else _FORECASTS), *_PRICE), comparison)


def reasoning_columns(comparison: Comparison) -> list[Column]:
    return _in_use(_REASONING, comparison)


def leading_column(comparison: Comparison) -> Column:
    """The figure whose interval is shown where there is room for one."""
    return {HELDOUT: _FORECASTS[2], REFERENCE: _CONSTRUCTION[3]}.get(comparison.label, _FORECASTS[1])


def wide_tables(comparison: Comparison) -> list[list[Column]]:
    """The columns of a ranking's tables where there is room: one table, unless a judge gave many dimensions."""
    accuracy, reasoning = accuracy_columns(comparison), reasoning_columns(comparison)
    return [accuracy, reasoning] if len(reasoning) > 2 else [accuracy + reasoning]


def rows_with(ranking: Ranking, columns: Sequence[Column]) -> list[Row]:
    """The rows that have a figure for any of these columns."""
    return [row for row in ranking.rows if any(column.key in row.figures for column in columns)]


def subject(comparison: Comparison) -> str:
    return "Callbacks" if comparison.label == REFERENCE else "Forecaster"


def heading(ranking: Ranking) -> str:
    windows = counted(ranking.rows[0].figures["windows"].value, "window")
    datasets = "" if ranking.scope == "dataset" else f"{counted(len(ranking.datasets), 'dataset')}, "
    return f"{ranking.title} ({datasets}{windows})"


def marked_name(comparison: Comparison, row: Row) -> str:
    return row.name + " †" * (row.name in comparison.unverified) + " ‡" * (row.name in comparison.withdrawn)


def place(ranking: Ranking, row: Row) -> str:
    """The rank; a letter where runs may not be ranked."""
    index = ranking.rows.index(row)
    return str(row.rank) if row.rank else chr(ord("a") + index % 26) * (1 + index // 26)


def noise(ranking: Ranking, row: Row) -> str:
    """The places of the entries that this one can't be told from; "?" if the windows are too few to say."""
    if any(gap.low is None for gap in row.gaps.values()):
        return "?"
    places = list(dict.fromkeys(place(ranking, other) for other in ranking.rows if other.name in row.noise))
    stretch = [index for index, other in enumerate(ranking.rows) if other is row or other.name in row.noise]
    if len(places) > 2 and stretch[-1] - stretch[0] < len(stretch):
        return f"{places[0]}–{places[-1]}"
    return ",".join(places)


def verdict(comparison: Comparison) -> Answer | None:
    """Whether the first entry's lead over the second is more than noise."""
    ranking = comparison.rankings[0]
    ranked = [row for row in ranking.rows if row.rank]
    if len(ranked) < 2:
        return None
    first, second = (marked_name(comparison, row) for row in ranked[:2])
    where = "Overall" if ranking.scope == "overall" else f"On {ranking.title}"
    gap = ranked[0].gaps.get(ranked[1].name)
    if gap is None or ranked[0].rank == ranked[1].rank:
        return Answer(f"{where}, {first} and {second} tie.", [])
    lead = f"It has {less_or_more(gap.value)} error"
    if gap.low is None or gap.high is None:
        return Answer(f"{where}, {first} comes first.", [f"{lead}; the windows are too few to tell that from noise."])
    interval = f"paired 95% interval: {change_span(gap.low, gap.high)}"
    if gap.sign < 0:
        return Answer(f"{where}, {first} beats {second}.", [f"{lead}, which is more than noise ({interval})."])
    return Answer(f"{where}, {first} can't be told from {second}.", [f"{lead}, which is within noise ({interval})."])


def footnotes(comparison: Comparison) -> Iterator[str]:
    rows = [row for ranking in comparison.rankings for row in ranking.rows]
    if reasoning_columns(comparison):
        yield "A percentage beside a score is the share of traces that got one."
    if any(row.gaps for row in rows):
        what = "acceptance" if comparison.label == REFERENCE else "error"
        yield f"≈ lists the entries whose difference in {what} from this one is noise, by a paired 95% interval."
    if any(row.figures["success_rate"].low is None for row in rows):
        yield NO_INTERVALS.replace("No intervals:", "Some intervals are missing (?):")
    if comparison.label == HELDOUT:
        yield "Ranks follow skill: how much less error than seasonal naive."
    if comparison.label == REFERENCE:
        yield "Chance is the best of the first try and blind tilts of it; the lead is acceptance less chance."
    elif len(comparison.rankings[0].datasets) > 1:
        yield "Datasets count equally; over several, MASE and skill are geometric means."
    if comparison.unverified:
        yield "† Provenance is unverified: tfrbench can't tell what else this forecaster read."
    if comparison.withdrawn:
        yield "‡ A leak or memory audit failed: these figures are no evidence of skill, and take no rank."
    yield from comparison.notes


def _in_use(columns: Sequence[Column], comparison: Comparison) -> list[Column]:
    rows = [row for ranking in comparison.rankings for row in ranking.rows]
    return [column for column in columns if any(column.key in row.figures for row in rows)]
