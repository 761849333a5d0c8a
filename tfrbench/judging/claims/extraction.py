"""Take claims from a trace by rules. Reading goes from left to right, so later text never undoes a claim."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...protocol import ForecastView
from .claim import Claim
from .clauses import CHANGES, PREDICATES, TIMES, Clause, clauses, tense_of
from .figures import Scale, figures, scales
from .layout import Sentence, sentences
from .placing import Place, place
from .statements import Statement, claims_of
from .timeline import Timeline
from .tokens import Subject, Token, tokenise


def extract_claims(view: ForecastView) -> list[Claim]:
    """The claims that `view.reasoning` makes about the horizon, in the order of the text."""
    reader = _Reader(view)
    return [claim for sentence in sentences(view.reasoning) for claim in reader.read(sentence)]


@dataclass
class _Memory:
    """What "it", "that day" and "this trend" stand for."""

    channels: tuple[int, ...] = ()
    steps: tuple[int, ...] = ()
    event_steps: tuple[int, ...] = ()
    tense: str = ""
    line: list[Token] = field(default_factory=list)
    topic: Token | None = None
    moves: dict[tuple[int, ...], str] = field(default_factory=dict)


class _Reader:
    def __init__(self, view: ForecastView) -> None:
        self._names = view.description.channels
        self._subject = Subject(self._names, view.description.text)
        self._timeline = Timeline(view)
        self._scales = scales(view)
        self._headings: list[tuple[int, list[Token]]] = []
        self._memory = _Memory()

    def read(self, sentence: Sentence) -> Iterator[Claim]:
        tokens = tokenise(sentence.text, self._subject)
        memory = self._memory
        if sentence.place == "heading":
            self._open_section(sentence.depth, tokens)
        elif sentence.place == "paragraph" and memory.tense != "heading":
            self._headings = [(depth, held) for depth, held in self._headings if depth < 7 or _channels(held)]
        if sentence.place:
            memory.line, memory.tense = [], ""
            named = (_channels(held) for _, held in reversed(self._headings))
            memory.channels = next(filter(None, named), memory.channels if sentence.place == "line" else ())
        if sentence.place == "heading":
            memory.tense = "heading"
            if not any(token.tag == "amount" or token.tag == "future" for token in tokens):
                return
        found = clauses(tokens)
        if sentence.place and found:
            memory.line = found[0].label
        section = tense_of(memory.line) or next(filter(None, (tense_of(held) for _, held in self._headings[::-1])), "")
        previous: Statement | None = None
        for at, clause in enumerate(found):
            statement = self._statement(sentence, clause, previous)
            statement.phase = _phase(found, at)
            if self._is_about_horizon(statement, section):
                yield from claims_of(statement, self._timeline)
            self._remember(statement)
            if clause.link not in ("cause", "if", "not"):
                previous = statement
        if found and memory.tense != "heading":
            memory.tense = found[-1].tense or memory.tense

    def _open_section(self, depth: int, tokens: list[Token]) -> None:
        if depth == 7 and not _channels(tokens):  # "**Trend**" under "**Sales**" is still about sales
            depth = 8
        self._headings = [*(heading for heading in self._headings if heading[0] < depth), (depth, tokens[:20])]

    def _statement(self, sentence: Sentence, clause: Clause, previous: Statement | None) -> Statement:
        memory = self._memory
        label = clause.label or memory.line
        tokens = _without_other_subjects(clause)
        elliptic = previous is not None and clause.tags.isdisjoint(PREDICATES) and clause.link not in ("stop", "but")
        named = _channels(tokens)
        split = next((at for at, token in enumerate(tokens) if token.tag in ("relation", "than", "side")), len(tokens))
        channels = _channels(tokens[:split]) or _channels(label) or memory.channels
        if previous and not _channels(tokens[:split]):
            channels = previous.channels
        if "all" in clause.tags and not named and not clause.tags & TIMES:
            channels = channels if len(channels) > 1 else tuple(range(len(self._names)))
        if len(self._names) == 1:
            channels = (0,)
        ranges = [self._scales[channel] for channel in channels] or self._scales
        scale = Scale(min(s.low for s in ranges), max(s.high for s in ranges), max(s.one_percent for s in ranges))
        kept = clause if len(tokens) == len(clause.tokens) else Clause(clause.link, tokens, clause.label, clause.tense)
        where = place(kept, label, self._timeline, memory.steps)
        statement = Statement(
            sentence=sentence.quote,
            clause=kept,
            label=label,
            channels=channels,
            names=[self._names[channel] for channel in channels],
            others=[self._names[channel] for channel in _channels(tokens[split:]) if channel not in channels],
            place=where,
            figures=figures(kept, scale, elliptic and previous is not None and previous.change is not None),
            eventful="event" in clause.tags or any(token.tag == "event" for token in label),
        )
        statement.change = _change(kept, label, statement)
        if previous and clause.link not in ("stop", "but", "so"):
            _inherit(statement, previous, elliptic)
        if statement.eventful and where == Place():
            statement.place = Place(memory.event_steps)
        if statement.change is None and "fate" in kept.tags and "cycle" not in kept.tags:
            statement.topic = self._topic(statement)
        return statement

    def _topic(self, statement: Statement) -> Token | None:
        """What goes on, in "I expect this to continue"."""
        tags, memory = statement.clause.tags, self._memory
        if "trend" in tags or any(token.tag == "trend" for token in statement.label):
            move = memory.moves.get(statement.channels)
            return Token("move", move, "") if move else None
        pronoun = "this" in tags or statement.clause.link == "and"
        return memory.topic if pronoun and tags.isdisjoint(PREDICATES - {"fate"}) and not statement.figures else None

    def _is_about_horizon(self, statement: Statement, section: str) -> bool:
        clause = statement.clause
        tense = clause.tense
        if statement.foreign or tense in ("past", "aside") or section == "aside":
            return False
        if tense == "future" or "fate" in clause.tags:
            return True
        if statement.place.steps and not statement.place.recurring and statement.place.relation != "by":
            return section != "past" or statement.eventful
        if section == "past" or (not section and self._memory.tense == "past" and not clause.label):
            return False
        return not tense or section == "future" or self._memory.tense == "future"

    def _remember(self, statement: Statement) -> None:
        memory, clause = self._memory, statement.clause
        if clause.link != "cause":
            memory.channels = statement.channels
        if statement.place.steps and not statement.place.recurring:
            memory.steps = statement.place.steps
        if statement.eventful and statement.place.steps:
            memory.event_steps = statement.place.steps
        if statement.foreign or clause.tags.isdisjoint(PREDICATES):
            return
        change = statement.change
        moving = change is not None and change.tag == "move" and not statement.place.recurring
        if moving and change and "not" not in clause.tags and not statement.eventful:
            memory.moves[statement.channels] = change.value
            memory.topic = change
        elif "fate" not in clause.tags:
            memory.topic = clause.first("cycle")


def _channels(tokens: list[Token]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(token.value for token in tokens if token.tag == "channel"))


def _without_other_subjects(clause: Clause) -> list[Token]:
    """Drop the adjective in "higher prices" and "growing uncertainty"."""
    tokens = clause.tokens
    if clause.tags.isdisjoint(("driver", "method")):
        return tokens
    following = [*(token.tag for token in tokens[1:]), ""]
    pairs = zip(tokens, following, strict=True)
    return [token for token, tag in pairs if token.tag not in PREDICATES or tag not in ("driver", "method")]


def _change(clause: Clause, label: list[Token], statement: Statement) -> Token | None:
    """The word that says which way the series goes."""
    changes = [token for token in clause.tokens if token.tag in CHANGES]
    if changes:
        return changes[0]
    sizes = [figure for figure in statement.figures if figure.role == "size"]
    if (side := clause.first("side")) and (sizes or not statement.figures):
        return side._replace(tag="rank")
    if sizes and sizes[0].sign:
        return Token("move" if not statement.place.steps else "rank", "up" if sizes[0].sign > 0 else "down", "")
    if clause.tags.isdisjoint(PREDICATES):
        return next((token for token in label if token.tag in CHANGES), None)
    return None


def _inherit(statement: Statement, previous: Statement, elliptic: bool) -> None:
    """Fill in what a clause leaves to the one before: "it dips on Monday, by 10%", "A rises 2%, B 3%"."""
    clause = statement.clause
    if clause.link != "then" and statement.place == Place() and statement.channels == previous.channels:
        adds_figure = statement.figures and not any(figure.statistic for figure in statement.figures)
        same_way = statement.change is None or (previous.change and previous.change.value == statement.change.value)
        if same_way and (elliptic or (adds_figure and clause.tags.isdisjoint(("hold", "flat", "reach")))):
            statement.place, statement.eventful = previous.place, previous.eventful
    if elliptic and statement.change is None and any(figure.role != "level" for figure in statement.figures):
        statement.change = previous.change
    if elliptic:
        statement.extreme = previous.clause.first("extreme") if statement.place == previous.place else None
    if "channel" not in clause.tags and (clause.tokens[0].tag in PREDICATES or elliptic):
        statement.foreign |= previous.foreign


def _phase(found: list[Clause], at: int) -> Any:
    if found[at].link == "then" or any(clause.link == "then" for clause in found[max(0, at - 2) : at]):
        return "then"
    return "first" if any(clause.link == "then" for clause in found[at + 1 : at + 4]) else ""
