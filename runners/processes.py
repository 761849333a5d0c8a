"""Helper processes that never outlive the run."""

import os
import signal
import threading
import time
from collections.abc import Mapping
from typing import Any


def helper_process(environment: Mapping[str, str] | None = None) -> Any:
    """An executor with one fresh process. It is loky's, because the standard one can't start inside a joblib job."""
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(1, initializer=_follow_parent, initargs=(os.getpid(),), env=dict(environment or {}))


def _follow_parent(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent deals with it

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
