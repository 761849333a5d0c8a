"""Take claims from a trace by rules. Reading goes from left to right, and later text never removes a claim."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from ...protocol import ForecastView
from .assertions import OPPOSITE, claims_of
from .checks import History
from .claim import Claim, Phase
from .clauses import MODALS, PREDICATES, SUBORDINATE, TIMES, Clause, clauses, is_past, tense_of
from .context import change_word, inherit, is_cyclic, is_listed, phase_of, shares_subject
from .doubts import with_doubts
from .figures import Figure, Scale, figures, scales, with_years
from .layout import MINOR_HEADING, Sentence, sentences
from .placing import NOWHERE, Place, place
from .statement import Statement
from .subjects import Channels, channels_in, is_foreign, subjects, without_other_subjects
from .timeline import Steps, Timeline
from .tokens import Subject, Token, tokenise

_MEMORABLE = frozenset({"channel", "event", "move", "sign", "cycle", "fate", *TIMES})
_PROSE = ("the", "it", "this", "values")
_LONGEST_HEADING = 20  # tokens; a bound keeps the work linear


def extract_claims(view: ForecastView) -> list[Claim]:
    """The claims that `view.reasoning` makes about the horizon, in the order of the text."""
    reader = _Reader(view)
    return _with_turns([claim for sentence in sentences(view.reasoning) for claim in reader.read(sentence)])


def _with_turns(claims: list[Claim]) -> list[Claim]:
    """Read an undated trend as one leg of the path, where the trace also tells of the other leg or of the turn.

    Two trends that merely contradict each other stay as they are, and one of them fails.
    """
    legs: set[tuple[str, str, str]] = set()  # channel, direction, and the sentence that it holds for, or all
    for claim in claims:
        stretch = bool(claim.steps) and claim.steps[-1] - claim.steps[0] < len(claim.steps)
        if claim.kind == "trend" and not claim.negated and not claim.hedged:
            legs.add((claim.channel, claim.direction, "" if stretch or claim.phase else claim.sentence))
        elif claim.kind == "extreme" and stretch and claim.steps[0] > 1 and len(claim.steps) < 8:
            legs |= {(claim.channel, direction, claim.sentence) for direction in OPPOSITE}

    def is_leg(claim: Claim) -> bool:
        undated = claim.kind == "trend" and claim.baseline == "recent" and not (claim.steps or claim.phase)
        other = OPPOSITE.get(claim.direction) if undated and not claim.negated else None
        return any((claim.channel, other, scope) in legs for scope in ("", claim.sentence))

    return [claim.but(phase="any") if is_leg(claim) else claim for claim in claims]


@dataclass
class _Memory:
    """What "it", "that day" and "this trend" stand for, and what the line's label and last sentence were about."""

    channels: Channels = ()
    steps: Steps = ()
    event_steps: Steps = ()
    apart: str = ""  # the line began "Trend aside," or "Seasonality aside,"
    in_event: bool = False  # the line has dated an event
    topic: Token | None = None
    moves: dict[Channels, str] = field(default_factory=dict)
    heading_times: list[Token] = field(default_factory=list)
    label: list[Token] = field(default_factory=list)
    tense: str = ""


