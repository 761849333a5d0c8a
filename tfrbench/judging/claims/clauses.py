"""Group a sentence's tokens into clauses, and tell for each whether it speaks of the horizon."""

from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from .tokens import Token

CHANGES = frozenset({"move", "jolt", "rank"})
PREDICATES = CHANGES | {"side", "extreme", "flat", "hold", "reach", "cycle", "relation", "fate", "factor", "effect"}
PREDICATES |= {"alike"}
TIMES = frozenset({"time", "span"})
_CONTENT = PREDICATES | {"amount", "trend", "sign", "usual", "record"}
SUBORDINATE = ("cause", "when", "except")
_AT = Token("at", "", "at")
_LEADS_TIME = frozenset({"at", "by", "over", "until", "about", "from", "to", "between", "statistic", "after"})
MODALS = ("will", "should")
_ASKS = (*MODALS, "do", "does", "is", "are", "what", "how", "would", "could", "can")
_DATED = ("date", "holiday", "count")
_BREAKS = ("stop", "but", "so", "then")
_LONGEST_LABEL, _LONGEST_CLAUSE = 20, 60  # tokens; the bounds keep the work linear
_COMPARES = frozenset({"than", "alike", "side", "from", "relation", "reach", "to"})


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
    found = [part for clause in _gather(_cut(tokens)) for part in _paired(clause)]
    carried = main = ""
    for clause in found:
        own = _tense(clause)
        backdrop = clause.link == "cause" or (clause.link == "when" and clause is found[0])
        if clause.link == "if" or (backdrop and own != "future"):
            clause.tense = "aside"
            carried = "aside" if clause.link == "if" and clause is found[0] else main
            continue
        goes_on = "fate" in clause.tags and any(token.word in ("keeps", "continues") for token in clause.tokens[:2])
        if (clause.link in ("but", "so", "stop") or goes_on) and carried != "future":
            carried = ""
        if own == "timed":
            own = "past" if "past" in (carried, tense_of(clause.label)) else "future"
        if (own == "present" and carried) or (own == "future" and carried == "aside" and clause.link == "and"):
            own = carried
        clause.tense = own or carried or tense_of(clause.label)
        if clause.link != "open":
            carried = main = clause.tense
    if tokens and tokens[-1].word == "?" and tokens[0].word in _ASKS:
        for clause in found:
            clause.tense = "aside"
    for clause, following in pairwise(found):
        postponed = following.tags.isdisjoint(_CONTENT) and any(token.value == "later" for token in following.tokens)
        if following.link == "but" and (
            not clause.tags.isdisjoint(("hedge", "habit")) or postponed
        ):  # "it may dip, but ..."
            clause.tense = "aside"
    return found


def is_past(token: Token) -> bool:
    return token.tag == "past" or (token.tag == "time" and token.value.kind == "past")


def tense_of(label: list[Token]) -> str:
    """What a heading or a label says of the lines under it."""
    if not label:
        return ""
    tags = [token.tag for token in label]
    if any(token.tag == "aside" and token.word != "scenario" for token in label):
        return "aside"
    if "future" in tags:
        return "future"
    compares = next((at for at, tag in enumerate(tags) if tag in ("than", "effect")), None)  # "Change on last year"
    return "past" if "review" in tags or any(map(is_past, label[:compares])) else ""


def _cut(tokens: list[Token]) -> list[Clause]:
    pieces: list[tuple[str, list[Token]]] = [("", [])]
    for at, token in enumerate(tokens):
        link = token.value if token.tag == "join" else ""
        if link == "so" and at and tokens[at - 1].tag == "not":  # "nothing suggests a fall"
            link, token = "", token._replace(tag="word")
        if at == 0 and token.word == "with":
            link = "cause"
        if token.tag in ("before", "after"):
            ahead = takewhile(lambda later: later.tag != "join", tokens[at + 1 : at + 5])
            if any(later.tag in PREDICATES for later in ahead):
                link = "then" if token.tag == "before" else "cause"
        elif token.word == "since" and at + 1 < len(tokens) and tokens[at + 1].tag in TIMES:
            link, token = "", Token("past", "verb", "since")
        if len(pieces[-1][1]) > _LONGEST_CLAUSE:
            pieces.append(("stop", []))
        if (token.tag in CHANGES or token.tag == "flat") and _starts_another_channel(
            pieces[-1][1], tokens[at : at + 3]
        ):
            pieces.append(("and", []))
        if not link:
            pieces[-1][1].append(token)
        elif pieces[-1][1]:
            pieces.append((link, []))
        elif (link not in ("and", "close") or pieces[-1][0] == "close") and pieces[-1][0] != "label":
            pieces[-1] = (link, [])
    if len(pieces) > 1 and pieces[-1] == ("then", []) and pieces[-2][0] == "and":  # "and falls afterwards"
        pieces[-2] = ("then", pieces[-2][1])
    return [Clause(link, held) for link, held in pieces if held]


