"""Measure tfrbench beside its peers, on this machine and in this run.

    python -m tests.benchmarks [NAME ...] [--data-dir DIR] [--peers DIR]

With no name, all run, which takes about 40 minutes on two cores. Each prints its figures as JSON. The peers are
installed into an environment of their own on first use; datasets and models are downloaded if they are missing.
"""

import argparse
import compileall
import json
import os
import platform
import subprocess
import venv
from functools import cache
from pathlib import Path

from . import chronos_overhead, llm_throughput, long_csv, many_windows, mase_speed, start_up, ten_datasets


def main():
    benchmarks = {
        "start_up": start_up.measure,
        "mase": lambda: mase_speed.measure(peers()),
        "long_csv": long_csv.measure,
        "llm": lambda: llm_throughput.measure(peers()),
        "heldout": lambda: ten_datasets.heldout("analyst", given.data_dir),
        "heldout_unjudged": lambda: ten_datasets.heldout("analyst", given.data_dir, "judge=none"),
        "construction": lambda: ten_datasets.construction(given.data_dir),
        "naive": lambda: ten_datasets.heldout("naive", given.data_dir),
        "autoets": lambda: ten_datasets.auto_ets(peers(), given.data_dir),
        "chronos": lambda: ten_datasets.heldout("chronos", given.data_dir),
        "timesfm": lambda: ten_datasets.heldout("timesfm", given.data_dir),
        "chronos_overhead": chronos_overhead.measure,
        "many_windows": many_windows.measure,
    }
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(benchmarks))
    parser.add_argument("--data-dir", type=lambda path: Path(path).absolute(), help="where the ten datasets are")
    parser.add_argument("--peers", type=Path, default=Path(".venv-peers"), help="default: %(default)s")
    given = parser.parse_args()
    if unknown := set(given.names) - set(benchmarks):
        parser.error(f"there is no benchmark {min(unknown)}; choose among {', '.join(benchmarks)}")

    @cache
    def peers():
        python = given.peers.absolute() / "bin" / "python"
        if not python.exists():
            venv.create(given.peers, with_pip=True, symlinks=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", Path(__file__).with_name("peers.txt")], check=True)
        return python

    for folder in ("tfrbench", "runners"):  # as any install but an editable one does
        compileall.compile_dir(Path(__file__).parents[2] / folder, quiet=1)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for name in given.names or benchmarks:
        print(name, json.dumps(benchmarks[name](), indent=2), flush=True)


main()
