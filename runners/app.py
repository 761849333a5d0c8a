"""The Hydra app: one job, or a sweep of them."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from tfrbench.errors import UserError
from tfrbench.runs.folder import new_run_name

from . import tracker
from .checks import ignored_overrides, settled
from .config import Config, refuse_secrets
from .console import tell, warn
from .overrides import (
    CONFIG_MODULE,
    check_config_dir,
    explained,
    key_of,
    parsed,
    register_schemas,
    resolved,
    tidied,
)
from .processes import stop_workers
from .sweep import Sweep

_FOR_CONSTRUCTION = (
    *("protocol", "callbacks", "selection", "max_rounds", "candidates"),
    *("llm", "models", "budget", "prompts", "experiment"),
)

_SELF_EVIDENT = re.compile(r"^((protocol|dataset|forecaster)=|forecaster\.params\.)")  # MLflow shows 20 letters


@dataclass
class _Launch:
    """One command. A launcher may copy it into other processes, so a sweep's jobs answer through files."""

    name: str
    swept: tuple[str, ...]
    flags: tuple[str, ...]
    exit_code: int = 0
    error: Exception | None = None
    sweep: Sweep | None = None

    def job(self, composed: DictConfig) -> None:
        launcher = HydraConfig.get()
        folder, overrides = Path(launcher.runtime.output_dir), list(launcher.overrides.task)
        try:
            if launcher.mode == RunMode.MULTIRUN:
                self._in_sweep(composed, folder, overrides)
                return
            try:
                self.exit_code = self._alone(composed, folder, overrides)
            except Exception as error:
                self.error = error  # raised once Hydra has returned, which would add a message of its own
        finally:
            os.chdir(launcher.runtime.cwd)  # a user's function may have left it
            with suppress(OSError):
                folder.rmdir()  # Hydra made it; it is still empty if no run began

    def _alone(self, composed: DictConfig, folder: Path, overrides: list[str]) -> int:
        config = _checked(composed, overrides, in_sweep=False)
        from .job import Job, print_ending

        ending = Job(folder).start(config)
        return print_ending(ending, self._heldout_command(overrides)) if ending else 0

    def _in_sweep(self, composed: DictConfig, folder: Path, overrides: list[str]) -> None:
        launcher = HydraConfig.get()
        sweep = Sweep(self.name, Path(launcher.runtime.cwd, launcher.sweep.dir))
        swept = {*self.swept, *(key.lstrip("+") for key in launcher.sweeper.get("params") or ())}
        varied = [word for word, one in zip(overrides, parsed(overrides), strict=True) if key_of(one) in swept]
        name = " ".join(_SELF_EVIDENT.sub("", word.lstrip("+")) for word in varied)
        one_at_a_time = str(launcher.launcher._target_).endswith("BasicLauncher")
        with sweep.recording(launcher.job.num, name, folder) as record, ExitStack() as cleanup:
            if not one_at_a_time:
                # joblib retires a process whose memory has grown, and that one would wait for our helpers for ever.
                cleanup.callback(tracker.stop)
                cleanup.callback(stop_workers)
            config = _checked(composed, overrides, in_sweep=True)
            from .job import Job

            record(Job(folder, name=name, sweep=sweep, progress=one_at_a_time).start(config))

    def _heldout_command(self, overrides: list[str]) -> str:
        """The same data under the other protocol."""
        groups = [key_of(one).replace("@", ".").replace("/", ".").partition(".")[0] for one in parsed(overrides)]
        kept = [word for word, group in zip(overrides, groups, strict=True) if group not in _FOR_CONSTRUCTION]
        return shlex.join(["tfrbench", *self.flags, "protocol=heldout", *kept])


_launch: _Launch | None = None


class NoteSweepFolder(Callback):
    """Hydra returns nothing, so this is how the command learns where its sweep went."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        assert _launch is not None
        _launch.sweep = Sweep(_launch.name, Path(config.hydra.sweep.dir).absolute())


def run_app(words: Sequence[str]) -> int:
    global _launch
    overrides = [tidied(word) for word in words if word.startswith("~") or ("=" in word and not word.startswith("-"))]
    flags = [word for word in words if word.startswith("-") or not ("=" in word or word.startswith("~"))]
    own_folders = _config_dirs(flags)
    given = parsed(overrides)
    refuse_secrets({key_of(one): one.value() for one in given})  # now, because Hydra saves a sweep's overrides
    swept = tuple(key_of(one) for one in given if one.is_sweep_override())
    launch = _launch = _Launch(name := new_run_name(), swept, tuple(f"--config-dir={one}" for one in own_folders))
    register_schemas()
    OmegaConf.register_new_resolver("launch_id", lambda: name, replace=True)

    def task(composed: DictConfig) -> None:
        launch.job(composed)

    try:
        with _as_command_line([*flags, *overrides]), explained():
            hydra.main(f"pkg://{CONFIG_MODULE}", "config", version_base="1.3")(task)()
    except (FileExistsError, NotADirectoryError) as error:
        raise UserError(f"{error.filename} can't be a folder, as a file is in its way. Choose another.") from None
    except Exception as error:
        if launch.sweep is None or not launch.sweep.has_begun():
            raise
        tell(f"The launcher lost a job: {str(error).strip().partition(chr(10))[0]}")
        return launch.sweep.conclude() or 1
    except KeyboardInterrupt:
        if launch.sweep is not None and launch.sweep.has_begun():
            launch.sweep.print_unfinished()
        raise
    if launch.error:
        raise launch.error
    return launch.sweep.conclude() if launch.sweep else launch.exit_code


def _checked(composed: DictConfig, overrides: list[str], in_sweep: bool) -> Config:
    config = Config.checked(resolved(composed))
    ignored = ignored_overrides(config, map(key_of, parsed(overrides)))
    if ignored and not in_sweep:
        raise UserError("\n".join(ignored))
    for sentence in ignored:
        warn(f"job {HydraConfig.get().job.num}: {sentence}")
    config = settled(config)
    if not config.dry_run:
        tracker.warm_up(config.tracking.uri)
    return config


def _config_dirs(flags: Sequence[str]) -> list[str]:
    parts = [part for flag in flags for part in flag.split("=", 1)]
    folders = [value for flag, value in pairwise(parts) if flag in ("--config-dir", "-cd")]
    for folder in folders:
        check_config_dir(Path(folder))
    return folders


@contextmanager
def _as_command_line(words: Sequence[str]) -> Iterator[None]:
    """Hydra reads `sys.argv`, and lets its errors through only under HYDRA_FULL_ERROR."""
    argv, full_error = sys.argv, os.environ.get("HYDRA_FULL_ERROR")
    sys.argv, os.environ["HYDRA_FULL_ERROR"] = ["tfrbench", *words], "1"
    try:
        yield
    finally:
        sys.argv, os.environ["HYDRA_FULL_ERROR"] = argv, full_error or ""
