"""One clause, with its channel, time and figures resolved."""

from dataclasses import dataclass
from itertools import pairwise

from .claim import Phase
from .clauses import PREDICATES, Clause
from .figures import Figure
from .placing import Place
from .subjects import Channels
from .tokens import Token


@dataclass
class Statement:
    """`change` is the word for the way the series goes; `topic` and `extreme` are taken over from earlier clauses."""

    clause: Clause
    label: list[Token]
    channels: Channels
    others: Channels  # what `channels` are compared with
    place: Place
    figures: list[Figure]
    eventful: bool
    foreign: bool  # its subject is not the series
    listed: bool  # its figure is one of several
    phase: Phase
    local: bool = False  # its sentence speaks of some hours or days, or of a peak
    change: Token | None = None
    topic: Token | None = None
    extreme: Token | None = None

    @property
    def negated(self) -> bool:
        """Whether a "not" stands before the clause's first predicate or figure, or ends it: "a dip is not expected"."""
        if self.clause.link != "not" and "not" not in self.clause.tags:
            return False
        denied = False
        passed = ("hold", "fate", "extreme") if "side" in self.clause.tags else ("hold", "fate")
        for token in self.clause.tokens:
            if token.tag == "amount" or (token.tag in PREDICATES and token.tag not in passed):
                break
            denied = token.tag == "not" or (denied and token.tag != "join")
        denied |= _is_ruled_out(self.clause.tokens)
        return denied != (self.clause.link == "not")

    @property
    def size(self) -> Figure | None:
        return next((figure for figure in self.figures if figure.role == "size"), None)


def _is_ruled_out(tokens: list[Token]) -> bool:
    """Reads "is unlikely", "is ignored" and "is not modelled", but not "is not large"."""
    for at, (verb, word) in enumerate(pairwise(tokens)):
        if verb.tag == "present" and word.tag == "not":
            rest = tokens[at + 2 :]
            if word.word in ("unlikely", "ignored", "excluded", "omitted", "absent", "negligible"):
                return True
            participle = bool(rest) and rest[0].word.endswith(("ed", "likely", "forecast"))
            return participle and word.word != "no" and not any(token.tag in PREDICATES for token in rest)
    return False
