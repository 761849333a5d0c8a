"""A sweep's jobs record how they ended instead of raising, so that one job's failure spoils no other."""

import json
import shutil
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tfrbench.errors import UserError
from tfrbench.runs.folder import RunFolder

from .console import complain, shown, tell, warn

if TYPE_CHECKING:
    from .job import Ending


@dataclass(frozen=True)
class _Result:
    name: str
    run: str | None  # its folder, if a run may have begun there
    exit_code: int = 1
    fault: str | None = "it did not end"


@dataclass(frozen=True)
class Sweep:
    name: str
    folder: Path

    @contextmanager
    def recording(self, number: int, name: str, folder: Path) -> Iterator[Callable[["Ending | None"], None]]:
        """A function that notes the job's ending. An exception is noted in its place."""
        name = f"job {number}" + (f" ({name})" if name else "")
        began = _Result(name, str(folder))

        def record(ending: "Ending | None") -> None:
            if ending is None:  # a dry run
                self._note(number, _Result(name, None, 0, None))
                return
            self._note(number, replace(began, exit_code=ending.exit_code, fault=ending.fault))
            if ending.tracking_fault:
                warn(f"{name} is not in MLflow ({ending.tracking_fault}). Log it with: tfrbench resume {shown(folder)}")

        self._note(number, began)
        tell(f"Starting {name}")
        try:
            yield record
        except UserError as error:
            self._note(number, _Result(name, None, 2, str(error)))
        except Exception as error:
            traceback.print_exc()
            self._note(number, replace(began, fault=f"{type(error).__name__}: {error}"))

    def has_begun(self) -> bool:
        return self._notes.exists()

    def conclude(self) -> int:
        """Print one comparison, and what went wrong. Returns the sweep's exit code."""
        results = self._results()
        shutil.rmtree(self._notes, ignore_errors=True)
        if all(result.exit_code == 2 for result in results):
            raise UserError("\n".join(dict.fromkeys(str(result.fault) for result in results)))
        if runs := [run for result in results if (run := self._run(result))]:
            from rich.console import Console

            from tfrbench.reports.compare import print_sweep

            print_sweep([run for run in runs if run.manifest()["status"] == "finished"], Console())
            tell(f"\nSweep folder: {shown(self.folder)}\nNext: tfrbench ui")
        for result in results:
            if result.exit_code:
                complain(f"{result.name}: {result.fault}")
        self._suggest_resume(results)
        return int(any(result.exit_code for result in results))

    def print_unfinished(self) -> None:
        self._suggest_resume(self._results())

    @property
    def _notes(self) -> Path:
        return self.folder / f".jobs-{self.name}"

    def _note(self, number: int, result: _Result) -> None:
        self._notes.mkdir(parents=True, exist_ok=True)
        RunFolder(self._notes).write_json(f"{number}.json", asdict(result))

    def _results(self) -> list[_Result]:
        notes = sorted(self._notes.glob("*.json"), key=lambda path: int(path.stem))
        return [_Result(**json.loads(note.read_bytes())) for note in notes]

    def _run(self, result: _Result) -> RunFolder | None:
        try:
            return RunFolder.open(result.run) if result.run else None
        except UserError:
            return None

    def _suggest_resume(self, results: list[_Result]) -> None:
        if any((run := self._run(result)) and run.manifest()["status"] != "finished" for result in results):
            tell(f"Finish the runs that began with: tfrbench resume {shown(self.folder)}")
