import re
import shutil
from functools import cache

import numpy as np
import pytest

from tfrbench.errors import UserError
from tfrbench.forecasters.foundation import CHRONOS, TIMESFM, load_chronos, load_timesfm
from tfrbench.protocol import ForecastView

BOLT = "amazon/chronos-bolt-tiny"
every_model = pytest.mark.parametrize("name", [BOLT, CHRONOS, TIMESFM])


@cache
def folder_of(name):
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(name, allow_patterns=["*.json", "*.safetensors"])
    except Exception as error:
        pytest.skip(f"{name} can't be downloaded here: {type(error).__name__}")


@cache
def loaded(name, device="cpu"):
    folder_of(name)
    return (load_timesfm if name == TIMESFM else load_chronos)(name, device, {"batch_size": 4})


def wave(steps, channels=1):
    """A weekly cycle, around 100 in the first channel and 200 in the second."""
    return 100.0 * np.arange(1, channels + 1) + 10 * np.sin(2 * np.pi * np.arange(steps) / 7)[:, None]


def walk(steps, channels=1, horizon=7, seed=0):
    return ForecastView(50 + np.random.default_rng(seed).normal(size=(steps, channels)).cumsum(axis=0), "", horizon)


@pytest.mark.model
@every_model
def test_when_the_history_is_a_clean_cycle_then_each_channel_continues_it(name):
    series = wave(103, 2)
    assert np.abs(loaded(name)(ForecastView(series[:96], "", 7)) - series[96:]).mean() < 2  # naive's is over 6


@pytest.mark.model
@every_model
def test_when_a_batch_mate_holds_a_windows_future_then_its_forecast_is_identical(name):
    series = walk(60, 2).history
    window, later = ForecastView(series[:40], "", 7), ForecastView(series[20:], "", 7)
    first, second = loaded(name).batch([window, later]), loaded(name).batch([window, walk(40, 2, seed=1)])
    assert np.array_equal(first[0], second[0])
    assert not np.allclose(first[1], second[1])


@pytest.mark.model
@every_model
def test_when_windows_differ_in_shape_then_each_gets_the_forecast_it_gets_alone(name):
    views = [walk(40, 2), walk(130, seed=1), walk(47, 3, seed=2), walk(40, horizon=20, seed=3), walk(3, seed=4)]
    for view, forecast in zip(views, loaded(name).batch(views), strict=True):
        assert forecast.shape == (view.horizon, view.history.shape[1])
        np.testing.assert_allclose(forecast, loaded(name)(view), rtol=1e-5)


@pytest.mark.model
@every_model
def test_when_a_batch_mate_overflows_or_is_empty_then_the_others_are_unharmed(name):
    view = walk(40)
    huge, empty = ForecastView(view.history * 1e300, "", 7), ForecastView(view.history * np.nan, "", 7)
    forecasts = loaded(name).batch([huge, view, empty])
    assert np.array_equal(forecasts[1], loaded(name)(view))
    assert np.isnan(forecasts[2]).all()


@pytest.mark.model
def test_when_a_model_is_a_folder_then_its_revision_follows_the_files(tmp_path):
    folder = shutil.copytree(folder_of(BOLT), tmp_path / "model")
    local = load_chronos(str(folder), "cpu", {})
    assert np.array_equal(local(walk(40)), loaded(BOLT)(walk(40)))
    assert re.fullmatch("[0-9a-f]{40}", loaded(BOLT).revision)
    with (folder / "config.json").open("a") as config:
        config.write("\n")
    assert load_chronos(str(folder), "cpu", {}).revision != local.revision


@pytest.mark.model
@pytest.mark.parametrize(("load", "name"), [(load_timesfm, BOLT), (load_chronos, TIMESFM)])
def test_when_the_model_is_of_another_family_then_the_message_says_what_to_give(load, name):
    with pytest.raises(UserError, match=r"could not be loaded.*Give a"):
        load(folder_of(name), "cpu", {})


@pytest.mark.parametrize(
    ("model", "params", "message"),
    [
        (None, {"cross_learning": True}, "cross_learning is not a parameter of .*batch_size"),
        (None, {"batch_size": 0}, "batch_size is 0"),
        ("./no/such/folder", {}, "is not a folder"),
        (".", {"revision": "main"}, "is a folder"),
    ],
)
@pytest.mark.parametrize("load", [load_chronos, load_timesfm])
def test_when_the_config_is_wrong_then_it_is_refused_before_any_download(load, model, params, message):
    with pytest.raises(UserError, match=message):
        load(model, "cpu", params)


@pytest.mark.cuda
@pytest.mark.model
@every_model
def test_when_run_on_cuda_then_forecasts_agree_with_cpu(name):
    import torch

    if not torch.cuda.is_available():
        pytest.skip("PyTorch sees no GPU")
    before = torch.cuda.memory_allocated()
    on_gpu = loaded(name, "cuda")
    assert torch.cuda.memory_allocated() > before
    views = [walk(96, 2, 24), walk(40, seed=1)]
    for gpu, cpu in zip(on_gpu.batch(views), loaded(name).batch(views), strict=True):
        np.testing.assert_allclose(gpu, cpu, rtol=1e-3)
