"""The audited forecaster, in a fresh process that is sent views and never an outcome."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfrbench.forecasters.custom import forget_own_code
from tfrbench.judging.audit.redirect import Redirect
from tfrbench.llm.session import Session
from tfrbench.protocol import Evaluation, Forecaster, ForecastView, evaluate_forecaster

from .config import Config
from .dispatch import open_session
from .heldout import make_forecaster
from .plan import seed_globals, window_seed
from .processes import helper_process

Question = tuple[str, ForecastView]  # a window's id, and what to show of it


@dataclass(frozen=True)
class Answer:
    """By the end of this call, whether the forecaster `reads` the data's files, and whether one `escaped` its copy."""

    evaluation: Evaluation
    reads: bool
    escaped: bool


@dataclass(frozen=True)
class Subject:
    """A handle on the process. Each job carries the set-up, which the process loads on first use."""

    _process: Any
    _setup: "_Setup"

    def answers(self, questions: Sequence[Question], copies: Mapping[Path, Path] | None = None) -> list[Answer]:
        """One pass, by a forecaster that is loaded anew. With `copies`, it reads those in place of the data."""
        answers: list[Answer] = self._process.submit(_answer, self._setup, questions, copies or {}).result()
        return answers

    def ask(self, questions: Sequence[Question]) -> list[Evaluation]:
        return [answer.evaluation for answer in self.answers(questions)]


@contextmanager
def fresh_process(config: Config, files: Sequence[Path], scratch: Path) -> Iterator[Subject]:
    process = helper_process()
    try:
        yield Subject(process, _Setup(config, tuple(files), scratch))
        process.shutdown()  # a model that is killed leaves its locks behind, and a warning
    finally:
        process.shutdown(kill_workers=True)


def audit_session(config: Config, role: str, scratch: Path) -> AbstractContextManager[Session | None]:
    """A session answers a repeated question from its log, so each pass has a log of its own. All share one budget."""
    roles = [role] * (role in config.llm_roles())
    return open_session(config, roles, scratch / f"{uuid.uuid4().hex}.jsonl", scratch / "spent.json")


@dataclass(frozen=True)
class _Setup:
    config: Config
    files: tuple[Path, ...]
    scratch: Path


@dataclass
class _State:
    config: Config
    redirect: Redirect
    built_in: Forecaster | None = None  # it keeps nothing between calls, so it is loaded once


_state: _State | None = None  # in the fresh process


def _started(setup: _Setup) -> _State:
    redirect = Redirect(setup.files)
    if setup.config.forecaster.kind == "custom":
        redirect.install()
    return _State(setup.config, redirect)


def _answer(setup: _Setup, questions: Sequence[Question], copies: Mapping[Path, Path]) -> list[Answer]:
    global _state
    _state = _state or _started(setup)
    config, redirect = _state.config, _state.redirect
    redirect.begin(copies)
    with audit_session(config, "forecaster", setup.scratch) as session:
        forecaster = _load(_state, session)

        def answer(question: Question) -> Answer:
            id, view = question
            seed_globals(window_seed(config.seed, id))
            with session.window(id) if session else nullcontext():
                evaluation = evaluate_forecaster(view, None, forecaster)
            return Answer(evaluation, redirect.reads, redirect.escaped)

        in_parallel = session is not None and config.forecaster.kind == "llm"
        return list(session.map(answer, questions) if session and in_parallel else map(answer, questions))


def _load(state: _State, session: Session | None) -> Forecaster:
    config = state.config
    if config.forecaster.kind == "custom":
        forget_own_code()
        params = _pointed(config.forecaster.params, config, state.redirect)
        return make_forecaster(config.changed({"forecaster.params": params}), session)
    if state.built_in is None or session is not None:
        state.built_in = make_forecaster(config, session)
    return state.built_in


def _pointed(value: Any, config: Config, redirect: Redirect) -> Any:
    """Params that name the data name its copy, which also reaches a reader that opens files without Python."""
    if isinstance(value, dict):
        return {key: _pointed(item, config, redirect) for key, item in value.items()}
    if isinstance(value, list):
        return [_pointed(item, config, redirect) for item in value]
    if not isinstance(value, str) or not value:
        return value
    # `dataset.path` is stored absolute, and a param that copied it as it was typed, perhaps in another folder.
    data = Path(config.dataset.path or "")
    if data.is_absolute() and Path(value).suffix and data.parts[-len(Path(value).parts) :] == Path(value).parts:
        value = str(data)
    return redirect.substitute(value, folders=True)