class _Reader:
    def __init__(self, view: ForecastView) -> None:
        self._names = view.description.channels
        self._subject = Subject(self._names, view.description.text)
        self._main = tuple(at for at, name in enumerate(self._names) if name.lower() == "close")  # a stock's "it"
        self._timeline = Timeline(view)
        self._scales = scales(view)
        self._history = History(view)
        self._headings: list[tuple[int, list[Token]]] = []
        self._after_heading = False
        self._memory = _Memory()

    def read(self, sentence: Sentence) -> Iterator[Claim]:
        tokens = with_years(tokenise(sentence.text, self._subject), self._timeline, self._scales)
        memory = self._memory
        if sentence.place:
            self._start_line(sentence, tokens)
        if sentence.place == "heading" and not any(token.tag in ("amount", "future") for token in tokens):
            return
        memory.apart = next((token.value for token in tokens[:8] if token.tag == "apart"), memory.apart)
        if memory.apart == "season" or (memory.apart and not self._timeline.has_many_cycles):
            return  # what is left of a forecast without its season or trend depends on how they are taken out
        found = clauses(tokens)
        if sentence.place and found:
            memory.label = [token for token in found[0].label if token.tag not in ("event", "method")]
        frames = [memory.label, *(held for _, held in reversed(self._headings))]
        section = next(filter(None, map(tense_of, frames)), "")
        framed = next(filter(None, map(channels_in, frames)), ())
        if found and not sentence.place and not _refers_back(found[0], len(memory.channels)):
            memory.channels = ()
        previous: Statement | None = None
        local = any(map(_is_local, tokens))
        for at, clause in enumerate(found):
            if (clause.tense or section) == "past" and not _is_memorable(clause):
                continue
            statement = self._statement(without_other_subjects(clause), previous, framed, phase_of(found, at))
            statement.listed |= is_listed(found, at)
            statement.local = local
            if not statement.place.steps and is_cyclic(found, at, self._timeline):
                statement.change, statement.listed = None, True
            yield from self._claims(statement, section, sentence.quote)
            self._remember(statement, opens=at == 0)
            if clause.link not in (*SUBORDINATE, "if", "not") or clause.tense == "future":
                previous = statement
        if found and not found[-1].tags.isdisjoint({*PREDICATES, "amount"}):  # only a word on the series sets a tense
            tense = found[-1].tense
            memory.tense = tense if tense == "past" or (tense == "present" and not memory.tense) else memory.tense
        if framed:
            memory.channels = framed

    def _start_line(self, sentence: Sentence, tokens: list[Token]) -> None:
        if sentence.place == "heading":
            # "**Trend**" under "**Sales**" is still about sales.
            depth = sentence.depth + (sentence.depth == MINOR_HEADING and not channels_in(tokens))
            self._headings = [*(held for held in self._headings if held[0] < depth), (depth, tokens[:_LONGEST_HEADING])]
            times = [token for token in tokens[:_LONGEST_HEADING] if token.tag == "time"]
            self._memory.heading_times = times if self._timeline.steps([token.value for token in times]) else []
        elif sentence.place == "paragraph" and not self._after_heading:
            self._memory.heading_times = []
            self._headings = [held for held in self._headings if held[0] <= MINOR_HEADING]
        self._after_heading = sentence.place == "heading"
        memory = self._memory
        memory.label, memory.apart, memory.in_event = [], "", False
        memory.tense = memory.tense if sentence.place == "line" and memory.tense == "present" else ""
        named = (channels_in(held) for _, held in reversed(self._headings))
        memory.channels = next(filter(None, named), ())

    def _statement(self, clause: Clause, previous: Statement | None, framed: Channels, phase: Phase) -> Statement:
        memory, count = self._memory, len(self._names)
        label = clause.label or memory.label
        elliptic = previous is not None and clause.tags.isdisjoint(PREDICATES) and clause.link != "stop"
        relabelled = previous is None or previous.label != label or "nth" in clause.tags
        carried = channels_in(clause.label) if relabelled else previous.channels if previous else ()
        channels, others = subjects(clause, framed, carried or memory.channels, count)
        channels = channels or self._main
        changing = elliptic and previous is not None and previous.change is not None
        found = figures(clause, self._scale(channels), changing)
        if "channel" not in clause.tags and not framed and self._fit_elsewhere(found, channels):
            channels = ()
        statement = Statement(
            clause=clause,
            label=label,
            channels=channels,
            others=others,
            listed=sum(figure.role == "level" for figure in found) > 1,
            phase=phase,
            place=place(clause, [*label, *self._heading_times(clause, label)], self._timeline, memory.steps),
            figures=found,
            eventful=any(map(_is_event, (*clause.tokens, *label))),
            foreign=is_foreign(clause, label, count),
        )
        statement.change = change_word(statement)
        contrasts = previous and previous.eventful and statement.size and channels != previous.channels
        if previous and (clause.link not in ("stop", "but", "so") or contrasts or (elliptic and "by" in clause.tags)):
            inherit(statement, previous, elliptic)
        if previous and statement.place == NOWHERE and shares_subject(clause, previous.clause):
            statement.place = previous.place
        abnormal = "jolt" in clause.tags or ("usual" in clause.tags and statement.size is not None)
        effect = "effect" in clause.tags or any(token.tag == "effect" for token in label)
        if (
            ((memory.in_event and abnormal) or (memory.event_steps and effect and statement.change))
            and not statement.place.steps
            and not statement.place.lost
            and clause.link != "then"
        ):
            statement.eventful, statement.place = True, Place()
        if statement.place == NOWHERE and (clause.link == "when" or statement.eventful) and "after" not in clause.tags:
            statement.place = Place(memory.steps if clause.link == "when" else memory.event_steps)
        if statement.change is None and "fate" in clause.tags and "cycle" not in clause.tags:
            statement.topic = self._topic(statement)
        return statement

    def _heading_times(self, clause: Clause, label: list[Token]) -> list[Token]:
        """Under "### Tuesday", a clause is about Tuesday, until the text turns to other days."""
        memory = self._memory
        if memory.heading_times and ("rest" in clause.tags or "after" in clause.tags or clause.link == "then"):
            memory.heading_times = []
        own = (t.tag == "span" or (t.tag == "time" and t.value.kind != "hour") for t in (*label, *clause.tokens[:4]))
        return memory.heading_times if memory.heading_times and not any(own) else []

    def _scale(self, channels: Channels) -> Scale:
        held = [self._scales[channel] for channel in channels] or self._scales
        return held[0]._replace(low=min(s.low for s in held), high=max(s.high for s in held))

    def _fit_elsewhere(self, found: list[Figure], channels: Channels) -> bool:
        """Whether a level is of another channel's size, or of only one of these: the subject has changed unsaid."""
        levels = [figure.low for figure in found if figure.role != "size" and figure.low is not None]
        if not levels or len(self._names) == 1:
            return False
        fitting = {at for at, scale in enumerate(self._scales) if scale.holds(levels[0])}
        return bool(fitting) and not fitting.issuperset(channels)

    def _topic(self, statement: Statement) -> Token | None:
        """What goes on, in "I expect this to continue"."""
        tags, memory = statement.clause.tags, self._memory
        if "trend" in tags or any(
            token.tag == "trend" or token.word == "pace" for token in (*statement.label, *statement.clause.tokens)
        ):
            scale = self._scale(statement.channels)
            moved = abs(scale.last - scale.first) > min(0.5 * (scale.high - scale.low), 0.1 * abs(scale.last))
            clear = moved and len(statement.channels) == 1
            move = memory.moves.get(statement.channels) or (clear and ("up" if scale.last > scale.first else "down"))
            return Token("move", move, "") if move else None
        pronoun = "this" in tags or "future" in tags or statement.clause.link == "and"
        return memory.topic if pronoun and tags.isdisjoint(PREDICATES - {"fate"}) and not statement.figures else None

    def _claims(self, statement: Statement, section: str, quote: str) -> Iterator[Claim]:
        """A statement's claims. Where the words leave it open whether they tell the history, the history decides."""
        clause, about = statement.clause, self._is_about_horizon(statement, section)
        if about == "no" or (about == "unsure" and not _is_plain(statement)):
            return
        habitual = clause.tense != "future" and section != "future" and _describes(statement)
        for stated in claims_of(statement, quote, self._names, self._timeline):
            claim = with_doubts(stated, statement, self._timeline)
            sized = claim.low is not None or claim.high is not None
            if (about == "yes" and not (habitual and sized)) or self._history.contradicts(claim):
                if clause.tense == "future" or (claim.steps and not statement.place.recurring):
                    self._memory.tense = "future"
                yield claim
            elif about == "perhaps":
                yield claim.but(doubtful=True)
            elif about == "yes" and claim.kind != "level":  # a pattern holds at all times, but not its figures
                yield claim.but(low=None, high=None, alternatives=())

    def _is_about_horizon(self, statement: Statement, section: str) -> Literal["yes", "perhaps", "unsure", "no"]:
        clause, where, memory = statement.clause, statement.place, self._memory
        if statement.foreign or clause.tense in ("past", "aside") or section == "aside":
            return "no"
        if clause.tense == "future" or "fate" in clause.tags:
            return "yes"
        if section == "past":
            return "yes" if where.steps and statement.eventful and not where.recurring else "no"
        related = statement.others and ("relation" in clause.tags or clause.tags >= {"move", "side"})
        if section or related or (where.steps and (where.relation != "by" or memory.tense != "past")):
            return "yes"
        scale = self._scale(statement.channels)
        for figure in statement.figures:  # "it falls from 80 to 60" tells the history, if that began at 80
            if figure.low is not None and (figure.role == "from" or figure.statistic == "start"):
                nearer_the_start = abs(figure.low - scale.last) - abs(figure.low - scale.first)
                if nearer_the_start <= 0.05 * (scale.high - scale.low) and not clause.tense:
                    return "yes"
                return "no" if all(scale.holds(other.low or scale.low) for other in statement.figures) else "unsure"
        if memory.tense == "future":
            return "yes"
        if clause.tense or (memory.tense == "past" and not clause.label):
            return "unsure"
        if statement.label:
            return "yes"
        opening, change = clause.tokens[0], statement.change
        fits = change is not None and (scale.last > scale.first) == (change.value == "up")
        if (fits and opening.word in _PROSE) or (memory.tense == "present" and opening.tag == "word"):
            return "unsure"
        fragment = clause.tags.isdisjoint(("channel", "series", "trend", "statistic", "amount"))  # "Slow growth."
        return "perhaps" if fits and fragment and clause.link != "so" else "yes"

    def _remember(self, statement: Statement, opens: bool) -> None:
        memory, clause, where = self._memory, statement.clause, statement.place
        if (clause.link not in SUBORDINATE or opens) and "nth" not in clause.tags:
            memory.channels = statement.channels
        memory.steps = where.steps or memory.steps
        if statement.eventful and where.steps:
            memory.event_steps, memory.in_event = where.steps, True
        if statement.foreign or (clause.tags.isdisjoint(PREDICATES) and "sign" not in clause.tags):
            return
        move = clause.first("move") or (statement.change if "sign" in clause.tags else None)
        if move and "not" not in clause.tags and not (statement.eventful or where.recurring or "habit" in clause.tags):
            memory.moves[statement.channels] = move.value
            memory.topic = move
        elif "fate" not in clause.tags:
            memory.topic = clause.first("cycle")


