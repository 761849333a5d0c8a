"""Other people's text stays text, in each format that we write."""

import base64
import csv
import hashlib
import io
import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from . import wording

_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "`": "{`}",
    "−": "$-$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "–": "--",
    "…": r"\dots{}",
    "\ufffd": "?",
}


def latex(text: str) -> str:
    return re.sub("-(?=-)", "-\0", text).translate(str.maketrans(_LATEX | {"\0": "{}"}))


def markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", text)


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """A text that a spreadsheet would take for a formula gets an apostrophe before it."""
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue()


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("tfrbench.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    styles = (wording.number, wording.score, wording.percent, wording.signed_percent, wording.counted, wording.one_line)
    environment.filters.update({style.__name__: style for style in styles})
    environment.globals.update(asset=_asset, digest=_digest, wording=wording)
    return environment


def _asset(*names: str) -> Markup:
    """Our own style sheets and scripts, as they are."""
    return Markup("\n".join((files(__package__) / "templates" / name).read_text(encoding="utf-8") for name in names))


def _digest(script: str) -> str:
    """By which a page's content security policy lets our script run, and no other."""
    return f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