def _starts_another_channel(held: list[Token], coming: list[Token]) -> bool:
    """Whether a second change begins here: "the price falls on | rising volume", "falling prices will | lift sales"."""
    other = next((token.value for token in coming[1:] if token.tag == "channel"), None)
    if other is None or not any(token.tag in CHANGES for token in held):
        return False
    named = {token.value for token in held if token.tag == "channel"}
    return other not in named and (bool(named) or held[-1].tag == "at")


def _gather(pieces: list[Clause]) -> list[Clause]:
    """Attach the pieces that assert nothing, such as "on Monday", to the clause that they belong to."""
    found: list[Clause] = []
    waiting: Clause | None = None
    label: list[Token] = []
    for piece, following in pairwise([*pieces, None]):
        assert piece is not None
        bare = piece.tags.isdisjoint(_CONTENT) and not (piece.link == "label" and piece.tokens[0].word == "none")
        labels = following is not None and following.link == "label"
        if piece.link == "stop" and labels:
            label = []
        if waiting:
            piece, waiting = _led_by(waiting, piece, bare), None
        piece.label = label
        if labels and "amount" not in piece.tags and (bare or len(piece.tokens) < 9):
            if not piece.tags.isdisjoint(("move", "jolt", "flat", "fate", "relation")) and len(piece.tokens) > 2:
                found.append(piece)
            kept = [token for token in label if token.tag == "channel" and "channel" not in piece.tags]
            label = ((kept if found else label) + piece.tokens)[-_LONGEST_LABEL:]
        elif not bare and piece.link in ("open", "close") and found and _completes(found[-1], piece):
            found[-1].extend([Token("join", piece.link, ""), *piece.tokens])
        elif not bare or (found and piece.link == "except"):
            found.append(piece)
        elif found and piece.link not in _BREAKS and (following is None or _trails(found[-1], piece, following)):
            _add_tail(found[-1], piece)
        else:
            waiting = piece
    return [*found, waiting] if waiting else found


def _led_by(lead: Clause, piece: Clause, bare: bool) -> Clause:
    """Put "On Monday," or "The sale starts on Monday, and" before the piece that follows it."""
    link = piece.link if piece.link in ("if", "not", "then") or (piece.link in SUBORDINATE and not bare) else lead.link
    opening = piece.tokens[0]
    has_subject = opening.tag in ("self", "this", "channel", "series") or opening.word in ("the", "i")
    has_verb = any(t.tag in ("present", "not") or t.value == "verb" or t.word in MODALS for t in lead.tokens)
    subordinate = lead.link in (*SUBORDINATE, "if") and piece.link == "and" and (not bare or len(piece.tokens) > 3)
    if piece.link == "but" and not lead.tags.isdisjoint(("aside", "past", "not")):  # "I thought of May, but ..."
        lead, link = Clause("", _setting(lead, piece) if "aside" not in lead.tags else []), "but"
    elif subordinate or (has_subject and has_verb and (not bare or len(piece.tokens) > 1)):
        lead, link = Clause("", _setting(lead, piece)), link if link == "if" or not subordinate else "and"
    elif _is_backdrop(lead) and not piece.tags.isdisjoint(TIMES):  # "with the new winter routes, it rises in Q4"
        lead = Clause("", [token for token in lead.tokens if token.tag not in TIMES])
    if len(lead.tokens) > _LONGEST_CLAUSE:
        lead = Clause("", [])
    lead.extend([Token("join", piece.link, ""), *piece.tokens] if lead.tokens else piece.tokens)
    lead.link = link
    return lead


def _is_backdrop(lead: Clause) -> bool:
    return lead.tokens[0].tag not in _LEADS_TIME | TIMES and "event" not in lead.tags and "word" in lead.tags


def _setting(lead: Clause, piece: Clause) -> list[Token]:
    """What a clause that asserts nothing hands on to the next: an event's date, and its channel."""
    times = [token for token in lead.tokens if token.tag in TIMES]
    dated = times and ("event" in lead.tags or any(t.tag == "span" or t.value.kind in _DATED for t in times))
    wanted = set()
    if dated and lead.link != "except" and lead.tags.isdisjoint(("past", "not")):
        if not any(t.tag == "span" or (t.tag == "time" and t.value.kind in _DATED) for t in piece.tokens):
            wanted = {*TIMES, "at", "duration", "lasting", "week"}
        wanted.add("event")
    if "channel" not in piece.tags and lead.link not in SUBORDINATE:
        wanted.add("channel")
    return [token for token in lead.tokens if token.tag in wanted]


def _add_tail(clause: Clause, tail: Clause) -> None:
    if tail.link != "open" and not tail.tags.isdisjoint(("past", "future", "present")):
        return
    last = clause.tokens[-1].tag
    if tail.link in ("cause", "open") and "not" not in tail.tags and (event := tail.first("event")):
        clause.extend([event])
    if tail.link in ("and", "open") and last in (*TIMES, "channel") and tail.tokens[-1].tag == last:
        if len(tail.tokens) < 4 and "not" not in tail.tags:
            clause.extend(tail.tokens)
    elif tail.tokens[0].tag not in _LEADS_TIME and tail.tokens[-1].tag not in TIMES and "event" not in tail.tags:
        return
    elif tail.link != "not" and "not" not in tail.tags and clause.tags.isdisjoint(TIMES):
        clause.extend([t for t in tail.tokens if t.tag in (*TIMES, "event", "than", *_LEADS_TIME)])


