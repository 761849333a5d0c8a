"""See which of the data's files a forecaster opens, and hand it altered copies in their place.

It replaces `open` for good, so it belongs in a process that ends with the audit.
"""

import builtins
import functools
import importlib
import io
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

# Arrow opens files, and whole folders, without Python.
_ARROW_READERS = {
    "pyarrow": ("memory_map", "input_stream"),
    "pyarrow.csv": ("read_csv", "open_csv"),
    "pyarrow.dataset": ("dataset",),
    "pyarrow.feather": ("read_table", "read_feather"),
    "pyarrow.ipc": ("open_file", "open_stream"),
    "pyarrow.json": ("read_json",),
    "pyarrow.parquet": ("read_table", "read_pandas"),
}


class Redirect:
    """`reads`: the data was asked for since `begin`. `escaped`: a file was opened although it has a copy."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._files = {file.resolve() for file in files}
        root = os.path.commonpath([file.parent for file in self._files])
        self._folders = {parent for file in self._files for parent in file.parents if parent.is_relative_to(root)}
        self.begin({})

    def install(self) -> None:
        import pyarrow.parquet as pq

        builtins.open = io.open = self._wrapped(io.open)
        os.open = self._wrapped(os.open)
        numpy: Any = importlib.import_module("numpy.lib._datasource")  # it has bound the original `open`
        numpy.open = self._wrapped(numpy.open)
        for name, functions in _ARROW_READERS.items():
            module = importlib.import_module(name)
            for function in functions:
                setattr(module, function, self._wrapped(getattr(module, function), folders=True))
        pq.ParquetFile.__init__ = self._wrapped(pq.ParquetFile.__init__, place=1)
        sys.addaudithook(self._notice)

    def begin(self, copies: Mapping[Path, Path]) -> None:
        """`copies` has the copy of each altered file, and of each folder above one."""
        self._copies, self.reads, self.escaped = copies, False, False

    def substitute(self, given: Any, folders: bool = False) -> Any:
        """The copy of what `given` names, or else `given` itself."""
        path = _resolved(given)
        if path is None or not (path in self._files or (folders and path in self._folders)):
            return given
        self.reads = True
        return os.fspath(self._copies[path]) if path in self._copies else given

    def _wrapped(self, function: Callable[..., Any], place: int = 0, folders: bool = False) -> Any:
        @functools.wraps(function)
        def redirected(*arguments: Any, **keywords: Any) -> Any:
            changed = [self.substitute(one, folders) if n == place else one for n, one in enumerate(arguments)]
            for key in keywords.keys() & {"file", "source", "path"}:
                keywords[key] = self.substitute(keywords[key], folders)
            return function(*changed, **keywords)

        return redirected

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (path := _resolved(arguments[0])) in self._files:
            self.reads, self.escaped = True, self.escaped or path in self._copies


def _resolved(given: object) -> Path | None:
    if not isinstance(given, str | bytes | os.PathLike):
        return None
    try:
        return Path(os.path.realpath(os.fsdecode(given)))
    except (OSError, ValueError):
        return None
