"""A real one-node Slurm on loopback, started for this test. It needs root, and Debian's slurm-wlm and munge."""

import os
import shutil
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.runners.files import custom, free_port, lines_in, logged_runs, mlflow_server, spawn, wait_for
from tfrbench.runners.locate import find_runs

pytestmark = pytest.mark.skipif(
    not (shutil.which("slurmctld") and shutil.which("munged") and os.geteuid() == 0),
    reason="needs root, and the packages slurm-wlm and munge",
)


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    home, host = tmp_path / "slurm", socket.gethostname().partition(".")[0]
    home.mkdir()
    (home / "key").write_bytes(os.urandom(128))
    (home / "slurm.conf").write_text(f"""
        ClusterName=test
        SlurmctldHost={host}(127.0.0.1)
        SlurmctldPort={free_port()}
        SlurmdPort={free_port()}
        CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
        AuthInfo=socket={home}/munge,cred_expire=5
        StateSaveLocation={home}/state
        SlurmdSpoolDir={home}/spool
        SlurmctldPidFile={home}/slurmctld.pid
        SlurmdPidFile={home}/slurmd.pid
        ProctrackType=proctrack/linuxproc
        SelectType=select/cons_tres
        SchedulerParameters=sched_interval=2
        SlurmdParameters=config_overrides
        KillWait=2
        NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
        PartitionName=main Nodes=ALL Default=YES State=UP
    """)
    monkeypatch.setenv("SLURM_CONF", str(home / "slurm.conf"))
    files = [f"--{name}-file={home}/{file}" for name, file in (("key", "key"), ("pid", "pid"), ("seed", "seed"))]
    munge = ["munged", "--foreground", "--force", f"--socket={home}/munge", *files]
    with ExitStack() as stack:
        log = stack.enter_context((home / "log").open("w"))
        for command in (munge, ["slurmctld", "-D"], ["slurmd", "-D"]):
            daemon = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(daemon.terminate)
            wait_for((home / "munge").exists)
        wait_for(lambda: "idle\n" in subprocess.run(["sinfo", "-ho%t"], capture_output=True, text=True).stdout)
        yield
        subprocess.run(["scancel", "--partition=main"])


def test_a_sweep_logs_to_a_shared_server_and_a_requeued_job_resumes(cli, slurm, tmp_path):
    words = custom("""
        def forecast(view, lift):
            restarts = os.environ.get("SLURM_RESTART_COUNT", "0")
            while lift == 1 and view.description.cutoff.year > 1975 and restarts == "0":
                time.sleep(0.1)
            with open(f"calls{lift}", "a") as calls:
                print(restarts, file=calls)
            return np.tile(view.history[-7:], (4, 1)) + lift
    """)
    with mlflow_server(tmp_path, free_port()) as uri:
        cluster = ("hydra/launcher=submitit_slurm", f"tracking.uri={uri}", "hydra.sweep.dir=sweep")
        sweep = spawn("-m", *words, "forecaster.params.lift=0,1", *cluster)
        try:
            wait_for(lambda: lines_in("sweep/1/windows.jsonl") == 26)  # those up to 1975
            (held,) = (folder.name for folder in Path("sweep/.submitit").glob("*_1"))
            subprocess.run(["scontrol", "requeue", held], check=True)
            output, _ = sweep.communicate(timeout=300)
        finally:
            sweep.kill()
        assert sweep.returncode == 0, output
        logged = logged_runs(uri, "heldout")

    assert Path("calls1").read_text().split() == ["0"] * 26 + ["1"] * 49
    assert {run.info.run_id for run in logged} == {run.manifest()["mlflow_run_id"] for run in find_runs("sweep")}
    assert [(run.info.status, run.data.metrics["scored"]) for run in logged] == [("FINISHED", 75)] * 2
    assert len({run.data.tags["mlflow.parentRunId"] for run in logged}) == 1
