"""Fill in what a clause leaves to its neighbours: which way the series goes, when, and in what order."""

from itertools import pairwise

from .claim import Phase
from .clauses import CHANGES, MODALS, PREDICATES, TIMES, Clause
from .placing import NOWHERE
from .statement import Statement
from .timeline import Timeline
from .tokens import Token

# These count only with a figure, a time or the series beside them: "I add the seasonal part" claims no rise.
_EVERYDAY = (
    "add",
    "build",
    "cut",
    "trim",
    "knock",
    "loss",
    "reduce",
    "reducing",
    "rais",
    "accumul",
    "upside",
    "downside",
)
_SIZES = ("larger", "bigger", "greater", "smaller", "stronger", "weaker")
_FRAMING = TIMES | {"before", "after"}
_IN_A_ROW = frozenset({"amount", "about", "word", "join", "channel"})


def change_word(statement: Statement) -> Token | None:
    """The word that says which way the series goes."""
    clause = statement.clause
    if not clause.tags.isdisjoint(CHANGES) and (stated := _stated_change(statement)):
        return stated
    size, side, sign, fate = statement.size, clause.first("side"), clause.first("sign"), clause.first("fate")
    if side in clause.tokens[-2:-1] and (clause.tokens[-1].word == "it" or clause.tokens[-1].tag == "channel"):
        return None  # "the low stays below it"
    if side and clause.tags.isdisjoint(("factor", "pace")) and (size or "amount" not in clause.tags):
        return side._replace(tag="rank")
    if size and size.sign:
        return Token("rank" if statement.place.steps else "move", "up" if size.sign > 0 else "down", "")
    if sign and any(token.tag == "trend" or token.word == "outlook" for token in (*clause.tokens, *statement.label)):
        return sign._replace(tag="move")
    if fate and fate.value == "ease" and clause.tags.isdisjoint({*CHANGES, "trend"}):
        return Token("move", "down", fate.word)  # "sales will ease", unlike "growth will ease"
    ends = {figure.role: figure.low for figure in statement.figures if figure.low is not None}
    if "from" in ends and "to" in ends and clause.tags.isdisjoint(("hold", "cycle", "between")):
        if statement.place.steps and not statement.place.relation:
            return None  # the time may be that of either figure
        return Token("move", "up" if ends["to"] > ends["from"] else "down", "")
    if clause.tags.isdisjoint(PREDICATES):
        kinds = CHANGES if size or not statement.figures else ("move", "jolt")  # "High: 650" is a level
        return next((t for t in statement.label if t.tag in kinds and t.word not in ("upside", "downside")), None)
    return None


def _stated_change(statement: Statement) -> Token | None:
    """The first word of change that is news: in "it recovers from the recent dip", the dip is not."""
    tokens, fated = statement.clause.tokens, "fate" in statement.clause.tags
    changes = [at for at, token in enumerate(tokens) if token.tag in CHANGES]
    dated = statement.place.steps and (not statement.place.recurring or "self" not in statement.clause.tags)
    for at in changes:
        before = tokens[max(0, at - 2) : at]
        beside_series = any(token.tag in ("channel", "series") for token in tokens[max(0, at - 3) : at + 3])
        beside_series |= bool(before) and before[-1].word in MODALS and "self" not in statement.clause.tags
        beside_series |= bool(before) and before[-1].word == "level"
        if tokens[at].word.startswith(_EVERYDAY) and not (statement.figures or dated or beside_series):
            continue
        following = tokens[at + 1].tag if at + 1 < len(tokens) else ""
        if tokens[at].word.startswith("fall") and following == "at" and any(t.tag == "extreme" for t in tokens[:at]):
            continue  # "the peak falls in July"
        if (
            tokens[at].word in ("high", "low", "elevated", "subdued")
            and "hold" in statement.clause.tags
            and not statement.place.steps
        ):
            continue  # "it stays low"
        if tokens[at].word in ("quiet", "busy", "muted") and not statement.place.steps:
            continue
        known = any(
            t.tag in ("from", "than") or (t.tag == "past" and t.value != "verb" and t.word != "now") for t in before
        )
        is_last = all(tokens[later].word in _SIZES for later in changes if later > at)  # "the drop is larger"
        definite = any(token.word in ("the", "this", "that") for token in before)
        if (not known or (fated and len(changes) == 1)) and (not definite or fated or is_last):
            return tokens[at]
    return None


