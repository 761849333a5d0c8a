"""1,000 held-out LLM windows against a loopback server, beside a bare loop over the openai SDK and beside Inspect.

    python -m tests.benchmarks.llm_throughput PEERS_PYTHON [WINDOWS]

PEERS_PYTHON belongs to a separate environment with `inspect-ai` and `openai`. Each side is a whole process in an empty
folder, and sends the same prompts, 64 at once; the server takes 0.5 s over each. Our side also fills its cache, scores
and judges each window, makes a new MLflow store and writes the report. The aim is at most 1.6 times the bare loop's
time, and at most half of Inspect's.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SERVER = Path(__file__).parents[1] / "llm" / "server.py"
LATENCY, AT_ONCE = 0.5, 64

BARE = """
import asyncio, json, sys
from openai import AsyncOpenAI

async def main(url, path, at_once):
    client, slots = AsyncOpenAI(base_url=url, api_key="none"), asyncio.Semaphore(int(at_once))

    async def ask(request):
        async with slots:
            reply = await client.chat.completions.create(**request)
        return json.loads(reply.choices[0].message.content)["forecast"]

    print(len(await asyncio.gather(*map(ask, json.load(open(path))))))

asyncio.run(main(*sys.argv[1:]))
"""

INSPECT = """
import json, sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import Score, mean, scorer

@scorer(metrics=[mean()])
def has_forecast():
    async def score(state, target):
        return Score(value=int(bool(json.loads(state.output.completion)["forecast"])))
    return score

url, path, at_once = sys.argv[1:]
samples = [Sample(request["messages"][0]["content"]) for request in json.load(open(path))]
model = get_model("openai-api/stub/stub", base_url=url, api_key="none", stream=False)
(log,) = eval(Task(samples, scorer=has_forecast()), model=model, max_connections=int(at_once), display="none")
assert log.status == "success", log.error
print(log.results.completed_samples)
"""


def measure(peers_python: Path, windows: int = 1000, repeats: int = 2) -> dict:
    """The best of `repeats` for each side. CPU time is that of the process and of the children that it waited for."""
    peers_python = Path(peers_python).absolute()  # not resolved: the link is what selects the environment
    times = {"tfrbench": [], "bare": [], "inspect": []}
    serve = [sys.executable, SERVER, f"--latency={LATENCY}"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            for _ in range(repeats):
                with tempfile.TemporaryDirectory() as folder:
                    times["tfrbench"].append(_ours(Path(folder), url, windows))
                    for side, script in (("bare", BARE), ("inspect", INSPECT)):
                        command = [peers_python, "-c", script, url, "requests.json", str(AT_ONCE)]
                        output, seconds = _timed(command, folder)
                        assert int(output.split()[-1]) == windows, output
                        times[side].append(seconds)
        finally:
            server.kill()
    wall = {side: min(seconds for seconds, _ in taken) for side, taken in times.items()}
    ask_version = [peers_python, "-c", "from importlib.metadata import version; print(version('inspect-ai'))"]
    return {
        "windows": windows,
        **{f"{side}_seconds": round(seconds, 2) for side, seconds in wall.items()},
        **{f"{side}_cpu_seconds": round(min(cpu for _, cpu in taken), 2) for side, taken in times.items()},
        "ratio_to_bare": round(wall["tfrbench"] / wall["bare"], 2),
        "speedup_over_inspect": round(wall["inspect"] / wall["tfrbench"], 2),
        "inspect_version": subprocess.check_output(ask_version, text=True).strip(),
    }


def _ours(folder, url, windows):
    """Also leaves the requests that it sent, for the peers."""
    keys = ["protocol=heldout", "forecaster=llm", "dataset.stride=7", f"dataset.last={windows}", "cache.dir=cache"]
    keys += ["llm=vllm", "llm.model=stub", f"llm.base_url={url}", f"llm.concurrency={AT_ONCE}", "hydra.run.dir=run"]
    _, seconds = _timed([sys.executable, "-m", "tfrbench.runners", *keys, "tracking.uri=sqlite:///mlflow.db"], folder)
    run = folder / "run"
    metrics, manifest = (json.loads((run / name).read_text()) for name in ("metrics.json", "manifest.json"))
    assert metrics["scored"] == metrics["llm_calls"] == windows, metrics
    assert manifest["mlflow_run_id"]
    assert (run / "report.html").exists()
    requests = [json.loads(line)["request"] for line in (run / "calls.jsonl").read_text().splitlines()]
    (folder / "requests.json").write_text(json.dumps(requests))
    return seconds


def _timed(command, folder):
    def clocks():
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), used.ru_utime + used.ru_stime

    began = clocks()
    environment = os.environ | {"XDG_DATA_HOME": str(folder)}  # where Inspect keeps its traces and buffers
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, tuple(now - then for now, then in zip(clocks(), began, strict=True))


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), *map(int, sys.argv[2:])), indent=2))
