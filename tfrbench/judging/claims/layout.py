"""Cut a trace into sentences, keeping what its layout says: headings, lines, paragraphs and tables."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Sentence(NamedTuple):
    """`quote` is verbatim. `text` is what is read: the same, or a table's cell with its row's and column's names.

    `place` is heading (of `depth`), paragraph or line for the first sentence of one, and otherwise empty.
    """

    quote: str
    text: str
    place: str = ""
    depth: int = 0


_BULLET = re.compile(r"(?:[-*+•>]|\d{1,2}[.)]|\(?[a-z]\)|step \d{1,2}(?:[:.]| [–—]))\s+", re.IGNORECASE)
_MEMBER = re.compile(r'\{? ?"[\w -]{1,40}": ?["\[{]')  # of a JSON object, whose quotes mark no names
_END = re.compile(r"[.!?}][*_\"')]{0,3}\s+")
_QUOTED = re.compile(r'"[^"]{1,400}"')
_ABBREVIATION = re.compile(
    r"\b(?:approx|vs|e\.g|i\.e|ca|est|avg|incl|[ap]\.m|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)$", re.IGNORECASE
)
_WHEN = re.compile(r"when|timing|(?:date|period|step|hour|time|day|week|month|quarter|session|window)s?", re.IGNORECASE)
_REMARKS = re.compile(r"why|rationale|evidence|basis|(?:comment|note|remark|reason|driver)s?", re.IGNORECASE)
_REJECTED = re.compile(r"\W*(?:no\W*$|rejected|discarded|not (?:chosen|used))", re.IGNORECASE)
_AHEAD = re.compile(r"^\W*(?:forecast|horizon|outlook|projected|projection|plan)\W*$", re.IGNORECASE)
_BEHIND = re.compile(r"\W*(?:last year|histor|prior\b|previous|usual|actual|recent|observed)", re.IGNORECASE)
_COUNTED = re.compile(r"\d{1,3}(?: ?[-–] ?\d{1,3})?")
_THOUSANDS = re.compile(r"\(\W{0,2}000s?\)")
MINOR_HEADING = 7  # a bold line or a line that ends in a colon ranks below every # heading


def sentences(trace: str) -> Iterator[Sentence]:
    header: list[str] = []
    place = "paragraph"
    for line in _lines(trace):
        if not line:
            header, place = [], "paragraph"
            continue
        if line.count("|") >= 2 and (header or line.startswith("|")):
            cells = [cell.strip() for cell in line.strip("|").split("|")]
            if not header:
                header = cells
            elif line.strip("|:- "):
                yield from (Sentence(line, text, "paragraph") for text in _cells(header, cells))
            continue
        header = []
        if _MEMBER.match(line):
            yield from (Sentence(line, part, "line") for part in _split(line.strip("{},").replace('"', "")))
            continue
        if bullet := _BULLET.match(line):
            line = line[bullet.end() :]
        if depth := _heading_depth(line):
            yield Sentence(line, line, "heading", depth)
        else:
            for sentence in _split(line):
                yield Sentence(sentence, sentence, place)
                place = ""
        place = "line"


def _cells(header: list[str], cells: list[str]) -> Iterator[str]:
    """Each cell after its row's and column's names. A column of times dates the rest; remarks and history are left."""
    wide, row = len(cells) > 2, ""
    if wide and _REJECTED.match(cells[-1]):
        return
    ahead = next((at for at, name in enumerate(header) if _AHEAD.search(name)), 0)  # the columns before it are the past
    for at, (name, cell) in enumerate(zip(header, cells, strict=False)):
        if not row or (wide and _WHEN.fullmatch(name) and name != header[-1]):
            row += f" {name} {cell}" if _COUNTED.fullmatch(cell) else f" {cell}"
        elif at >= ahead and not (wide and (_REMARKS.fullmatch(name) or _BEHIND.match(name))):
            yield f"{row}: {_THOUSANDS.sub('', name)}: {cell}"


def _lines(trace: str) -> Iterator[str]:
    """The lines, with a sentence that was wrapped over several put together again, verbatim."""
    held: list[str] = []
    for line in trace.splitlines(keepends=True):
        last = held[-1].rstrip() if held else ""
        wrapped = len(last) > 60 and (last[-1].isalnum() or last[-1] == ",") and line.lstrip()[:1].islower()
        if held and not wrapped:
            yield "".join(held).strip()
            held = []
        held.append(line)
    yield "".join(held).strip()


def _heading_depth(line: str) -> int:
    if line.startswith("#"):
        return min(len(line) - len(line.lstrip("#")), MINOR_HEADING - 1)
    bare = line.strip("*_ ")
    bold = line.startswith("**") and line.endswith("**") and line.count("**") == 2 and not bare.endswith(".")
    titled = bold or bare.endswith(":") or (bare.isupper() and not bare.endswith(".") and ":" not in bare)
    return MINOR_HEADING if titled and len(bare) < 80 else 0


def _split(line: str) -> Iterator[str]:
    start = 0
    for found in _END.finditer(_QUOTED.sub(lambda quoted: "x" * len(quoted[0]), line) if '"' in line else line):
        abbreviated = _ABBREVIATION.search(line, max(0, found.start() - 7), found.start())
        if not abbreviated or line[found.end() : found.end() + 1].isupper():
            yield line[start : found.end()].rstrip()
            start = found.end()
    if start < len(line):
        yield line[start:]
