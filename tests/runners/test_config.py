import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.runners.files import HELDOUT, write_shops
from tfrbench.runners.cli import HELP
from tfrbench.runners.config import Config
from tfrbench.runners.overrides import BUILT_IN, composed
from tfrbench.runners.verbs import VERBS

CHOICES = sorted(f"{file.parent.name}={file.stem}" for file in BUILT_IN.glob("*/*.yaml"))


@pytest.mark.parametrize("choice", CHOICES)
def test_every_choice_composes_into_a_valid_config_and_is_in_the_help(choice):
    config, (group, name) = Config.checked(composed([choice])), choice.split("=")
    assert Config.checked(yaml.safe_load(config.as_yaml())) == config
    assert name in re.findall(r"\w+", re.search(rf"^  {group} .*(\n {{6}}.*)?", HELP, re.MULTILINE)[0])


def test_the_help_imports_nothing_heavy():
    script = "import sys; from tfrbench.runners.cli import main; main(['--help']); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"pandas", "hydra", "mlflow", "torch", "openai", "pydantic"}


@pytest.mark.parametrize("verb", VERBS)
def test_each_verb_has_help(cli, verb):
    result = cli(verb, "--help")
    assert (result.code, f"  {verb} " in HELP) == (0, True)
    assert f"usage: tfrbench {verb}" in result.out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("seeed=1", "Did you mean seed?"),
        ("+seeed=1", "Did you mean seed?"),
        ("dataset.horizn=7", "Did you mean dataset.horizon?"),
        ("protocol=held_out", "Did you mean heldout?"),
        ("dataset=sales.csv", "dataset=file dataset.path=FILE"),
        ("max_rounds=4", "max_rounds=4: expected less than or equal to 3"),
        ("limit=0", "limit=0"),
        ("seed=abc", "seed=abc"),
        ("seed=0,1", "Add -m"),
        ("+label=one_shot_heldout_prediction", "not a config key"),
        ("forecaster=naive", "Add protocol=heldout"),
        ("protocol=heldout max_rounds=2", "calls a forecaster once"),
        ("protocol=heldout forecaster.model=x", "no effect with forecaster=analyst"),
        ("selection.weight=0.5", "selection=weighted"),
        ("llm=openai", "Add callbacks=llm"),
        ("llm.model=x", "Add llm=PRESET"),
        ("events.file.path=x.csv", "needs events=file"),
        ("protocol=heldout forecaster=custom", "forecaster.function=FILE.py:NAME"),
        ("protocol=heldout forecaster=custom forecaster.function=gone.py:f", "gone.py does not exist"),
        ("protocol=heldout judge=llm", "llm@models.judge=PRESET"),
        ("protocol=assisted", "references=RUN"),
        ("callbacks=fixture dataset=us_births", "its own authored line"),
        ("tracking.uri=mlruns", "sqlite:///FILE.db"),
        ("dataset=file", "dataset.path"),
        (f"hydra.run.dir={__file__}", "a file is in its way"),
        ("compar", "Did you mean compare?"),
        ("report nowhere", "nowhere does not exist"),
        ("rerun", "takes one RUN"),
        ("ui", "no MLflow store"),
    ],
)
def test_a_mistake_gets_one_message_with_its_mend_and_leaves_no_run(cli, words, message):
    assert message in cli.refusal(*words.split())
    assert not list(Path().glob("outputs/*/*"))


def test_cuda_without_a_gpu_is_an_error_and_never_a_fallback(cli, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert "Use device=cpu" in cli.refusal("device=cuda")


@pytest.mark.parametrize(
    "words",
    [
        ["tracking.uri=http://me:hunter2@127.0.0.1:1"],
        ["callbacks=llm", "llm=openai", "llm.api_key_env=sk-hunter2"],
        [HELDOUT, "forecaster=custom", "forecaster.params.api_key=hunter2"],
        ["-m", "callbacks=llm", "llm=openai", "llm.extra_body.x-api-key=hunter2"],
    ],
)
def test_a_secret_in_the_config_is_refused_without_being_echoed(cli, words):
    assert "hunter2" not in cli.refusal(*words)


def test_a_path_needs_no_second_layer_of_quotes(cli):
    write_shops()
    Path("shops.csv").rename("Verkäufe (copy 2).csv")
    run = cli.run(HELDOUT, "dataset=file", "dataset.path=Verkäufe (copy 2).csv")
    assert run.config()["dataset"]["path"] == str(Path("Verkäufe (copy 2).csv").absolute())


class TestOwnConfigs:
    def write(self, name, text):
        Path("mine/dataset").mkdir(parents=True)
        Path("mine/dataset", name).write_text(text)

    def test_a_users_group_file_is_used_and_the_next_command_keeps_it(self, cli):
        write_shops()
        self.write("shops.yaml", "path: shops.csv\ncontext: 28\nhorizon: 7\n")
        result = cli("dataset=shops", "--config-dir", "mine", "max_rounds=1")
        assert result.code == 0
        assert result.out.rstrip().endswith("tfrbench --config-dir=mine protocol=heldout dataset=shops")

    def test_a_typo_in_it_is_caught(self, cli):
        self.write("shops.yaml", "path: shops.csv\nhorizn: 7\n")
        assert "Did you mean dataset.horizon?" in cli.refusal("--config-dir", "mine", "dataset=shops")

    def test_one_named_like_a_built_in_is_refused(self, cli):
        self.write("us_births.yaml", "horizon: 7\n")
        assert "would be ignored" in cli.refusal("--config-dir", "mine")


def test_cfg_job_prints_the_config_and_runs_nothing(cli):
    result = cli("--cfg", "job", "max_rounds=2")
    assert (result.code, yaml.safe_load(result.out)["max_rounds"]) == (0, 2)
    assert not Path("outputs").exists()