def inherit(statement: Statement, previous: Statement, elliptic: bool) -> None:
    """Fill in what a clause leaves to the one before: "it dips on Monday, by 10%", "A rises 2%, B 3%"."""
    clause, found = statement.clause, statement.figures
    if statement.place == NOWHERE and clause.link != "then" and clause.tokens[0].tag != "event":
        same_way = statement.change is None or (previous.change and previous.change.value == statement.change.value)
        adds_figure = found and clause.tags.isdisjoint(("hold", "flat", "reach", "statistic", "extreme", "future"))
        if statement.channels == previous.channels:
            shares_time = bool(same_way and (adds_figure or (elliptic and not found)))
        else:  # "on Friday, visits double and orders triple"
            shares_time = previous.eventful and statement.change is not None
        scene = previous.eventful or previous.clause.tokens[0].tag in ("at", "between", "from")  # "On Friday, ..."
        if scene and clause.link == "and" and not clause.tags.intersection(("rest", "trend", "reach", "after")):
            opposed = previous.change and statement.channels == previous.channels and not same_way
            shares_time |= statement.change is not None and not opposed and not previous.place.recurring
            shares_time |= statement.change is not None and statement.channels != previous.channels
        if shares_time:
            statement.place, statement.eventful = previous.place, previous.eventful
    if elliptic and statement.change is None and any(figure.role != "level" and figure.high != 0 for figure in found):
        statement.change = previous.change
    if elliptic and (statement.place.steps or not previous.place.steps):
        statement.extreme = previous.clause.first("extreme")
    if "channel" not in clause.tags and (clause.tokens[0].tag in PREDICATES or elliptic):
        statement.foreign |= previous.foreign


def shares_subject(clause: Clause, previous: Clause) -> bool:
    """Whether a time is the subject of both, as in "Sunday is quiet but still above average"."""
    subject = next((token for token in previous.tokens if token.tag != "article"), None)
    opening = next(
        (token for token in clause.tokens if token.word not in ("still", "also", "will", "should", "be")), None
    )
    if subject is None or opening is None or clause.link not in ("and", "but"):
        return False
    return subject.tag in TIMES and opening.tag in PREDICATES | {"present", "strength"}


def phase_of(found: list[Clause], at: int) -> Phase:
    if any(clause.link == "then" for clause in found[max(0, at - 2) : at + 1]):
        return "then"
    framing = {token.tag for token in found[at].label if token.tag in _FRAMING}
    if framing in ({"before"}, {"after"}):  # "Before earnings: flat"
        return "first" if "before" in framing else "then"
    return "first" if any(clause.link == "then" for clause in found[at + 1 : at + 4]) else ""


def is_cyclic(found: list[Clause], at: int, timeline: Timeline) -> bool:
    """Whether a move with no time of its own is the season's: "it climbs to Saturday and then falls"."""
    clause, near = found[at], found[max(0, at - 2) : at + 3]
    if clause.tags.isdisjoint(("move", "jolt")) or "trend" in clause.tags:
        return False
    tokens = [token for other in near if "not" not in other.tags for token in other.tokens]
    repeats = any(token.tag == "per" and token.word in ("each", "every") for token in tokens)
    if repeats and len({token.value for token in tokens if token.tag in ("move", "jolt")}) == 2:
        return True
    follows = clause.link == "then" or (at + 1 < len(found) and found[at + 1].link in ("then", "cause", "when"))
    in_a_day_or_week = (t.tag == "time" and t.value.kind != "month" and timeline.recurs(t.value) for t in tokens)
    return follows and any(in_a_day_or_week)


def is_listed(found: list[Clause], at: int) -> bool:
    """Whether the clause's figure is one of a row, as in "101, 111 and 114"."""
    return any(
        later.link == "and" and "amount" in earlier.tags & later.tags and later.tags <= _IN_A_ROW
        for earlier, later in pairwise(found[max(0, at - 1) : at + 2])
    )
