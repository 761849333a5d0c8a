import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from tests.leaderboard.official_files import entry, write_official
from tfrbench.data.load import load_dataset
from tfrbench.data.settings import DatasetSettings
from tfrbench.errors import UserError
from tfrbench.leaderboard.export import export_windows


def official(path=None, data_dir=None, **keys):
    return load_dataset(DatasetSettings(source="official", path=path and str(path), **keys), data_dir)


def test_when_one_history_holds_anothers_outcome_then_none_is_rebuilt_and_the_earlier_comes_first(tmp_path):
    entries = [entry("amazon_0", "2020-01-15", range(15, 29)), entry("amazon_1")]
    earlier, later = official(write_official(tmp_path, "amazon", entries)).windows
    assert (earlier.id, earlier.outcome, later.outcome) == ("amazon_1", None, None)
    assert np.nanmax(earlier.series.values) == 14
    view = earlier.view()
    assert (view.horizon, view.description.season, str(view.description.cutoff.date())) == (3, 5, "2020-01-14")


def test_when_a_history_is_constant_or_has_gaps_then_it_can_still_be_forecast(tmp_path):
    entries = [entry("a", values=[5, 5, 5]), entry("b", values=[1, None, 3, float("nan")])]
    dataset = official(write_official(tmp_path, "mine", entries))
    assert [window.evaluator() for window in dataset.windows] == [None, None]
    assert dataset.windows[1].history.ravel().tolist() == [1, 2, 3, 3]
    assert "such as b, have gaps" in dataset.notes[0]


@pytest.mark.parametrize("stamps", [[0, 1, 2, 3], ["2020-01-01", "2020-01-02", "2020-01-02", "2020-01-03"]])
def test_when_times_count_steps_or_repeat_then_the_window_is_undated(tmp_path, stamps):
    item = entry("a", values=[1, 2, 3], horizon=1)
    item["historical_window"]["index"], item["future_window_timestamps"] = stamps[:3], stamps[3:]
    dataset = official(write_official(tmp_path, "mine", [item]))
    assert dataset.windows[0].view().description.history_times is None
    assert "without dates" in dataset.notes[0]


def test_when_the_name_is_ours_then_the_official_file_is_found_in_a_folder_or_data_dir(tmp_path):
    write_official(tmp_path / "official", "NYC_Taxi", [entry("NYC_Taxi_0")])
    assert official(tmp_path / "official", name="nyc_taxi").name == "NYC_Taxi"
    assert "the leaderboard expects 391" in official(None, tmp_path, name="nyc_taxi").notes[0]


def test_when_windows_are_exported_then_they_read_back_the_same_and_hold_no_outcome(tmp_path):
    dataset = load_dataset(DatasetSettings(source="bundled", path="us_births.csv", context=20, horizon=5, last=3))
    written = export_windows(dataset, tmp_path / "births_public.json")
    assert "for 2 outcomes" in written.warnings[0]
    assert set(json.loads(written.path.read_text())[0]) == set(entry("any"))
    for ours, read in zip(dataset.windows, official(written.path).windows, strict=True):
        assert (read.id, read.outcome) == (ours.id, None)
        assert np.array_equal(read.history, ours.history)
        assert np.array_equal(read.view().description.horizon_times, ours.view().description.horizon_times)


def test_when_the_export_would_replace_another_file_then_it_is_refused(tmp_path):
    dataset = official(write_official(tmp_path, "mine", [entry("a")]))
    (tmp_path / "notes.json").write_text("precious")
    with pytest.raises(UserError, match="exists already"):
        export_windows(dataset, tmp_path / "notes.json")
    assert (tmp_path / "notes.json").read_text() == "precious"


def with_history(**changes):
    return entry("a") | {"historical_window": entry("a")["historical_window"] | changes}


@pytest.mark.parametrize(
    ("entries", "keys", "message"),
    [
        ([], {}, "holds no entries"),
        ([entry("a"), {"id": "b", "Prediction": []}], {}, "entry 2 has no historical_window"),
        ([entry("a"), entry("a")], {}, "several entries with the id 'a'"),
        ([with_history(columns=["x", "y"])], {}, r"shape \(14, 1\); expected index × columns, \(14, 2\)"),
        ([with_history(data=[["many"]] * 14)], {}, "not rows of numbers.*many"),
        ([entry("a")], {"horizon": 5}, "dataset.horizon has no effect"),
        ([entry("a")], {"name": "apple"}, "is the file of amazon"),
    ],
)
def test_when_the_file_or_a_key_is_wrong_then_the_message_names_it(tmp_path, entries, keys, message):
    with pytest.raises(UserError, match=message):
        official(write_official(tmp_path, "amazon", entries), **keys)


class Hub(BaseHTTPRequestHandler):
    """Serves one file, as the hub's client expects."""

    def do_HEAD(self):
        body = json.dumps([entry("amazon_0")]).encode()
        self.send_response(200 if self.path == "/datasets/AtikAhamed/TFRBench/resolve/main/amazon_public.json" else 404)
        for header in {"X-Repo-Commit": "0" * 40, "ETag": '"1"', "Content-Length": str(len(body))}.items():
            self.send_header(*header)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


def test_when_a_file_is_not_here_then_it_comes_from_the_hub_or_the_message_says_where_to_put_it(tmp_path):
    script = """
from tfrbench.data.official import DatasetSettings, read_official
for name in ("amazon", "apple"):
    print(read_official(DatasetSettings(source="official", name=name)).windows[0].id)
"""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        places = {"TFRBENCH_DATA": str(tmp_path), "HF_HOME": str(tmp_path / "hub"), "NO_PROXY": "127.0.0.1"}
        env = os.environ | places | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": "0"}
        done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
        hub.shutdown()
    assert done.stdout == "amazon_0\n"
    assert "apple_public.json could not be downloaded" in done.stderr
    assert f"put it in {tmp_path / 'official'}" in done.stderr