def _paired(clause: Clause) -> list[Clause]:
    """Part "25 at 02:00 to 65 at 14:00" into one clause for each figure and its time."""
    if "amount" not in clause.tags or len(clause.tokens) < 4:
        return [clause]
    amounts = [at for at, token in enumerate(clause.tokens) if token.tag == "amount"]
    times = [at for at, token in enumerate(clause.tokens) if token.tag in TIMES]
    if len(amounts) < 2 or len(times) < len(amounts):
        return [clause]
    pairs = [sorted(pair) for pair in zip(amounts, times[-len(amounts) :], strict=True)]
    kinds = {getattr(clause.tokens[at].value, "kind", "date") for at in times[-len(amounts) :]}
    if any(earlier[1] > later[0] for earlier, later in pairwise(pairs)) or (len(kinds) > 1 and "hour" in kinds):
        return [clause]
    cuts = [0, *(last + 1 for _, last in pairs[:-1]), len(clause.tokens)]
    travelling = ("from", "to", "move") if "from" in clause.tags else ("to",)
    parts = [[_AT if t.tag in travelling else t for t in clause.tokens[a:b]] for a, b in pairwise(cuts)]
    return [Clause("and" if at else clause.link, part, clause.label) for at, part in enumerate(parts)]


def _completes(clause: Clause, piece: Clause) -> bool:
    """Whether a bracket, as in "a dip (about 10%) on Monday", goes on with the clause."""
    if not piece.tags.isdisjoint(("past", "aside", "method", "than")):
        return False
    if piece.link == "close":
        return clause.tags.isdisjoint(PREDICATES) or piece.tags.isdisjoint(PREDICATES)
    return piece.tags.isdisjoint(PREDICATES) and (piece.tags.isdisjoint(TIMES) or clause.tags.isdisjoint(TIMES))


def _trails(clause: Clause, piece: Clause, following: Clause) -> bool:
    """Whether a piece belongs to the clause before it, rather than to the one that follows."""
    if following.link == "open" and "amount" in following.tags and piece.link == "and":
        return False
    if piece.link in ("open", "close", "not", *SUBORDINATE) or following.link in (*_BREAKS, "cause"):
        return True
    if following.link == "and" and piece.tokens[0].tag in _LEADS_TIME and following.tokens[0].tag in PREDICATES:
        return True  # ", at step 5, and rises"
    listed = clause.tokens[-1].tag == piece.tokens[-1].tag == "time" and len(piece.tokens) < 3
    return listed and piece.link == "and" and following.link == "and"


def _tense(clause: Clause) -> str:
    tags = clause.tags
    modal = "future" in tags and any(token.tag == "future" and token.value == "modal" for token in clause.tokens)
    if clause.tokens[-1].word == "?" or ("aside" in tags and not modal):
        return "aside"
    if "hedge" in tags or ("future" in tags and any(t.tag == "future" and t.value != "weak" for t in clause.tokens)):
        return "future"
    if "habit" in tags:
        return "present"
    if "self" in tags:  # what the forecaster does, in any tense, is done to the forecast
        recalls = any(token.word in ("had", "was", "were") for token in clause.tokens[:3])
        return (
            "past" if recalls or "notice" in tags or clause.first("self", "past") != clause.first("self") else "future"
        )
    compared = passive = perfect = done = False
    for token in clause.tokens:
        if token.tag == "past" and token.value == "verb":
            return "past"
        if token.value == "record" and tags.isdisjoint(("than", "side", "alike", "fate")):
            return "past"
        if is_past(token):
            if not compared and "fate" not in tags and (token.word != "now" or "amount" in tags):
                return "past"
        elif (token.past and not passive and token.tag != "fate" and not _is_set(token, clause)) or (
            perfect and token.word.endswith(("ed", "gone", "come", "run"))
        ):
            return "past"
        compared |= token.tag in _COMPARES or (
            token.word in ("on", "over") and "amount" in tags and token is not clause.tokens[0]
        )
        done |= passive and token.tag != "notice" and (token.past or token.word.endswith(("ed", "cut")))
        perfect = token.word in ("has", "have") or (perfect and token.word.endswith("ly"))
        passive = token.word in ("is", "are") or (passive and token.tag in ("word", "about", "strength", "not"))
    if "future" in tags:  # "I see", with nothing to say that it is in the history
        return "future"
    if done or ("by" in tags and any(t.value == "end" for t in clause.tokens)):  # "is held at 500", "by the end"
        return "timed"
    if any(t.value == "more" or (t.tag == "time" and t.value.kind in ("count", "share")) for t in clause.tokens):
        return "timed"
    return "present" if "present" in tags and "fate" not in tags else ""


def _is_set(token: Token, clause: Clause) -> bool:
    """Reads "Baseline: held near 2,000" as what is done to the forecast."""
    return token is clause.tokens[0] and token.word in (
        "held",
        "lifted",
        "raised",
        "reduced",
        "boosted",
        "trimmed",
        "lowered",
    )
