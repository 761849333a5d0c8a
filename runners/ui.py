"""`tfrbench ui`: MLflow's own server on 127.0.0.1, and the links that show the runs."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

from tfrbench.errors import UserError
from tfrbench.protocol import LABELS
from tfrbench.runs import tracking

from .console import complain, tell

_HOST = "127.0.0.1"
_USUAL_PORT = 5000


def serve(uri: str | None, port: int | None) -> int:
    uri = tracking.resolve_uri(uri)
    store = tracking.sqlite_path(uri)
    if uri == tracking.OFF or (store is not None and not store.exists()):
        raise UserError(
            f"there is no MLflow store at {store or uri}. Run tfrbench in this folder first, or add tracking.uri=URI."
        )
    if (remote := urlsplit(uri)).scheme in ("http", "https"):
        _print_links(uri, remote._replace(netloc=remote.netloc.rpartition("@")[2]).geturl().rstrip("/"))
        return 0
    port = _free_port(port)
    address = f"http://{_HOST}:{port}"
    command = [sys.executable, "-m", "mlflow", "server", "--host", _HOST, "--port", str(port), "--workers", "1"]
    # Without its job runners, the server starts in a fifth of the time and memory.
    settings = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    environment = (
        tracking.ENVIRONMENT | settings | dict(os.environ) | {"MLFLOW_BACKEND_STORE_URI": tracking.escaped(uri)}
    )
    tell("Starting MLflow ...")
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(
            [*command, "--no-serve-artifacts"], env=environment, stdout=log, stderr=log, start_new_session=True
        )
        try:
            while server.poll() is None and not _answers(address):
                time.sleep(0.2)
            if server.poll() is None:
                _print_links(uri, address)
                tell("Ctrl-C stops the server.")
                server.wait()
        except KeyboardInterrupt:
            return 0
        finally:
            _stop(server)
        log.seek(0)
        complain(f"MLflow's server ended:\n{log.read()[-2000:]}")
        return 1


def _stop(server: "subprocess.Popen[bytes]") -> None:
    """MLflow starts its web server as a process of its own, so the signal goes to the whole group."""
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGTERM) if hasattr(os, "killpg") else server.terminate()
    server.wait()


def _print_links(uri: str, address: str) -> None:
    """MLflow opens on a view with no runs."""
    client = tracking.connect(uri)
    from mlflow.exceptions import MlflowException

    try:
        found = {protocol: client.get_experiment_by_name(tracking.experiment_name(protocol)) for protocol in LABELS}
    except MlflowException as error:
        raise UserError(f"MLflow at {address} does not answer ({error.error_code}). Check tracking.uri.") from None
    for protocol, experiment in found.items():
        for key, name in tracking.VIEWS.items():
            if experiment is not None and tracking.VIEW_TAG.format(key) in experiment.tags:
                query = f"workflowType=machine_learning&viewStateShareKey={key}"
                tell(f"{protocol}, {name}: {address}/#/experiments/{experiment.experiment_id}/runs?{query}")
    if not any(found.values()):
        tell(f"No tfrbench runs yet: {address}")


def _free_port(asked: int | None) -> int:
    for port in (_USUAL_PORT, 0) if asked is None else (asked,):
        try:
            with socket.create_server((_HOST, port)) as trial:
                return int(trial.getsockname()[1])
        except (OSError, OverflowError):
            continue
    raise UserError(f"port {asked} can't be used. Choose another with --port, or leave that out.")


def _answers(address: str) -> bool:
    try:
        with build_opener(ProxyHandler({})).open(f"{address}/health", timeout=2):
            return True
    except OSError:
        return False
