import gzip
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pyarrow as pa
import pytest

from tests.data.samples import refusal, sales, saved
from tfrbench import load_windows
from tfrbench.data.download import BUNDLED

CONTENT = sales().to_csv(index=False).encode()
COMMIT = "c" * 40


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        body = self.server.files.get(self.path.partition("?")[0])
        self.server.requests += 1
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        self.send_header("ETag", hashlib.sha256(body or b"").hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return body or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *words):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.files, running.requests = {"/pinned/sales.csv": CONTENT}, 0
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def keys(server, tmp_path):
    """nyc_taxi's recipe, pointed at the local server."""
    pin = f"pinned/sales.csv {hashlib.sha256(CONTENT).hexdigest()}"
    return {"url": server.url, "files": [pin], "resample": None, "context": 30, "horizon": 5, "data_dir": tmp_path}


def test_when_a_file_is_missing_then_it_is_downloaded_once(server, keys, tmp_path):
    assert len(load_windows("nyc_taxi", **keys)) == len(load_windows("nyc_taxi", **keys)) == 2
    assert server.requests == 1
    assert (tmp_path / "nyc_taxi" / "sales.csv").read_bytes() == CONTENT


def test_when_no_data_dir_is_given_then_the_environment_names_it(keys, tmp_path, monkeypatch):
    monkeypatch.setenv("TFRBENCH_DATA", str(tmp_path / "named"))
    load_windows("nyc_taxi", **keys | {"data_dir": None})
    assert (tmp_path / "named" / "nyc_taxi" / "sales.csv").is_file()


def test_when_a_download_has_another_checksum_then_it_is_not_kept(server, keys, tmp_path):
    server.files["/pinned/sales.csv"] += b"2024-01-01,Bern,1\n"
    assert "checksum" in refusal("nyc_taxi", **keys)
    assert not list((tmp_path / "nyc_taxi").iterdir())


def test_when_a_download_fails_then_the_message_says_which_file_to_put_where(server, keys, tmp_path):
    mend = f"Get {server.url}/pinned/sales.csv and save it as {tmp_path / 'nyc_taxi' / 'sales.csv'}"
    server.files.clear()
    assert f"(HTTP 404). {mend}" in refusal("nyc_taxi", **keys)
    server.shutdown()
    server.server_close()
    assert f"(no connection). {mend}" in refusal("nyc_taxi", **keys)


def test_when_data_dir_cannot_be_written_then_the_message_says_so(keys, tmp_path):
    assert "can't be written" in refusal("nyc_taxi", **keys | {"data_dir": saved(tmp_path, "a file, not a folder")})


def test_when_a_file_was_put_there_then_it_is_used_and_a_change_is_noted(server, keys, tmp_path):
    saved(tmp_path, gzip.compress(CONTENT), "nyc_taxi/sales.csv.gz")
    assert load_windows("nyc_taxi", **keys).notes == ()
    saved(tmp_path, gzip.compress(CONTENT.replace(b"Bern", b"Chur")), "nyc_taxi/sales.csv.gz")
    assert "differs from the pinned copy" in load_windows("nyc_taxi", **keys).notes[0]
    assert server.requests == 0


def births_as_gift_eval():
    births = pd.read_csv(BUNDLED / "us_births.csv")["births"].astype("float32")
    table = pa.table(
        {"item_id": ["T1"], "start": [pd.Timestamp("1969-01-01")], "freq": ["D"], "target": [births.to_numpy()]}
    )
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write(table)
    return sink.getvalue().to_pybytes()


SHARD = "us_births/D/data-00000-of-00001.arrow"


def test_when_gift_eval_is_a_local_copy_then_its_defaults_give_the_published_mase(cli, tmp_path):
    saved(tmp_path / "copy", births_as_gift_eval(), SHARD)
    words = ("protocol=heldout", "forecaster=naive", "dataset=gift_eval", "dataset.path=copy")
    metrics = json.loads((cli.run(*words, "dataset.name=us_births/D").path / "metrics.json").read_text())
    assert metrics["mase_mean"] == pytest.approx(1.8648391912491094, rel=1e-14)
    assert "one of: us_births/D" in cli.refusal(*words, "dataset.name=us_births")
    assert "dataset.name=solar/D" in cli.refusal(*words, "dataset.name=../copy")


def test_when_gift_eval_has_no_local_copy_then_only_its_folder_comes_from_the_hub(server, tmp_path, monkeypatch):
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    keys = {"name": "us_births/D", "data_dir": tmp_path}
    assert f"to {tmp_path / 'gift_eval' / 'us_births' / 'D'}, or set dataset.path" in refusal("gift_eval", **keys)

    shard, api, names = births_as_gift_eval(), "/api/datasets/Salesforce/GiftEval", (SHARD, "solar/D/state.json")
    info = {"id": "Salesforce/GiftEval", "sha": COMMIT, "siblings": [{"rfilename": name} for name in names]}
    tree = [{"type": "file", "path": name, "size": len(shard), "oid": "a" * 40} for name in names]
    server.files |= {
        f"{api}/revision/main": json.dumps(info).encode(),
        f"{api}/tree/{COMMIT}": json.dumps(tree).encode(),
    }
    server.files[f"/datasets/Salesforce/GiftEval/resolve/{COMMIT}/{SHARD}"] = shard
    assert len(load_windows("gift_eval", **keys)) == 20
    served = server.requests
    assert len(load_windows("gift_eval", **keys)) == 20
    assert server.requests == served
