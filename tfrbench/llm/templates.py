"""Prompts are Jinja templates in `prompts/`. A file of the same name in the user's folder replaces one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from ..errors import UserError
from ..protocol import RunStopped
from . import tables

STOCK = Path(__file__).with_name("prompts")


def data(text: object, name: str) -> str:
    """Mark `text` as data. With no `<` left in it, it can close neither this mark nor a chat template's turn."""
    return f'<data name="{name}">\n{str(text).strip().replace("<", "&lt;")}\n</data>'


class Templates:
    def __init__(self, folder: Path | None = None) -> None:
        sources = {path.name: path.read_text(encoding="utf-8") for path in STOCK.glob("*.j2")}
        replacements = {} if folder is None else _read_replacements(folder, sorted(sources))
        self.stock = all(sources[name] == text for name, text in replacements.items())
        self._environment = jinja2.Environment(
            loader=jinja2.DictLoader(sources | replacements),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._environment.filters["data"] = data
        self._environment.globals.update(
            history_table=tables.history_table,
            horizon_table=tables.horizon_table,
            event_list=tables.event_list,
            decomposition=tables.decomposition,
        )
        for name in replacements:
            try:
                self._environment.get_template(name)
            except jinja2.TemplateSyntaxError as error:
                raise UserError(f"The prompt {name} in {folder} has a fault at line {error.lineno}: {error}") from None

    def render(self, name: str, variables: Mapping[str, Any]) -> str:
        """`name` is a template's file name, with or without `.j2`."""
        name = f"{name.removesuffix('.j2')}.j2"
        try:
            return self._environment.get_template(name).render(variables).strip()
        except Exception as error:  # a template can raise anything, and would in every window; no model is at fault
            raise RunStopped(
                f"The prompt {name} can't be filled in ({type(error).__name__}: {error}). "
                f"Its variables are: {', '.join(variables)}."
            ) from error


def _read_replacements(folder: Path, known: list[str]) -> dict[str, str]:
    if not folder.is_dir():
        raise UserError(f"prompts={folder} is not a folder. Copy the templates to replace from {STOCK} into one.")
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    if unknown := [path.name for path in paths if path.name not in known]:
        raise UserError(f"{folder} holds {', '.join(unknown)}, which no prompt is named. Use: {', '.join(known)}.")
    if not paths:
        raise UserError(f"prompts={folder} is empty. Copy the templates to replace from {STOCK} into it.")
    try:
        return {path.name: path.read_text(encoding="utf-8-sig") for path in paths}
    except (OSError, UnicodeError) as error:
        raise UserError(f"A prompt in {folder} can't be read as UTF-8 text ({error}).") from None
