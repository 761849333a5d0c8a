"""One clause, with its channel, time and figures resolved."""

from dataclasses import dataclass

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
    change: Token | None = None
    topic: Token | None = None
    extreme: Token | None = None

    @property
    def negated(self) -> bool:
        """Whether a "not" stands before the clause's first predicate or figure."""
        denied = False
        passed = ("hold", "fate", "extreme") if "side" in self.clause.tags else ("hold", "fate")
        for token in self.clause.tokens:
            if token.tag == "amount" or (token.tag in PREDICATES and token.tag not in passed):
                break
            denied = token.tag == "not" or (denied and token.tag != "join")
        return denied != (self.clause.link == "not")

    @property
    def size(self) -> Figure | None:
        return next((figure for figure in self.figures if figure.role == "size"), None)
