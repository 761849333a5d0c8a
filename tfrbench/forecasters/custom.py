"""Users' own functions, named as `FILE.py:NAME` or `MODULE:NAME`. They are trusted code, not a sandbox."""

import copy
import hashlib
import importlib
import inspect
import sys
import sysconfig
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import UserError
from ..protocol import Forecaster


@dataclass
class _Loaded:
    before: frozenset[str] | None = None  # the modules that were there before any of the user's
    named: set[str] = field(default_factory=set)
    folders: list[str] = field(default_factory=list)


_loaded = _Loaded()


def split_target(target: str) -> tuple[str, str]:
    source, _, name = target.rpartition(":")
    if not source or not name.isidentifier():
        raise UserError(f"{target!r} names no function. Write FILE.py:NAME or MODULE:NAME, as in model.py:forecast.")
    return source, name


def own_files() -> list[Path]:
    """The files of the user's code that is loaded: the functions' own, and those that they imported."""
    return sorted(set(_own_modules().values()))


def forget_own_code() -> None:
    """Unload it, so that what it saw in one run is not at hand in the next. Installed libraries stay loaded."""
    for name in _own_modules():
        del sys.modules[name]
    sys.path[:] = [folder for folder in sys.path if folder not in _loaded.folders]
    _loaded.folders.clear()
    _loaded.named.clear()
    _loaded.before = None


def load_function(target: str) -> Callable[..., Any]:
    source, name = split_target(target)
    if source.endswith(".py") and not Path(source).is_file():
        raise UserError(f"{source} does not exist. Give the path of the file that defines {name}.")
    _loaded.before = _loaded.before or frozenset(sys.modules)
    _loaded.named.add(source)
    try:
        module = _run_file(Path(source)) if source.endswith(".py") else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        mend = "Mend the file." if source.endswith(".py") else "Install the module, or name its file as FILE.py:NAME."
        raise UserError(f"{source} can't be imported ({type(error).__name__}: {error}). {mend}") from error
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
        raise UserError(f"{source} has no function {name}. It defines: {', '.join(own) or 'nothing'}.")
    return function


def load_forecaster(target: str, params: Mapping[str, Any]) -> Forecaster:
    """`function(view, **params)`, or `function(view, params)` if that is what its second argument is called."""
    function = load_function(target)
    signature = inspect.signature(function)
    arguments = {"params": dict(params)} if list(signature.parameters)[1:] == ["params"] else dict(params)
    try:
        signature.bind(None, **arguments)
    except TypeError as error:
        raise UserError(
            f"{target} takes {signature}, which doesn't fit a view and forecaster.params = {dict(params)}: {error}. "
            "Set each as forecaster.params.NAME=VALUE."
        ) from None
    # A copy for each call, or a list among the params could carry one series' future to another.
    return lambda view: function(view, **copy.deepcopy(arguments))


def _run_file(path: Path) -> ModuleType:
    path = path.resolve()
    name = f"_tfrbench_user_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    module = ModuleType(name)
    module.__file__ = str(path)
    sys.modules[name] = module  # dataclasses and pickle look a module up by name
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # its neighbours can be imported, and can't shadow a library
        _loaded.folders.append(str(path.parent))
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _own_modules() -> dict[str, Path]:
    if _loaded.before is None:
        return {}
    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
    own = {}
    for name in (set(sys.modules) - _loaded.before) | (_loaded.named & set(sys.modules)):
        file = str(getattr(sys.modules[name], "__dict__", {}).get("__file__"))
        library = file.startswith(installed) or "site-packages" in file or "dist-packages" in file
        ours = name.partition(".")[0] == __name__.partition(".")[0]
        if file.endswith(".py") and Path(file).is_file() and not ours and (name in _loaded.named or not library):
            own[name] = Path(file)
    return own
