"""Write a file for the user without ever replacing one of theirs."""

import filecmp
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..errors import UserError


@dataclass(frozen=True)
class Written:
    """What to tell the user: `summary` is one line on what `path` now holds."""

    path: Path
    summary: str
    warnings: tuple[str, ...]


@contextmanager
def new_file(out: Path) -> Iterator[BinaryIO]:
    """`out` appears whole or not at all. It may exist already only with the very same content."""
    draft = out.parent / f".{out.name}.{os.getpid()}.tmp"
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
        if out.exists() and not filecmp.cmp(draft, out, shallow=False):
            raise UserError(f"{out} exists already, and holds something else. Remove it, or give another --out FILE.")
        draft.replace(out)
    except OSError as error:
        raise UserError(f"{out} can't be written ({error.strerror}). Give another --out FILE.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
