"""Say how else a claim's words can be read, and whether the clause is too tangled to be sure of any reading."""

from collections.abc import Iterator
from itertools import pairwise

from .claim import Claim
from .clauses import CHANGES, is_past
from .path import runs
from .statement import Statement
from .timeline import Timeline
from .times import UNITS

_STEADY = ("statistic", "hold", "flat", "per")
_RANKING = ("largest", "biggest", "smallest", "worst")


def with_doubts(claim: Claim, statement: Statement, timeline: Timeline) -> Claim:
    doubtful = _is_tangled(statement) or _is_guessed(claim, statement)
    alternatives: tuple[Claim, ...] = ()
    if claim.kind == "level":
        alternatives = tuple(_other_levels(claim, statement))
    elif claim.kind in ("trend", "contrast", "event") and claim.direction in ("up", "down") and not claim.negated:
        alternatives = tuple(_other_changes(claim, statement, timeline))
    return claim.but(alternatives=alternatives, doubtful=doubtful) if alternatives or doubtful else claim


def _is_tangled(statement: Statement) -> bool:
    """The rules have no grammar: with two figures or two changes in a clause, they guess what goes with what."""
    levels = [figure.role for figure in statement.figures if figure.role != "size"]
    if len(statement.figures) - len(levels) > 1 or (len(levels) > 1 and levels != ["from", "to"]):
        return True
    changes = {token.value for token in statement.clause.tokens if token.tag in CHANGES}
    return len(changes) > 1 and not statement.negated and "not" not in statement.clause.tags


def _is_guessed(claim: Claim, statement: Statement) -> bool:
    """Whether the claim rests on a word that often means something else."""
    clause = statement.clause
    if claim.kind == "level":  # a figure with no time and no tense
        return claim.statistic == "some" and not (
            claim.steps or clause.tense == "future" or clause.tags & {"to", "reach", "about"}
        )
    if claim.kind == "extreme":  # "the largest plan" ranks channels, and "the worst latency" is the highest
        pairs = pairwise(clause.tokens)
        return any(
            a.word in _RANKING and b.tag in ("word", "channel", "future") and b.word not in UNITS for a, b in pairs
        )
    size = statement.size
    if not claim.steps and not statement.label and clause.tags.isdisjoint(("channel", "series", "trend", "future")):
        compares = statement.change is not None and statement.change.tag == "rank" and clause.link == "and"
        if compares or not clause.tags.isdisjoint(("factor", "times")):  # "Double it", "..., still above the old norm"
            return True
    if size and any(a.word == "every" and b.tag == "duration" for a, b in pairwise(clause.tokens)):
        return True  # "it halves every two days"
    return claim.kind != "trend" and size is not None and size.rate != "" and not size.loose  # a rate is a trend's


def _other_levels(claim: Claim, statement: Statement) -> Iterator[Claim]:
    change, tags = statement.change, statement.clause.tags
    if claim.statistic == "end" and change and not any(token.value == "end" for token in statement.clause.tokens):
        yield claim.but(statistic="max" if change.value == "up" else "min")  # "it falls to 58", and may recover
    elif claim.statistic == "total" and claim.steps:
        yield claim.but(steps=())
    elif claim.statistic == "typical" and claim.steps and "reach" in tags:
        yield claim.but(statistic="some")  # "it reaches 155 in the second week"
    elif claim.statistic == "typical" and claim.steps and ("to" in tags or statement.place.relation == "by"):
        yield claim.but(statistic="end")
    elif claim.statistic == "typical" and not claim.steps and statement.local and tags.isdisjoint(_STEADY):
        yield claim.but(statistic="some")  # the figure may be that of a time that the sentence names elsewhere
    elif claim.statistic in ("max", "min") and statement.extreme:
        yield claim.but(statistic="typical")  # "it peaks at 63 and idles at 18"


def _other_changes(claim: Claim, statement: Statement, timeline: Timeline) -> Iterator[Claim]:
    clause, size = statement.clause, statement.size
    whole = claim.kind == "trend" and not (claim.steps or claim.phase) and "trend" not in clause.tags
    if whole and ((statement.local and not size) or any(figure.role == "to" for figure in statement.figures)):
        yield claim.but(phase="any")  # "after the evening peak, it falls"
    if claim.steps and not claim.versus and _recalls(statement):  # "100 below yesterday's peak"
        yield claim.but(kind="trend", baseline="cycle")
    if statement.place.relation == "span" and statement.place.recurring:  # "it doubles from Wednesday to Thursday"
        yield from (claim.but(kind="trend", steps=tuple(run), versus=(run[0],)) for run in runs(claim.steps)[:4])
    if size is None:
        return
    if size.loose:  # "a midday lull of 1,000"
        extreme = "max" if claim.direction == "up" else "min"
        yield claim.but(kind="level", direction="", percent=False, statistic="typical" if claim.steps else extreme)
    if claim.kind == "trend" and not claim.period and (per := clause.first("per")):
        yield claim.but(period=max(1, round(timeline.length(per.value))))  # "each week is 4% bigger"
    if not claim.steps and "factor" in clause.tags and clause.tags.isdisjoint(("by", "over")):
        yield claim.but(kind="event")  # "about triple" may be said of one day
    if claim.kind == "contrast" and not claim.versus and not any(token.tag == "than" for token in statement.label):
        yield claim.but(kind="event")  # "Friday is up 30%", on other Fridays


def _recalls(statement: Statement) -> bool:
    """Whether the clause compares with the history, or with what is usual."""
    clause = statement.clause
    if clause.tags.isdisjoint(("than", "side", "factor")):
        return statement.change is not None and statement.change.word in ("elevated", "subdued")
    return "usual" in clause.tags or any(map(is_past, clause.tokens))
