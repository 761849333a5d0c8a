"""Group a sentence's tokens into clauses, and tell for each whether it speaks of the horizon."""

from dataclasses import dataclass, field

from .tokens import Token

CHANGES = frozenset({"move", "jolt", "rank"})
PREDICATES = CHANGES | {"side", "extreme", "flat", "hold", "reach", "cycle", "relation", "fate", "factor", "effect"}
TIMES = frozenset({"time", "span"})
_CONTENT = PREDICATES | {"amount"}
_COMPARES = frozenset({"than", "side", "from", "relation", "over", "reach", "to"})


@dataclass
class Clause:
    """`link` joins it to the clause before. `label` holds what stood before a colon, earlier in the sentence.

    `tense` is future, past, present ("is rising"), aside (a risk, a condition, a cause) or empty ("rises 4%").
    """

    link: str
    tokens: list[Token]
    label: list[Token] = field(default_factory=list)
    tense: str = ""
    tags: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.tags = {token.tag for token in self.tokens}

    def extend(self, tokens: list[Token]) -> None:
        self.tokens += tokens
        self.tags.update(token.tag for token in tokens)

    def first(self, *tags: str) -> Token | None:
        if self.tags.isdisjoint(tags):
            return None
        return next(token for token in self.tokens if token.tag in tags)


def clauses(tokens: list[Token]) -> list[Clause]:
    found = _gather(_cut(tokens))
    carried = main = ""
    for clause in found:
        own = _tense(clause)
        if clause.link == "if" or (clause.link == "cause" and own != "future"):
            clause.tense = "aside"
            carried = "aside" if clause.link == "if" and clause is found[0] else main
            continue
        if clause.link in ("but", "so", "stop") and carried != "future":
            carried = ""
        if (own == "present" and carried) or (own == "future" and carried == "aside" and clause.link == "and"):
            own = carried
        clause.tense = own or carried or tense_of(clause.label)
        if clause.link != "open":
            carried = main = clause.tense
    return found


def tense_of(label: list[Token]) -> str:
    """What a heading or a label says of the lines under it."""
    tags = {token.tag for token in label}
    if "aside" in tags:
        return "aside"
    if "future" in tags:
        return "future"
    past = "past" in tags or "review" in tags or any(t.tag == "time" and t.value.kind == "past" for t in label)
    return "past" if past else ""


def _cut(tokens: list[Token]) -> list[Clause]:
    pieces: list[tuple[str, list[Token]]] = [("", [])]
    for at, token in enumerate(tokens):
        link = token.value if token.tag == "join" else ""
        if token.tag in ("before", "after") and any(t.tag in PREDICATES for t in tokens[at + 1 : at + 5]):
            link = "then" if token.tag == "before" else "cause"
        if not link:
            pieces[-1][1].append(token)
        elif pieces[-1][1]:
            pieces.append((link, []))
        elif link not in ("and", "close") and pieces[-1][0] != "label":
            pieces[-1] = (link, [])
    return [Clause(link, held) for link, held in pieces if held]


def _gather(pieces: list[Clause]) -> list[Clause]:
    """Attach the pieces that assert nothing, such as "on Monday", to the clause that they belong to."""
    found: list[Clause] = []
    waiting: Clause | None = None
    label: list[Token] = []
    for at, piece in enumerate(pieces):
        following = pieces[at + 1] if at + 1 < len(pieces) else None
        bare = piece.tags.isdisjoint(_CONTENT)
        if piece.link == "stop" and following and following.link == "label":
            label = []
        if waiting:
            link = piece.link if piece.link in ("if", "not", "then") else waiting.link
            if waiting.link in ("cause", "if") and piece.link == "and" and not bare:
                link = "and" if waiting.link == "cause" else "if"
                waiting = Clause(link, [t for t in waiting.tokens if t.tag in ("time", "span", "event")])
            elif piece.link == "cause" and not bare:
                link = "cause"
            waiting.extend([Token("join", piece.link, ""), *piece.tokens])
            waiting.link, piece, waiting = link, waiting, None
        if following and following.link == "label" and "amount" not in piece.tags and (bare or len(piece.tokens) < 9):
            if not piece.tags.isdisjoint(("move", "jolt", "flat", "fate")) and len(piece.tokens) > 3:
                found.append(piece)
            kept = [token for token in label if token.tag == "channel" and "channel" not in piece.tags]
            label = (kept if found else label[-20:]) + piece.tokens
        elif not bare:
            piece.label = label
            if piece.link in ("open", "close") and found and _completes(found[-1], piece):
                found[-1].extend([Token("join", piece.link, ""), *piece.tokens])
            else:
                found.append(piece)
        elif found and (following is None or _trails(found[-1], piece, following)):
            kept = [t for t in piece.tokens if t.tag in TIMES or t.tag in ("event", "at", "by", "until", "over")]
            if piece.link == "open" or piece.tags.isdisjoint(("past", "future", "present")):
                listed = piece.link == "and" and found[-1].tokens[-1].tag in TIMES | {"channel"}
                if listed and len(piece.tokens) < 3:
                    found[-1].extend(piece.tokens)
                elif piece.link != "not" and "not" not in piece.tags and found[-1].tags.isdisjoint(TIMES):
                    found[-1].extend(kept)
        else:
            waiting = piece
    if waiting:
        waiting.label = label
        found.append(waiting)
    return found


def _completes(clause: Clause, piece: Clause) -> bool:
    """Whether a bracket, as in "a dip (about 10%) on Monday", goes on with the clause."""
    if not piece.tags.isdisjoint(("past", "aside", "method", "than")):
        return False
    if piece.link == "close":
        return clause.tags.isdisjoint(PREDICATES) or piece.tags.isdisjoint(PREDICATES)
    return piece.tags.isdisjoint(PREDICATES) and (piece.tags.isdisjoint(TIMES) or clause.tags.isdisjoint(TIMES))


def _trails(clause: Clause, piece: Clause, following: Clause) -> bool:
    if piece.link in ("open", "close", "cause", "not") or following.link in ("stop", "but", "so", "then", "cause"):
        return piece.link not in ("stop", "but", "so", "then")
    listed = clause.tokens[-1].tag == piece.tokens[0].tag == "time" and len(piece.tokens) == 1
    return listed and piece.link == "and" and following.link == "and"


def _tense(clause: Clause) -> str:
    tags = clause.tags
    modal = any(token.tag == "future" and token.value == "modal" for token in clause.tokens)
    if any(token.word == "?" for token in clause.tokens) or ("aside" in tags and not modal):
        return "aside"
    if "future" in tags or "hedge" in tags:
        return "future"
    compared = passive = False
    for token in clause.tokens:
        if token.tag == "past" and token.value == "verb":
            return "past"
        if token.tag == "past" or (token.tag == "time" and token.value.kind == "past"):
            if not compared and "fate" not in tags:
                return "past"
        elif token.past and not passive and token.tag != "fate":
            return "past"
        compared |= token.tag in _COMPARES
        passive |= token.tag == "present" and token.word in ("is", "are")
    if any(token.tag == "time" and token.value.kind in ("count", "share") for token in clause.tokens):
        return "future"
    return "present" if "present" in tags and "fate" not in tags else ""