def _is_event(token: Token) -> bool:
    return token.tag == "event" or (token.tag == "time" and "holiday" in (token.value.kind, token.value.unit))


def _is_memorable(clause: Clause) -> bool:
    """Whether later clauses may refer to this one."""
    return any(token.tag in _MEMORABLE and not is_past(token) for token in clause.tokens)


def _is_local(token: Token) -> bool:
    return (
        token.word == "after"
        or token.tag == "extreme"
        or (token.tag == "time" and token.value.kind in ("hour", "weekday"))
    )


def _is_plain(statement: Statement) -> bool:
    """Whether the rules know nearly every word, so that being untrue of the history is no sign of a misreading."""
    clause = statement.clause
    unknown = sum(token.tag == "word" for token in clause.tokens)
    return unknown <= (2 if clause.tense else 4) and clause.tags.isdisjoint(("method", "habit", "not"))


def _describes(statement: Statement) -> bool:
    """Whether this is "Sales are highest on Saturdays (570-650)" or the like."""
    clause = statement.clause
    usual = clause.tense == "present" or "habit" in clause.tags or any(t.tag == "usual" for t in statement.label[-1:])
    return statement.place.recurring and usual


def _refers_back(clause: Clause, count: int) -> bool:
    """Whether a sentence goes on with the last one's `count` channels. An unknown noun may name another."""
    if count > 1:
        return not clause.tags.isdisjoint(("nth", "all")) or clause.tokens[0].word == "they"
    opening = [token for token in clause.tokens[:4] if token.tag != "article"]
    return not any(a.tag == "word" and a.word != "they" and b.word in MODALS for a, b in pairwise(opening))
