"""Plain lines for the user. Names and messages may hold any text, so no escape sequence in them is obeyed."""

import re
import shlex
import sys
from pathlib import Path

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def tell(text: str = "") -> None:
    print(_printable(text), flush=True)


def warn(text: str) -> None:
    print(f"Warning: {_printable(text)}", file=sys.stderr, flush=True)


def complain(text: str) -> None:
    print(f"Error: {_printable(text)}", file=sys.stderr, flush=True)


def shown(path: Path) -> str:
    """A path as the user would type it here."""
    here = Path.cwd()
    return shlex.quote(str(path.relative_to(here) if path.is_relative_to(here) else path))


def _printable(text: str) -> str:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return _CONTROL.sub(" ", text).encode(encoding, "backslashreplace").decode(encoding)
